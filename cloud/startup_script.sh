#!/bin/sh
# slurmboot startup script: installs the agent by its digest, then runs it.
# Written by `bundle --upload`. It stays valid when the bundle or the agent changes.
set -eu
channel=@CHANNEL@
agents=@AGENTS@
digests=@DIGESTS@
key=@KEY@

say() { echo "slurmboot: $*" >&2; }
url() { case $1 in *://*) echo "${1%/}" ;; *) echo "http://${1%/}" ;; esac }
intact() { [ -f "$1" ] && [ "$(sha256sum <"$1")" = "$digest  -" ]; }

machine=$(uname -m)
digest=
for pair in $digests; do
  [ "${pair%=*}" != "$machine" ] || digest=${pair#*=}
done
[ -n "$digest" ] || { say "no agent was uploaded for $machine" && exit 1; }

home=/usr/local/libexec/slurmboot
agent=$home/agent-$digest
part=$agent.$$

download() {
  token=${CLOUDSDK_AUTH_ACCESS_TOKEN-}
  if [ -z "$token" ]; then
    token=$(curl -fsS -m 10 --noproxy '*' -H 'Metadata-Flavor: Google' \
      "$(url "$metadata")/computeMetadata/v1/instance/service-accounts/default/token") || return
    token=${token#*\"access_token\"*\"}
    token=${token%%\"*}
  fi
  # On standard input, where other users cannot see the token.
  status=$(curl -fsS -K - -C - --connect-timeout 10 -y 15 -Y 1000 -w '%{http_code}' -o "$part" \
    "$(url "${STORAGE_EMULATOR_HOST:-https://storage.googleapis.com}")$agents$digest?alt=media" <<END
header = "Authorization: Bearer $token"
END
  ) || return
  intact "$part" && return
  say "the download does not match its SHA-256"
  rm -f "$part"
  status=corrupt
  return 1
}

if ! intact "$agent"; then
  metadata=${GCE_METADATA_HOST-}
  product=$(cat /sys/class/dmi/id/product_name 2>/dev/null) || :
  [ "$product" != 'Google Compute Engine' ] || metadata=${metadata:-169.254.169.254}
  [ -n "$metadata${CLOUDSDK_AUTH_ACCESS_TOKEN-}" ] ||
    { say "no metadata server: this is not a Compute Engine VM" && exit 1; }
  (umask 022 && mkdir -p $home /usr/local/bin)
  trap 'rm -f "$part"' EXIT
  tries=0 status=
  until download; do
    tries=$((tries + 1))
    case $status in 401 | 403 | corrupt) limit=6 ;; *) limit=60 ;; esac
    if [ $tries -ge $limit ]; then
      say "cannot get $channel/agents/$digest ($status)." \
        "The VM's service account needs roles/storage.objectViewer on the bucket."
      exit 1
    fi
    say "waiting for $channel/agents/$digest"
    sleep "$((tries < 6 ? tries - 1 : 4)).$(($$ * tries % 10))"
  done
  chmod 755 "$part"
  mv -f "$part" "$agent"
fi

# sudo on Rocky does not look in /usr/local. Someone else's `agent` is left alone.
for link in /usr/local/bin/agent /usr/sbin/agent; do
  case $(readlink $link) in
  "$agent") ;;
  $home/*) ln -sf "$agent" $link ;;
  *) [ -e $link ] || ln -s "$agent" $link || : ;;
  esac
done
exec "$agent" --channel "$channel" ${key:+--key "$key"} "$@"
