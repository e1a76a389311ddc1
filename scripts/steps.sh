# shellcheck shell=bash
# What scripts/test and scripts/check share. It goes to the top of the checkout.
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
export PATH="$PWD/target/tools/bin:$PATH"
export RUSTC_WORKSPACE_WRAPPER="$PWD/scripts/rustc-with-lints"

scratch=$(mktemp -d)
export PAMPA_SKIPPED=$scratch/skipped

clean_up() {
    jobs -pr | xargs -r kill
    if [ -s "$PAMPA_SKIPPED" ]; then
        echo "These did not run:"
        sort -u "$PAMPA_SKIPPED" | sed 's/^/  /'
    fi
    rm -r "$scratch"
}
trap clean_up EXIT

step() {
    echo "== $SECONDS s: $*"
    "$@"
}

# Starts a step beside those that follow. `finish` waits for it, and shows what it printed.
start() {
    "$@" >"$scratch/log" 2>&1 &
    started=$* started_pid=$!
}

finish() {
    local status=0
    wait "$started_pid" || status=$?
    echo "== $SECONDS s: finished $started"
    cat "$scratch/log"
    return "$status"
}

# Not --all-targets, which also builds the empty tests of crates that say `test = false`.
# shellcheck disable=SC2034
build=(cargo build --quiet --locked --keep-going --workspace --lib --bins --tests --examples --bench '*')
