#!/usr/bin/env bash
# Installs what is missing, builds the felsen command and runs it with the given arguments.
set -euo pipefail
root=$(dirname "$(dirname "$(realpath "$0")")")
"$root/tools/setup.sh" build
(cd "$root" && bazel build //tools:felsen >&2 </dev/null)
exec "$root/bazel-bin/tools/felsen" "$@"
