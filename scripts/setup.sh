# shellcheck shell=bash
# Sourced by the other scripts. Installs what a build needs, or says what to install, and sets PYTHON to a
# CPython 3.12 and APYTHON_STDLIB to its library.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/apython
# The tests follow this patch release. Any 3.12 can build.
ORACLE_PATCH=15

fail() {
    echo "$*" >&2
    exit 1
}

have() {
    command -v "$1" >/dev/null
}

install_package() {
    local as_root=()
    [ "$(id -u)" = 0 ] || as_root=(sudo -n)
    echo "Installing $1" >&2
    if ! { "${as_root[@]}" apt-get update -qq && "${as_root[@]}" apt-get install -qq -y "$1"; } >/dev/null; then
        fail "Please install $1 (on Debian or Ubuntu: sudo apt-get install $1), then run this again."
    fi
}

# Prints the Cargo setting that adds a flag for profiles.
with_rustflags() {
    local llvm=(
        # Recording values, and not only counts, would need libc.
        -disable-vp
        # Other programs will reach code that the training did not, so it is still optimised for speed.
        -pgso=false -profile-summary-cold-count=0
        # But it moves out of its function, which keeps the rest dense.
        -enable-split-machine-functions -mfs-psi-cutoff=0 -mfs-count-threshold=1
    )
    echo "target.x86_64-unknown-linux-gnu.rustflags = ['$1', '-Cllvm-args=${llvm[*]}']"
}

# Prints the patch number and the path of the newest CPython 3.12 that runs.
newest_python() {
    local candidate
    for candidate in "$CACHE/cpython/bin/python3.12" "$(command -v python3.12)" "$(command -v python3)" \
        "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.12*/bin/python3.12 \
        "$HOME"/.local/share/uv/python/cpython-3.12*/bin/python3.12; do
        "$candidate" -Ic 'import sys
if sys.implementation.name == "cpython" and sys.version_info[:2] == (3, 12): print(sys.version_info[2], sys.executable)
' 2>/dev/null || true
    done | sort -srn | sed -n 1p
}

find_python() {
    local patch
    read -r patch PYTHON <<<"$(newest_python)"
    if [ "${patch:--1}" -lt "$ORACLE_PATCH" ] && have micromamba; then
        echo "Installing CPython 3.12 in $CACHE/cpython" >&2
        micromamba create -q -y -p "$CACHE/cpython" -c conda-forge "python>=3.12.$ORACLE_PATCH,<3.13" >&2 || true
        read -r patch PYTHON <<<"$(newest_python)"
    fi
    [ -n "$PYTHON" ] || fail "Please install CPython 3.12, whose library is built into apython. One of these will do:
    sudo apt-get install python3.12
    uv python install 3.12
    pyenv install 3.12"
}

[ "$(uname -sm)" = "Linux x86_64" ] || fail "apython runs only on x86-64 Linux."
have cargo || fail "Please install Rust 1.100 or later: https://rustup.rs"
have cc || install_package build-essential
[ -f "$(cc -print-file-name=libgmp.a)" ] || install_package libgmp-dev
[ -n "${PYTHON:-}" ] || find_python
: "${APYTHON_STDLIB:=$("$PYTHON" -Ic 'import os; print(os.path.dirname(os.__file__))')}"
export PYTHON APYTHON_STDLIB
