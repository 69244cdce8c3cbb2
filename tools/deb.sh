#!/usr/bin/env bash
# Builds a Debian package of what tools/install.sh installs, and prints its path.
# Usage: tools/deb.sh [FOLDER]
set -euo pipefail
tools=$(dirname "$(realpath "$0")")
folder=$(realpath -m "${1:-.}")
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
umask 022

"$tools/setup.sh" package
"$tools/install.sh" "$stage/root/usr"
cd "$stage"
version=$(root/usr/bin/felsen --version | cut -d' ' -f2)
architecture=$(dpkg --print-architecture)
# dpkg-shlibdeps finds the packages that the programs need, and looks for this file.
mkdir -p debian root/DEBIAN "$folder" && touch debian/control
depends=$(dpkg-shlibdeps -O root/usr/bin/felsen "root/usr/lib/libfelsen.so.$version" | cut -d= -f2-)

cat >root/DEBIAN/control <<CONTROL
Package: felsen
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-felsen}${DEBEMAIL:+ <$DEBEMAIL>}
Installed-Size: $(du -sk root/usr | cut -f1)
Depends: $depends
Suggests: libarchive-dev, libboost-regex-dev, libfmt-dev, libhwy-dev, libtbb-dev, zlib1g-dev
Section: science
Priority: optional
Description: likelihood of phylogenetic trees and its exact derivatives
 The felsen command, with the libraries and the headers for C and C++.
 The suggested packages are needed to link the static library.
CONTROL
echo "activate-noawait ldconfig" >root/DEBIAN/triggers
package=$folder/felsen_${version}_$architecture.deb
dpkg-deb --root-owner-group --build root "$package" >&2
echo "$package"
