#!/bin/bash
# Packs build/portable and build/arm64 as a .deb, an .rpm and a tarball in build/dist.
set -euo pipefail
umask 022

build=$PWD/build
dist=$build/dist
version=$("$build/portable/bin/bundle" --version | cut -d' ' -f2)
summary="Boots and updates Slurm nodes on Google Cloud"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/root
home=$root/opt/slurmboot

# What the static programs contain, by the Debian package that has its copyright notice.
LINKED=(libc6-dev libstdc++6 libboost1.81-dev libyaml-cpp-dev libcurl4-openssl-dev libssl-dev
  libspdlog-dev libfmt-dev libzstd-dev libcli11-dev nlohmann-json3-dev)

stage() {
  local name package
  cmake --install "$build/portable" --prefix "$home" >/dev/null
  mv "$home/bin/agent" "$home/bin/agent-x86_64"
  ln -s agent-x86_64 "$home/bin/agent"
  install "$build/arm64/bin/agent" "$home/bin/agent-aarch64"
  for package in "${LINKED[@]}"; do
    install -D -m 644 "/usr/share/doc/$package/copyright" "$home/share/licences/${package%-dev}"
  done
  # Debian's notices refer to these.
  install -m 644 /usr/share/common-licenses/{Apache-2.0,LGPL-2.1,GPL-2,GPL-3} "$home/share/licences"
  mkdir -p "$home/share/man"
  for name in bundle agent; do
    # Confined to the staged tree, since the agent is for nodes and not for this machine.
    help2man --no-info --name "$summary" --version-string "$version" --source "slurmboot $version" \
      "unshare --map-root-user --net --root=$root /opt/slurmboot/bin/slurmboot-$name" |
      gzip -9n >"$home/share/man/slurmboot-$name.1.gz"
    link "/usr/bin/slurmboot-$name" "bin/$name"
    link "/usr/share/man/man1/slurmboot-$name.1.gz" "share/man/slurmboot-$name.1.gz"
    link "/usr/share/bash-completion/completions/slurmboot-$name" share/completion.bash
  done
  install -D -m 644 -t "$root/usr/lib/systemd/system" "$home/share/systemd/slurmboot-image.service"
}

link() { mkdir -p "$root${1%/*}" && ln -s "/opt/slurmboot/$2" "$root$1"; }

make_rpm() {
  cat >"$work/spec" <<END
Name: slurmboot
Version: $version
Release: 1
Summary: $summary
License: Apache-2.0
AutoReqProv: no
%description
$summary.
%install
cp -a $root/. %{buildroot}
%files
/opt/slurmboot
$(find "$root/usr" ! -type d -printf '/usr/%P\n')
END
  # Nothing may be stripped or rewritten: a channel names each agent by its digest.
  rpmbuild --quiet -bb --target x86_64 --define "_topdir $work/rpm" --define "_rpmdir $work/rpms" \
    --define '__os_install_post %{nil}' --define '_build_id_links none' "$work/spec" >/dev/null
  mv "$work"/rpms/*/*.rpm "$dist"
}

make_deb() {
  install -D -m 644 /dev/stdin "$root/DEBIAN/control" <<END
Package: slurmboot
Version: $version
Architecture: amd64
Maintainer: The slurmboot project
Section: admin
Priority: optional
Recommends: ca-certificates
Description: $summary
END
  dpkg-deb --root-owner-group --build "$root" "$dist" >/dev/null
}

rm -rf "$dist"
mkdir -p "$dist"
stage
tar -C "$root/opt" --owner=0 --group=0 --sort=name -czf "$dist/slurmboot-$version-x86_64.tar.gz" slurmboot
make_rpm
make_deb
cd "$dist"
sha256sum slurmboot* | tee SHA256SUMS
