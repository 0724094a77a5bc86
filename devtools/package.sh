#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause

# Usage: devtools/package.sh [-Ddpdk_source=TREE] DIR
# Builds a Debian package for the DPDK that is installed, writes it to DIR and prints its path.
# Installs the tools that are missing. DEBFULLNAME and DEBEMAIL name the package's maintainer,
# and DEB_BUILD_OPTIONS is honoured.

# shellcheck source=devtools/common.sh
. "$(dirname -- "$(readlink -f -- "$0")")/common.sh"

SOURCES=(README.md app buildtools doc drivers examples meson.build meson_options.txt)

# write_debian_folder FOLDER
write_debian_folder() {
	local maintainer="${DEBFULLNAME:-net_verbs local build} <${DEBEMAIL:-nobody@net-verbs.invalid}>"
	local version
	version=$(sed -n "s/^project(.* version: '\([^']*\)'.*/\1/p" "$ROOT/meson.build")
	# A build for a newer DPDK must count as an upgrade.
	version+=+dpdk$(pkg-config --modversion libdpdk)

	cp -R -- "$ROOT/buildtools/debian" "$1"
	cp -- "$ROOT/LICENSE" "$1/copyright"
	MAINTAINER=$maintainer awk '{ print } /^Source:/ { print "Maintainer:", ENVIRON["MAINTAINER"] }' \
		"$ROOT/buildtools/debian/control" >"$1/control"
	printf 'net-verbs (%s) unstable; urgency=medium\n\n  * Built from source.\n\n -- %s  %s\n' \
		"$version" "$maintainer" "$(date -R -d "@${SOURCE_DATE_EPOCH:-$EPOCHSECONDS}")" \
		>"$1/changelog"
}

help_if_asked "$@"
export DPDK_SOURCE=
if [[ ${1-} == -Ddpdk_source=* ]]; then
	DPDK_SOURCE=${1#*=}
	shift
fi
[[ $# -eq 1 && $1 != -* && -n $1 ]] || die "expected the folder to write the package to; see --help"
if ! mkdir -p -- "$1" 2>/dev/null || [[ ! -w $1 ]]; then
	die "cannot write to $1; name another folder"
fi
command -v dpkg-query >/dev/null || die "this system has no dpkg; use meson install"
"$ROOT/devtools/setup.sh" --packaging

# A build folder that has the headers of this DPDK spares a second download.
if [[ -z $DPDK_SOURCE && -f $BUILD/build.ninja ]]; then
	tree=$(tool build dpdk-source)
	if [[ -n $tree ]] && grep -qsxF "$(pkg-config --modversion libdpdk)" "$tree/VERSION"; then
		DPDK_SOURCE=$tree
	fi
fi

# The tools write beside the source and into it, so they get a copy.
scratch=$(mktemp -d -t net-verbs-XXXXXX)
trap 'rm -rf -- "$scratch"' EXIT
mkdir "$scratch/source"
(cd "$ROOT" && cp -R -- "${SOURCES[@]}" "$scratch/source")
write_debian_folder "$scratch/source/debian"
echo "Building the package" >&2
(cd "$scratch/source" && quietly dpkg-buildpackage --build=binary --no-sign --no-pre-clean) ||
	die "the package did not build, for the reason above"

package=("$scratch"/net-verbs_*.deb)
cp -- "${package[0]}" "$1/"
echo "${1%/}/${package[0]##*/}"
