#!/usr/bin/env bash
# Records build/apython.profdata, which tells the compiler where the time goes. Run it after a change of compiler,
# of dependencies or of hot code: the functions that the profile no longer matches are optimised without it.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

have llvm-profdata || install_package llvm
work=$PWD/target/profiling
mkdir -p "$work"
printf %s "$work/counters" >"$work/counters_path"
cc -c -I "$work" build/profiling.s -o "$work/entry.o"
ar crs "$work/libentry.a" "$work/entry.o"
cargo rustc --release --bin apython --target-dir "$work" --config "$(with_rustflags -Cprofile-generate)" -- \
    -L "$work" -l static:+whole-archive=entry -Clink-arg=-Wl,--entry=start_profiling -Clink-arg=-T"$PWD/build/profiling.ld"

"$PYTHON" scripts/record_profile.py "$work/release/apython" "$work/counters" >"$work/profile.txt"
llvm-profdata merge --output build/apython.profdata "$work/profile.txt"
