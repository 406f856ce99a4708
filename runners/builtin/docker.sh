#!/bin/bash
# SOCKET_MODE DAEMON_JSON: runs Docker. It restarts a running one only if its settings changed.
set -euo pipefail
mode=$1 config=$2
pending=/run/slurmboot/docker-must-restart
settings=/etc/docker/daemon.json
images_own=$settings.before-slurmboot
# It exists for as long as the settings are ours.
gate=/etc/systemd/system/docker.service.d/slurmboot.conf

put() {
  [ "$(cat "$1" 2>/dev/null)" != "$2" ] || return 0
  touch $pending
  printf '%s\n' "$2" | install -D -m 644 /dev/stdin "$1"
}

"$SLURMBOOT_AGENT" --install dockerd docker.io docker-ce
put /etc/systemd/system/docker.socket.d/slurmboot.conf "[Socket]"$'\n'"SocketMode=$mode"
if [ -n "$config" ]; then
  if [ ! -e $gate ] && [ -e $settings ]; then cp -a $settings $images_own; fi
  # Its data may lie on a disk that an earlier runner mounts, so it must not start before this one.
  put $gate "[Unit]"$'\n'"ConditionPathExists=/run/slurmboot/docker-ready"
  put $settings "$config"
elif [ -e $gate ]; then
  touch $pending
  rm -f $settings
  [ ! -e $images_own ] || cp -a $images_own $settings
  rm -f $gate $images_own
fi
touch /run/slurmboot/docker-ready
if [ -e $pending ]; then
  systemctl daemon-reload
  systemctl stop docker.service docker.socket
fi
# After a few failed starts, systemd refuses the next for a minute.
systemctl reset-failed 'docker.*'
if ! systemctl start docker.socket docker.service; then
  journalctl --sync
  journalctl --quiet --boot --lines=5 --output=cat --identifier=dockerd
  exit 1
fi
rm -f $pending
