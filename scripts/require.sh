#!/bin/sh
# Checks one thing that the build needs from the system, and prints its install line if it is missing.
# Usage: require.sh compiler | venv | headers PYTHON

missing() { # what, then its packages for apt, dnf and pacman
    echo "Espalier needs $1. Install it, then run make again:" >&2
    if [ "$(uname)" = Darwin ]; then
        echo "    xcode-select --install" >&2
    elif command -v dnf >/dev/null; then
        echo "    sudo dnf install $3" >&2
    elif command -v pacman >/dev/null; then
        echo "    sudo pacman -S $4" >&2
    else
        echo "    sudo apt-get install $2" >&2
    fi
    exit 1
}

case $1 in
compiler)
    command -v "${CC:-cc}" >/dev/null || missing "a C compiler" build-essential gcc base-devel
    ;;
venv)
    python3 -c 'import ensurepip, venv' 2>/dev/null ||
        missing "Python with its venv module" python3-venv python3 python
    ;;
headers)
    version=$("$2" -c 'import sysconfig; print(sysconfig.get_python_version())')
    [ -f "$("$2" -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h" ] ||
        missing "the headers of Python $version" "python$version-dev" "python$version-devel" python
    ;;
esac
