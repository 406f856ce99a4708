#!/bin/bash
# from-conda.sh DIRECTORY ARGUMENT...: installs there, once, conda-forge packages that Debian 12 has
# no match for. The arguments go to micromamba.
set -euo pipefail

directory=$(realpath -m "$1")
shift
[ ! -f "$directory/complete" ] || exit 0

if ! command -v micromamba >/dev/null; then
  echo "This needs $* from conda-forge: put micromamba on your PATH. See docs/installing.md." >&2
  exit 1
fi
echo "Installing with micromamba, in $directory: $*"
rm -rf "$directory"
micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$directory" "$@"
touch "$directory/complete"
