#!/bin/bash
# FS_TYPE: installs its mount helper, unless the node has it.
set -euo pipefail

add_gcsfuse_repository() {
  local site=https://packages.cloud.google.com
  if [ -d /etc/apt ]; then
    curl -fsS --retry 5 -o /usr/share/keyrings/gcsfuse.asc $site/apt/doc/apt-key.gpg
    echo "deb [signed-by=/usr/share/keyrings/gcsfuse.asc] $site/apt" \
      "gcsfuse-$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release) main" \
      >/etc/apt/sources.list.d/gcsfuse.list
  else
    printf '%s\n' '[gcsfuse]' name=gcsfuse "baseurl=$site/yum/repos/gcsfuse-el7-\$basearch" \
      gpgcheck=1 "gpgkey=$site/yum/doc/rpm-package-key.gpg" >/etc/yum.repos.d/gcsfuse.repo
  fi
}

! command -v "mount.$1" || exit 0
case $1 in
nfs) "$SLURMBOOT_AGENT" --install mount.nfs nfs-common nfs-utils ;;
lustre)
  "$SLURMBOOT_AGENT" --install mount.lustre \
    "lustre-client-modules-$(uname -r) lustre-client-utils" "kmod-lustre-client lustre-client"
  ;;
gcsfuse)
  add_gcsfuse_repository
  "$SLURMBOOT_AGENT" --install mount.gcsfuse gcsfuse gcsfuse
  ;;
esac
