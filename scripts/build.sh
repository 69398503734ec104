#!/usr/bin/env bash
# Builds ./apython, after installing whatever is missing.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

cargo build --release --target-dir target
# Replacing the file, and not its contents, works while the old binary is running.
cp --remove-destination target/release/apython apython
