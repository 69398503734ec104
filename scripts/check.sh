#!/usr/bin/env bash
# Usage: scripts/check.sh [TARGET [ARGUMENT...]]
#
#   suite [WORD...]       the default: unit tests, checks of the binary, and tests/ against CPython
#   int-stress [WORD...]  tests/ on the checking build, which puts every integer with |n| >= 8 on the heap
#   valgrind [WORD...]    the same under valgrind, to which that build's allocator reports each block
#   collect [WORD...]     the same with a collection after every new container
#   allocations [WORD...] each script on that build with one allocation failing; SEED chooses other ones
#   leaks [WORD...]       each script again and again in one process, until no more blocks stay allocated
#   cpython [MODULE...]   CPython's own tests, against their floors; with --pyc, from CPython's bytecode
#   stdlib [MODULE...]    imports each module of the library in a new process
#   release [PROGRAM...]  the release binary in an empty root, as a bundle, and with pip
#   assembler [FILE...]   CPython's bytecode for the library, through --disassemble and --assemble
#   event-loop            CPython's tests of event loops on the native one, then 10,000 connections for a minute
#   fuzz [NAME...]        the targets in scripts/fuzz_targets; --seconds 900 makes it a long run
#   fuzz-typed [SEED [N]] random numeric programs, typed and untyped, against CPython
#
# Words select the tests whose paths contain them. --record raises a floor to what passes now.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

CHECKING=target/apython-checking

build_checking() {
    cargo build --features checking --target-dir target
    cp --remove-destination target/debug/apython "$CHECKING"
}

# Debian 12's valgrind hangs when one thread blocks in io_uring_enter, so conda-forge's comes first.
find_valgrind() {
    if [ ! -x "$CACHE/valgrind/bin/valgrind" ] && have micromamba; then
        micromamba create -q -y -p "$CACHE/valgrind" -c conda-forge valgrind >&2 || true
    fi
    PATH=$CACHE/valgrind/bin:$PATH
    have valgrind || install_package valgrind
}

target=${1:-suite}
shift || true
case $target in
suite)
    cargo test --quiet --lib --target-dir target
    scripts/build.sh
    "$PYTHON" scripts/check_binary.py apython
    "$PYTHON" scripts/run_tests.py --pyc apython "$@"
    [ $# != 0 ] || "$PYTHON" scripts/check_docs.py apython
    ;;
release)
    scripts/release.sh
    "$PYTHON" scripts/check_release.py target/dist/apython "$@"
    ;;
assembler)
    scripts/build.sh
    "$PYTHON" scripts/check_assembler.py ./apython "$@"
    ;;
int-stress)
    build_checking
    "$PYTHON" scripts/run_tests.py "$CHECKING" "$@"
    ;;
collect)
    build_checking
    APYTHON_CHECK=collect "$PYTHON" scripts/run_tests.py "$CHECKING" "$@"
    ;;
allocations | leaks)
    build_checking
    "$PYTHON" scripts/run_tests.py --faults "$target" "$CHECKING" "$@"
    ;;
valgrind)
    find_valgrind
    build_checking
    "$PYTHON" scripts/run_tests.py --valgrind "$CHECKING" "$@"
    ;;
event-loop)
    scripts/build.sh
    for backend in io_uring epoll; do
        APYTHON_IO_BACKEND=$backend ./apython -B scripts/event_loop_tests.py
        APYTHON_IO_BACKEND=$backend ./apython scripts/hold_connections.py
    done
    ;;
fuzz)
    scripts/build.sh
    "$PYTHON" scripts/fuzz.py apython "$@"
    ;;
fuzz-typed)
    scripts/build.sh
    "$PYTHON" scripts/fuzz_typed.py apython "$@"
    ;;
cpython | stdlib)
    scripts/build.sh
    "$PYTHON" scripts/ratchet.py apython "$target" "$@"
    ;;
*)
    fail "$(sed -n '2,/^set /s/^# \?//p' scripts/check.sh)"
    ;;
esac
