#!/usr/bin/env bash
# Installs what is missing and runs every test. Arguments go to `bazel test`.
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/.."
tools/setup.sh build test
exec bazel test "$@" //...
