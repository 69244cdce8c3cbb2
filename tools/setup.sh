#!/usr/bin/env bash
# Installs the Debian packages that are missing from the named groups.
# Usage: tools/setup.sh [build] [test] [lint] [sanitizers] [peers] [mpi] [package] [consumers]
set -euo pipefail

declare -A groups=(
  [build]="g++ bazel-bootstrap bazel-rules-cc bazel-rules-java bazel-skylib libarchive-dev
           libboost-graph-dev libboost-regex-dev libcli11-dev libeigen3-dev libfmt-dev libhwy-dev
           liblbfgspp-dev libtbb-dev libutfcpp-dev nlohmann-json3-dev zlib1g-dev"
  [test]="libgtest-dev libgmock-dev libvalijson-dev python3"
  [lint]="clang-19 clang-format-19 clang-tidy-19 git"
  [sanitizers]="clang-19 libclang-rt-19-dev"
  [peers]="libpll-dev libhmsbeagle-dev iqtree paml fasttree python3-treetime"
  [mpi]="libopenmpi-dev openmpi-bin"
  [package]="dpkg-dev"
  [consumers]="clang-14 cmake make pkg-config git"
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
# Debian 12 has no ruff. Where there is none on the PATH, conda-forge's goes into the cache.
ruff_home=${XDG_CACHE_HOME:-$HOME/.cache}/felsen/ruff
if [[ " $* " == *" lint "* && ! -x $ruff_home/bin/ruff ]] && ! command -v ruff >/dev/null; then
  if ! command -v micromamba >/dev/null; then
    echo "setup.sh: lint needs ruff; put it, or micromamba, on the PATH" >&2
    exit 1
  fi
  micromamba create --quiet --yes --prefix "$ruff_home" --channel conda-forge ruff >&2
fi

((${#missing[@]})) || exit 0

as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo "${as_root[@]}")
echo "Installing ${missing[*]}" >&2
"${as_root[@]}" apt-get update -qq >&2
"${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 </dev/null
