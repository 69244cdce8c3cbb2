#!/usr/bin/env bash
# Installs the Debian packages that are missing from the named groups.
# Usage: tools/setup.sh [build] [test] [lint] [sanitizers] [peers] [reference]
set -euo pipefail

declare -A groups=(
  [build]="g++ bazel-bootstrap bazel-rules-cc bazel-rules-java bazel-skylib libboost-graph-dev
           libcli11-dev libeigen3-dev libfmt-dev libhwy-dev liblbfgspp-dev libtbb-dev
           nlohmann-json3-dev zlib1g-dev"
  [test]="libgtest-dev libgmock-dev libvalijson-dev"
  [lint]="clang-19 clang-format-19 clang-tidy-19 git"
  [sanitizers]="clang-19 libclang-rt-19-dev"
  [peers]="libpll-dev libhmsbeagle-dev iqtree paml"
  [reference]="python3"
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
((${#missing[@]})) || exit 0

as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo "${as_root[@]}")
echo "Installing ${missing[*]}" >&2
"${as_root[@]}" apt-get update -qq >&2
"${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 </dev/null
