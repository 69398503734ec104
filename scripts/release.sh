#!/usr/bin/env bash
# Usage: scripts/release.sh [BINARY]
#
# Writes the stripped binary, its debug symbols and its licence notices to target/dist. It builds the binary, unless
# one is given.
set -euo pipefail
binary=$(realpath "${1:-$(dirname "$0")/../apython}")
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

LIMIT=25000000
dist=target/dist

[ $# = 1 ] || scripts/build.sh
have objcopy || install_package binutils
rm -rf $dist
mkdir -p $dist
objcopy --only-keep-debug --compress-debug-sections "$binary" $dist/apython.debug
objcopy --strip-all --add-gnu-debuglink=$dist/apython.debug "$binary" $dist/apython
$dist/apython --licenses >$dist/LICENSES.txt

size=$(stat -c %s $dist/apython)
[ "$size" -le $LIMIT ] || fail "The binary has $size bytes, and the limit is $LIMIT."
ls -l $dist
