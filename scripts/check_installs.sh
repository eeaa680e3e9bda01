#!/bin/sh
# Installs rbm from a wheel, from the sdist and from a local git URL (the last commit), each into a
# clean environment, and runs the README's three commands outside the checkout.
# Usage: check_installs.sh PYTHON [FOLDER OF IMAGES]. Without the folder it trains on the demo set.
set -eu
python=$1
checkout=$(pwd)
data=--demo
[ -d "${2:-}" ] && data=$(cd "$2" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$python" -m venv "$work/builder"
"$work/builder/bin/pip" install --quiet build
"$work/builder/bin/python" -m build --outdir "$work/dist" . >"$work/build.log" 2>&1 ||
    { cat "$work/build.log"; exit 1; }

for source in "$work"/dist/*.whl "$work"/dist/*.tar.gz "git+file://$checkout"; do
    echo "== $source"
    rm -rf "$work/user"
    "$python" -m venv "$work/user"
    cd "$work/user"
    bin/pip install --quiet --no-cache-dir "$source"
    bin/rbm train "$data" --layers 4096,529,361,225 --k 13
    bin/rbm sample --temperature 0.8 --out states.gif
    bin/rbm kernels --depth 3
    test -s states.gif
    test -s kernels.png
    cd "$work"
done
echo "All three installs work."
