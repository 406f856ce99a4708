#!/bin/bash
# build-curl.sh PREFIX [CMAKE_OPTION...]: installs a static, HTTP(S)-only libcurl, built from the
# distribution's source package so that it carries its security patches. The system's apt lists are
# left alone.
set -euo pipefail

prefix=$1 options=("${@:2}")
[ ! -f "$prefix/complete" ] || exit 0

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p lists/partial cache

echo "Building libcurl from the distribution's source package"
# shellcheck disable=SC2016  # apt expands these
apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' \
  'Identifier: Packages' "Origin: $(dpkg-vendor --query Vendor)" | sort -u >sources.list
apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=/dev/null
  -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache" -o "APT::Sandbox::User=$(id -un)")

build() {
  "${apt[@]}" update &&
    "${apt[@]}" source curl &&
    # Debian's last two patches turn the tree into its GnuTLS and NSS flavours.
    for flavour in 99_nss 90_gnutls; do
      patch -d curl-*/ -R -p1 -i "debian/patches/$flavour.patch" || return
    done &&
    CFLAGS='-ffunction-sections -fdata-sections' \
      cmake -S curl-*/ -B out -G Ninja -DCMAKE_BUILD_TYPE=MinSizeRel "${options[@]}" \
      -DOPENSSL_USE_STATIC_LIBS=ON \
      -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LIBDIR=lib \
      -DCMAKE_POSITION_INDEPENDENT_CODE=ON \
      -DBUILD_SHARED_LIBS=OFF -DBUILD_CURL_EXE=OFF -DBUILD_TESTING=OFF -DHTTP_ONLY=ON \
      -DCURL_USE_OPENSSL=ON -DCURL_USE_LIBSSH2=OFF -DCURL_USE_LIBPSL=OFF -DUSE_LIBIDN2=OFF \
      -DCURL_ZLIB=OFF -DCURL_CA_BUNDLE=none -DCURL_CA_PATH=none &&
    cmake --build out --target install
}
build >log 2>&1 || {
  tail -n 30 log >&2
  exit 1
}
touch "$prefix/complete"
