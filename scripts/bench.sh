#!/usr/bin/env bash
# Usage: scripts/bench.sh [PROGRAM...]
#
# Builds apython and times it beside CPython, on scripts/benchmarks or on the programs named.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

scripts/build.sh
"$PYTHON" scripts/bench.py apython "$@"
