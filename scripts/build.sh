#!/usr/bin/env bash
# Builds ./apython, after installing whatever is missing.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

# The profile lays out and inlines the hot code. Whatever it does not match is optimised without it.
cargo build --release --target-dir target --config "$(with_rustflags "-Cprofile-use=$PWD/build/apython.profdata")"
# Replacing the file, and not its contents, works while the old binary is running.
cp --remove-destination target/release/apython apython
