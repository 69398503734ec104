#!/usr/bin/env bash
# Runs every formatter check and linter, and installs the ones that are missing.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

have shellcheck || install_package shellcheck
linters=$CACHE/linters
if [ ! -x "$linters/bin/mypy" ]; then
    "$PYTHON" -m venv "$linters"
    "$linters/bin/pip" install --quiet ruff==0.17.9 mypy==2.5.0
fi

cargo fmt --check
cargo clippy --quiet --target-dir target -- --deny warnings
shellcheck --external-sources .ci/run scripts/*.sh
"$linters/bin/ruff" check --quiet .
"$linters/bin/ruff" format --check --quiet .
"$linters/bin/mypy" scripts/*.py scripts/fuzz_targets scripts/timers
"$linters/bin/mypy" lib
