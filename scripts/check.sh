#!/usr/bin/env bash
# Usage: scripts/check.sh [TARGET [ARGUMENT...]]
#
#   suite [WORD...]       the default: unit tests, checks of the binary, and tests/ against CPython
#   int-stress [WORD...]  tests/ on a build that puts every integer with |n| >= 8 on the heap
#   valgrind [WORD...]    tests/ under valgrind, on a build whose allocator reports each block
#   cpython [MODULE...]   CPython's own tests, against their floors; with --pyc, from CPython's bytecode
#   stdlib [MODULE...]    imports each module of the library in a new process
#   assembler [FILE...]   CPython's bytecode for the library, through --disassemble and --assemble
#   event-loop            CPython's tests of event loops on the native one, then 10,000 connections for a minute
#
# Words select the tests whose paths contain them. --record raises a floor to what passes now.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

build_with_feature() {
    cargo build --features "$1" --target-dir target
    cp --remove-destination target/debug/apython "target/apython-$1"
}

target=${1:-suite}
shift || true
case $target in
suite)
    scripts/build.sh
    cargo test --quiet --lib
    "$PYTHON" scripts/check_binary.py apython
    "$PYTHON" scripts/run_tests.py --pyc apython "$@"
    ;;
assembler)
    scripts/build.sh
    "$PYTHON" scripts/check_assembler.py ./apython "$@"
    ;;
int-stress)
    build_with_feature int-stress
    "$PYTHON" scripts/run_tests.py target/apython-int-stress "$@"
    ;;
valgrind)
    have valgrind || install_package valgrind
    build_with_feature valgrind
    "$PYTHON" scripts/run_tests.py --valgrind target/apython-valgrind "$@"
    ;;
event-loop)
    scripts/build.sh
    for backend in io_uring epoll; do
        APYTHON_IO_BACKEND=$backend ./apython -B scripts/event_loop_tests.py
        APYTHON_IO_BACKEND=$backend ./apython scripts/hold_connections.py
    done
    ;;
cpython | stdlib)
    scripts/build.sh
    "$PYTHON" scripts/ratchet.py apython "$target" "$@"
    ;;
*)
    fail "$(sed -n '2,/^set /s/^# \?//p' scripts/check.sh)"
    ;;
esac
