#!/usr/bin/env bash
# Makes a git repository in FOLDER of the project's files as they are now, committed or not.
set -euo pipefail
git init -q "$1"
git ls-files -z --cached --others --exclude-standard |
  tar -c --null --ignore-failed-read -T - | tar -x -C "$1"
git -C "$1" add -A
git -C "$1" -c user.name=test -c user.email=test@example.invalid commit -qm copy
