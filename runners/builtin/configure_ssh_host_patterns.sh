#!/bin/bash
# PATTERN...: lets users ssh between these hosts, with a key that each gets at the next login.
set -euo pipefail

# Nodes come back under the same names with new host keys, so those cannot be remembered.
install -D -m 644 /dev/stdin /etc/ssh/ssh_config.d/50-slurmboot.conf <<END
Host $*
  IdentityFile ~/.ssh/id_cluster
  StrictHostKeyChecking no
  UserKnownHostsFile /dev/null
  LogLevel ERROR
END

install -D -m 644 /dev/stdin /etc/profile.d/slurmboot-ssh-key.sh <<'END'
if [ "$(id -u)" != 0 ] && [ -w "$HOME" ] && [ ! -e "$HOME/.ssh/id_cluster" ]; then
  (
    umask 077
    mkdir -p "$HOME/.ssh" && cd "$HOME/.ssh" &&
      ssh-keygen -q -t ed25519 -N '' -f id_cluster </dev/null &&
      { echo && cat id_cluster.pub; } >>authorized_keys
  )
fi
END
