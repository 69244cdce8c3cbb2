#!/usr/bin/env bash
# Runs clang-format, clang-tidy, ruff and mypy. A file passes clang-tidy without a run if it,
# the project's headers that it includes, and the settings are the same as in an earlier pass.
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/.."
tools/setup.sh build test lint peers mpi frameworks

sources() { git ls-files --cached --others --exclude-standard -- "$@"; }
sources '*.c' '*.cc' '*.h' | xargs clang-format-19 --dry-run --Werror

cache=${XDG_CACHE_HOME:-$HOME/.cache}/felsen
PATH=$PATH:$cache/ruff/bin
ruff format --no-cache --check --quiet
ruff check --no-cache --quiet
"$cache/frameworks/bin/mypy" --cache-dir "$cache/mypy"

bazel build //src/job:schema_text @system_python//:python
export python=$(bazel info output_base)/external/system_python
export passes=$cache/tidy
mkdir -p "$passes"

tidy() {
  set -euo pipefail
  # One instruction set is enough to read the kernels.
  local flags=(-std=c++20 -fopenmp-simd -I. -Iinclude -isystem /usr/include/eigen3
    -isystem /usr/include/libhmsbeagle-1 -isystem bazel-bin -DHWY_COMPILE_ONLY_STATIC
    -isystem "/usr/lib/$(g++ -dumpmachine)/openmpi/include")
  [[ $(uname -m) != x86_64 ]] || flags+=(-march=skylake-avx512)
  [[ $1 != python/* ]] || flags+=(-isystem"$python"/{include,nanobind/include,jaxlib})
  [[ $1 != *.c ]] || flags=(-x c -std=c99 -Iinclude)
  local key
  key=$(clang++-19 -MM "${flags[@]}" "$1" | cut -d: -f2- | tr -d '\\' |
    xargs sha256sum .clang-tidy tools/lint.sh | sha256sum | cut -d' ' -f1)
  [[ ! -e $passes/$key ]] || return 0
  local report
  if ! report=$(clang-tidy-19 --quiet "$1" -- "${flags[@]}" 2>&1); then
    echo "$report" >&2
    return 1
  fi
  touch "$passes/$key"
}
export -f tidy
sources '*.c' '*.cc' | xargs -P "$(nproc)" -n 1 bash -c 'tidy "$1"' -
