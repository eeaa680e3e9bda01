#!/bin/sh
# Prints the Python to build with, or names each tool that is missing and fails.
# PYTHON and CXX choose the tools.
missing=0
lack() {
    echo "rbm needs $1" >&2
    missing=1
}

python=
for candidate in ${PYTHON:-python3 python3.14 python3.13 python3.12 python3.11 python}; do
    if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
        python=$candidate
        break
    fi
done

if [ -z "$python" ]; then
    lack "Python 3.11 or newer. Install it, or name it: make PYTHON=/path/to/python"
else
    "$python" -c 'import venv, ensurepip' 2>/dev/null ||
        lack "Python's venv module (Debian and Ubuntu: python3-venv)."
    "$python" -c 'import os, sys, sysconfig
sys.exit(not os.path.exists(sysconfig.get_path("include") + "/Python.h"))' ||
        lack "Python's headers (Debian and Ubuntu: python3-dev; Fedora: python3-devel)."
fi

echo '#include <optional>' | ${CXX:-c++} -std=c++17 -x c++ -fsyntax-only - 2>/dev/null ||
    lack "a C++17 compiler (Debian and Ubuntu: g++; Fedora: gcc-c++; macOS: xcode-select --install)."

[ "$missing" = 0 ] && echo "$python"
