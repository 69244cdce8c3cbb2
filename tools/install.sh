#!/usr/bin/env bash
# Builds felsen, and puts the command, the headers, both libraries, a pkg-config file and a CMake
# package under PREFIX. With --mpi it adds felsen-mpi.
# Usage: tools/install.sh [--mpi] PREFIX
set -euo pipefail
commands=(felsen)
groups=(build)
if [[ ${1:-} == --mpi ]]; then
  commands+=(felsen-mpi)
  groups+=(mpi)
  shift
fi
if [[ $# != 1 || -z $1 || $1 == -* ]]; then
  echo "Usage: tools/install.sh [--mpi] PREFIX" >&2
  exit 2
fi
prefix=$(realpath -m "$1")
cd "$(dirname "$(realpath "$0")")/.."

tools/setup.sh "${groups[@]}"
bazel build "${commands[@]/#///tools:}" //tools/install:all >&2
version=$(sed -n 's/^#define FELSEN_VERSION "\(.*\)"/\1/p' include/felsen/version.h)
soname=$(objdump -p bazel-bin/tools/install/libfelsen.so | awk '$1 == "SONAME" { print $2 }')

umask 022
put() { install -D -m "$1" "$2" "$prefix/$3"; }
fill() { sed "s/@VERSION@/$version/; s/@SONAME@/$soname/" "tools/install/$1.in" | put 644 /dev/stdin "$2/$1"; }

for command in "${commands[@]}"; do put 755 "bazel-bin/tools/$command" "bin/$command"; done
for header in include/felsen/*.h include/felsen/*/*.h; do put 644 "$header" "$header"; done
put 644 bazel-bin/tools/install/libfelsen.a lib/libfelsen.a
put 644 bazel-bin/tools/install/libfelsen.so "lib/libfelsen.so.$version"
ln -sf "libfelsen.so.$version" "$prefix/lib/$soname"
ln -sf "$soname" "$prefix/lib/libfelsen.so"
fill felsen.pc lib/pkgconfig
fill felsenConfig.cmake lib/cmake/felsen
fill felsenConfigVersion.cmake lib/cmake/felsen
for page in README.md docs/*.{md,svg,json}; do put 644 "$page" "share/doc/felsen/$page"; done
echo "Installed felsen $version under $prefix" >&2
