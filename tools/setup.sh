#!/usr/bin/env bash
# Installs what is missing from the named groups: Debian's packages, and Python's in ~/.cache/felsen.
# Usage: tools/setup.sh [build] [test] [lint] [sanitizers] [peers] [mpi] [package] [consumers]
#                       [wheel] [frameworks]
set -euo pipefail

declare -A groups=(
  [build]="g++ bazel-bootstrap bazel-rules-cc bazel-rules-java bazel-skylib libarchive-dev
           libboost-graph-dev libboost-regex-dev libcli11-dev libeigen3-dev libfmt-dev libhwy-dev
           liblbfgspp-dev libtbb-dev libutfcpp-dev nlohmann-json3-dev zlib1g-dev"
  [test]="libgtest-dev libgmock-dev libvalijson-dev python3 python3-dev python3-venv"
  [lint]="clang-19 clang-format-19 clang-tidy-19 git"
  [sanitizers]="clang-19 libclang-rt-19-dev"
  [peers]="libpll-dev libhmsbeagle-dev iqtree paml fasttree python3-treetime"
  [mpi]="libopenmpi-dev openmpi-bin"
  [package]="dpkg-dev"
  [consumers]="clang-14 cmake make pkg-config git"
  [wheel]="python3-dev"
  [frameworks]="python3 git"
)

missing=()
for group in "${@:-build}"; do
  if [[ -z ${groups[$group]:-} ]]; then
    echo "setup.sh: no group '$group'; there are: ${!groups[*]}" >&2
    exit 2
  fi
  for package in ${groups[$group]}; do
    status=$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null || true)
    [[ $status == installed ]] || missing+=("$package")
  done
done

if ((${#missing[@]})); then
  as_root=(env DEBIAN_FRONTEND=noninteractive)
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 </dev/null
fi

cache=${XDG_CACHE_HOME:-$HOME/.cache}/felsen
project=$(dirname "$(realpath "$0")")/../pyproject.toml

# from_conda_forge FOLDER PACKAGE...
from_conda_forge() {
  [[ ! -d $cache/$1/bin ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "setup.sh: ${*:2} come from conda-forge; put micromamba on the PATH" >&2
    exit 1
  fi
  micromamba create --quiet --yes --prefix "$cache/$1" --channel conda-forge "${@:2}" >&2
}

# from_pypi FOLDER GROUP, for a group of pyproject.toml
from_pypi() {
  local python=$cache/$1/bin/python list=$cache/$1/requirements.txt wanted
  wanted=$("$python" -c 'import sys, tomllib
print(*tomllib.load(sys.stdin.buffer)["dependency-groups"][sys.argv[1]], sep="\n")' "$2" <"$project")
  [[ -f $list && $(<"$list") == "$wanted" ]] && return 0
  "$python" -m pip install --quiet --disable-pip-version-check -r /dev/stdin <<<"$wanted" >&2
  echo "$wanted" >"$list"
}

for group in "$@"; do
  case $group in
    test)
      [[ -x $cache/python/bin/pip ]] || python3 -m venv "$cache/python"
      from_pypi python test
      ;;
    # Debian 12 has no ruff, and PyPI's PyTorch brings gigabytes of CUDA.
    lint) command -v ruff >/dev/null || from_conda_forge ruff ruff ;;
    frameworks)
      version=$(python3 -c 'import sys; print(*sys.version_info[:2], sep=".")')
      from_conda_forge frameworks "python=$version" pytorch-cpu=2.13 pip
      from_pypi frameworks frameworks
      ;;
  esac
done
