# shellcheck shell=sh
# Written by slurmboot: tells whoever logs in that set-up is still running, or has failed.
case $- in
*i*)
  for slurmboot_banner in /run/slurmboot/*.banner; do
    [ ! -r "$slurmboot_banner" ] || cat "$slurmboot_banner"
  done
  unset slurmboot_banner
  ;;
esac
