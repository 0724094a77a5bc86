#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause

# Usage: devtools/setup.sh [--minimal | --packaging] [--list] [-DOPTION=VALUE]...
# Installs the Debian packages that are missing, gets DPDK's driver headers, and builds into
# build/, or into the folder that NET_VERBS_BUILD names.
#   --minimal     only what it takes to run the driver on the simulator
#   --packaging   only install what devtools/package.sh needs
#   --list        only print the packages, all of them or those of the other option

# shellcheck source=devtools/common.sh
. "$(dirname -- "$(readlink -f -- "$0")")/common.sh"

# No library is named by its ABI number, which changes from one release of Debian to the next.
# Enough for every target of the build folder, since `meson install` builds them all.
RUN_PACKAGES=(
	dpdk
	dpdk-dev
	dpkg-dev # without it meson installs into lib64, where Debian does not look
	gcc
	ibverbs-providers
	libc6-dev
	libcmocka-dev
	libdpdk-dev
	libibverbs-dev
	libjansson-dev
	libmnl-dev
	libnl-3-dev
	libpcap-dev
	librdmacm-dev
	meson
	ninja-build
	pkgconf
	python3
	python3-pexpect
	python3-pyelftools
	valgrind
	zlib1g-dev
)
PACKAGING_PACKAGES=(
	build-essential
	debhelper
)
TEST_PACKAGES=(
	clang
	clang-format
	clang-tidy
	dpdk-doc
	ethtool
	flake8
	gcc-aarch64-linux-gnu
	gcovr
	git
	ibverbs-utils
	iproute2
	iputils-ping
	libcap-ng-dev # these three bring the libraries that Open vSwitch needs
	libunbound-dev
	libxdp-dev
	libsystemd-dev
	lintian
	linuxptp
	make
	man-db
	libclang-rt-dev
	llvm # names the functions in a fuzzer's report
	mmdebstrap
	mypy
	perftest
	python3-pytest
	python3-pytest-xdist
	python3-pyverbs
	python3-scapy
	qemu-system-x86
	qemu-user
	rdmacm-utils
	shellcheck
	tcpdump
	time
	ucx-utils
	wireshark-common
)

missing_packages() {
	local package installed
	installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null) || true
	for package; do
		grep -qxF "installed $package" <<<"$installed" || echo "$package"
	done
}

install_missing() {
	local missing apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -oDPkg::Lock::Timeout=600)
	mapfile -t missing < <(missing_packages "$@")
	((${#missing[@]})) || return 0

	local remedy="as root, run: apt-get update && apt-get install ${missing[*]}"
	if ((EUID != 0)); then
		if ! command -v sudo >/dev/null || ! sudo true; then
			die "packages are missing and sudo is not available; $remedy"
		fi
		apt=(sudo "${apt[@]}")
	fi
	echo "Installing ${missing[*]}" >&2
	# An unreachable archive matters only if the packages are in it.
	quietly "${apt[@]}" update || true
	quietly "${apt[@]}" install -y --no-install-recommends "${missing[@]}" </dev/null ||
		die "apt could not install the packages; mend what it reports, or $remedy"
}

help_if_asked "$@"
packages=("${RUN_PACKAGES[@]}" "${PACKAGING_PACKAGES[@]}" "${TEST_PACKAGES[@]}")
build_arguments=()
wants_build=true
wants_list=false
for argument; do
	case $argument in
	--minimal)
		packages=("${RUN_PACKAGES[@]}")
		build_arguments+=(runtime)
		;;
	--packaging)
		packages=("${RUN_PACKAGES[@]}" "${PACKAGING_PACKAGES[@]}")
		wants_build=false
		;;
	--list) wants_list=true ;;
	-D*) build_arguments+=("$argument") ;;
	*) die "unknown argument '$argument'; see --help" ;;
	esac
done

if $wants_list; then
	printf '%s\n' "${packages[@]}"
	exit 0
fi
# Elsewhere than on Debian and its kin, meson names what is missing.
if command -v dpkg-query >/dev/null; then
	(flock 9 && install_missing "${packages[@]}") 9<"$ROOT/devtools/setup.sh"
fi
$wants_build || exit 0
build "$BUILD" "${build_arguments[@]}" || die "the build failed, for the reason above"
