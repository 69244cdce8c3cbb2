#!/usr/bin/env bash
# Builds the wheel, installs it outside the checkout, from the file and from a git URL, and runs the
# tests of JAX and PyTorch on it.
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/../.."
tools/setup.sh build test frameworks
frameworks=${XDG_CACHE_HOME:-$HOME/.cache}/felsen/frameworks/bin/python
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'echo "FAILED at line $LINENO: $BASH_COMMAND" >&2' ERR
export PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1
cp -r data "$work"
awk '/^```/ { inside = $0 == "```python"; next } inside' README.md >"$work/example.py"

works_from() {
  local place=$work/$1 others
  python3 -m venv "$place"
  "$place/bin/pip" install "$2"
  (cd "$work" && "$place/bin/felsen" search --alignment data/dna.fasta) | grep -q '"converged":true'
  (cd "$work" && "$place/bin/python" example.py) | grep -q alder
  # From the system it may take only what every Linux has.
  others=$(find "$place" -type f \( -name _native.so -o -path '*/felsen.scripts/*' \) -exec ldd {} + |
    grep ' => ' | grep -vF "$place" | grep -vE '^\s*lib(c|m|z|dl|gcc_s|stdc\+\+|pthread)\.so' || true)
  [[ -z $others ]] || { echo "It needs $others" >&2 && false; }
  echo "PASSED: installed from $1"
}

"$frameworks" -m pip wheel --no-deps --wheel-dir "$work" .
works_from wheel "$work"/felsen-*.whl
test/install/snapshot.sh "$work/repository"
works_from git "git+file://$work/repository"

"$frameworks" -m pip install --no-deps --target "$work/package" "$work"/felsen-*.whl
PYTHONPATH=$work/package "$frameworks" -m pytest --quiet test/python/test_{jax,torch}.py
