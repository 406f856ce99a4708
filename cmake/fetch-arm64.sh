#!/bin/bash
# fetch-arm64.sh DIRECTORY PACKAGE...: unpacks Debian's arm64 packages there. The system's apt lists
# and architectures are left alone.
set -euo pipefail

directory=$(realpath -m "$1")
shift
[ ! -f "$directory/complete" ] || exit 0

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p lists/partial cache "$directory"

echo "Fetching the arm64 libraries"
# shellcheck disable=SC2016  # apt expands these
apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' \
  'Identifier: Packages' "Origin: $(dpkg-vendor --query Vendor)" | sort -u >sources.list
apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=/dev/null
  -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache" -o Dir::State::Status=/dev/null
  -o "APT::Sandbox::User=$(id -un)" -o APT::Architecture=arm64 -o APT::Architectures=arm64)
"${apt[@]}" update
"${apt[@]}" download "$@"
for package in *.deb; do dpkg-deb --extract "$package" "$directory"; done
touch "$directory/complete"
