#!/usr/bin/env bash
# Builds apython and measures it beside CPython. --help lists the suites and options.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

[ -x /usr/bin/time ] || install_package time
scripts/build.sh
if [ "${1:-}" = sweep ]; then
    "$PYTHON" scripts/sweep.py ./apython "${@:2}"
else
    "$PYTHON" scripts/bench.py "$@"
fi
