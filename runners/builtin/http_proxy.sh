#!/bin/bash
# URL NO_PROXY: the proxy for the runners of this boot, for login shells and for packages.
set -euo pipefail

variables=$(printf '%s\n' {http_proxy,https_proxy}="$1" {no_proxy,NO_PROXY}="$2")
echo "$variables" >/run/slurmboot/proxy.env
echo "$variables" | sed "s/^/export /; s/=\(.*\)/='\1'/" |
  install -D -m 644 /dev/stdin /etc/profile.d/slurmboot-proxy.sh
if [ -d /etc/apt/apt.conf.d ]; then
  printf 'Acquire::%s::Proxy "%s";\n' http "$1" https "$1" >/etc/apt/apt.conf.d/80slurmboot-proxy
fi
if [ -f /etc/dnf/dnf.conf ]; then
  sed -i --follow-symlinks -e '/^proxy *=/d' -e "/^\[main\]/a proxy=$1" /etc/dnf/dnf.conf
fi
