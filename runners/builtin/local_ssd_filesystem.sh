#!/bin/bash
# MOUNTPOINT FS_TYPE MODE: stripes the local SSDs and mounts them. It formats only what is blank.
set -euo pipefail
shopt -s nullglob extglob
mountpoint=$1 type=$2 mode=$3
disks=(/dev/disk/by-id/google-local-?(nvme-)ssd-+([0-9]))

probe() { blkid --probe --output value --match-tag "$2" "$1" || :; }

# Every format keeps something in the first or the last 16 MiB.
is_blank() {
  local edge=$((16 << 20)) size
  size=$(blockdev --getsize64 "$1")
  [ -z "$(blkid --probe "$1")" ] && cmp -s -n $edge "$1" /dev/zero &&
    cmp -s -n $edge -i $((size - edge)):0 "$1" /dev/zero
}

refuse() {
  echo "$1 holds data that this runner did not put there, so nothing is formatted;" \
    "if none of it is needed, run blkdiscard -f -z on it" >&2
  exit 1
}

# udev may have assembled it already, under any name.
running_array() { lsblk -nrpo NAME,TYPE "${disks[0]}" | awk '$2 == "raid0" { print $1 }'; }

make_array() {
  local disk members=0
  "$SLURMBOOT_AGENT" --install mdadm mdadm mdadm
  for disk in "${disks[@]}"; do
    if [[ $(probe "$disk" TYPE) = linux_raid_member && $(probe "$disk" LABEL) = ?(*:)localssd ]]; then
      members=$((members + 1))
    else
      is_blank "$disk" || refuse "$disk"
    fi
  done
  if [ $members = 0 ]; then
    mdadm --create /dev/md/localssd --name=localssd --homehost=any --level=0 --run --force \
      --raid-devices=${#disks[@]} "${disks[@]}"
  elif [ -z "$(running_array)" ]; then
    mdadm --assemble /dev/md/localssd "${disks[@]}"
  fi
}

if [ ${#disks[@]} = 0 ]; then
  echo "this VM has no local SSD, so $mountpoint is on its boot disk"
  mkdir -p "$mountpoint"
elif ! mountpoint -q "$mountpoint"; then
  udevadm settle
  device=${disks[0]}
  if [ ${#disks[@]} -gt 1 ] || [ "$(probe "$device" TYPE)" = linux_raid_member ]; then
    make_array
    device=$(running_array)
  fi
  if [ "$(probe "$device" USAGE)" != filesystem ]; then
    is_blank "$device" || refuse "$device"
    if [ "$type" = ext4 ]; then mkfs.ext4 -q -m 0 "$device"; else mkfs.xfs -q "$device"; fi
  fi
  mkdir -p "$mountpoint"
  mount -o discard "$device" "$mountpoint"
fi
chmod "$mode" "$mountpoint"
