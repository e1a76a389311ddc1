# The `pampa` command alone, as a user without privileges.
#
# For a studio's own game, give its crate as the context:
#   docker build --file deploy/Dockerfile --tag my-game ../my-game
ARG BUILDER_IMAGE=rust:1.95-bookworm
ARG RUNTIME_IMAGE=debian:bookworm-slim

FROM ${BUILDER_IMAGE} AS builder
# The folder of the crate to build, inside the context. It must have one binary.
ARG CRATE=.
ARG PROFILE=release
# For `pampa --version`, as the context has no .git.
ARG PAMPA_COMMIT
WORKDIR /source
COPY . .
# The build folder goes in the same step, so that no layer holds its gigabytes.
RUN cargo install --locked --path "${CRATE}" --profile "${PROFILE}" \
        --target-dir /build --root /installed \
    && rm -r /build \
    && strip -o /pampa /installed/bin/* \
    && mkdir -p /secrets/database /secrets/cluster

FROM ${RUNTIME_IMAGE}
COPY --from=builder /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
# A new volume takes its owner from the folder that it is mounted on.
COPY --from=builder --chown=10001:10001 /secrets /run/pampa
COPY --from=builder /pampa /usr/local/bin/pampa
USER 10001:10001
ENTRYPOINT ["pampa"]
