# Makes a release from a tag such as v0.1.0: the archives, the clients, and the container image.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  archives:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, platform: linux }
          - { runner: ubuntu-24.04-arm, platform: linux }
          - { runner: ubuntu-24.04, platform: windows }
          - { runner: macos-15, platform: macos }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag is the version
        run: test "v$(cargo pkgid | sed 's/.*[#@]//')" = "$GITHUB_REF_NAME"
      - run: scripts/package ${{ matrix.platform }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}-${{ matrix.runner }}
          path: |
            target/dist/*.tar.gz
            target/dist/*.zip

  clients:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - name: Pack the TypeScript client and the Godot project
        run: |
          mkdir dist
          (cd clients/typescript && npm install && npm pack --pack-destination ../../dist)
          git archive --output "dist/pampa-godot-${GITHUB_REF_NAME#v}.zip" HEAD:clients/godot
      - uses: actions/upload-artifact@v4
        with:
          name: clients
          path: dist

  # Each program makes a game and runs its tests, on the system that it is for.
  try:
    needs: archives
    strategy:
      matrix:
        include:
          - { runner: ubuntu-22.04, artifact: linux-ubuntu-24.04, unpack: tar -xf }
          - { runner: ubuntu-22.04-arm, artifact: linux-ubuntu-24.04-arm, unpack: tar -xf }
          - { runner: windows-2025, artifact: windows-ubuntu-24.04, unpack: 7z x }
          - { runner: macos-15, artifact: macos-macos-15, unpack: tar -xf }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: ${{ matrix.artifact }}
      - shell: bash
        run: |
          ${{ matrix.unpack }} pampa-*
          cd pampa-*/
          ./pampa new game
          ./pampa test game
          ./pampa publish game --database sqlite://game.db

  image:
    needs: try
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v4
      - name: Build and push
        env:
          TOKEN: ${{ github.token }}
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}"
          docker build --file deploy/Dockerfile --build-arg "PAMPA_COMMIT=$GITHUB_SHA" --tag "$image" .
          docker run --rm "$image" --version
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker push "$image"

  release:
    needs: [clients, image]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Make a draft, for a person to read and publish
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum pampa-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes "See CHANGELOG.md." ./*
