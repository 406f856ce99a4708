#!/bin/bash
# SOCKET_MODE DAEMON_JSON: runs Docker. It restarts a running one only if its settings changed.
set -euo pipefail
mode=$1 config=$2
pending=/run/slurmboot/docker-must-restart

put() {
  [ "$(cat "$1" 2>/dev/null)" != "$2" ] || return 0
  touch $pending
  printf '%s\n' "$2" | install -D -m 644 /dev/stdin "$1"
}

"$SLURMBOOT_AGENT" --install dockerd docker.io docker-ce
put /etc/systemd/system/docker.socket.d/slurmboot.conf "[Socket]"$'\n'"SocketMode=$mode"
if [ -n "$config" ]; then
  put /etc/docker/daemon.json "$config"
  # Its data may lie on a disk that an earlier runner mounts, so it must not start before this one.
  put /etc/systemd/system/docker.service.d/slurmboot.conf \
    "[Unit]"$'\n'"ConditionPathExists=/run/slurmboot/docker-ready"
fi
touch /run/slurmboot/docker-ready
if [ -e $pending ]; then
  systemctl daemon-reload
  systemctl stop docker.service docker.socket
fi
systemctl start docker.socket docker.service
rm -f $pending
