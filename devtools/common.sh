# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# What the scripts in this folder share. Sourced, not run.

set -euo pipefail

ROOT=$(cd -P -- "$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")/.." && pwd)
BUILD=$(realpath -m -- "${NET_VERBS_BUILD:-$ROOT/build}")
export NET_VERBS_BUILD=$BUILD

# Debian's modules belong to this interpreter, which may not be the first on PATH.
PYTHON=/usr/bin/python3
export PYTHONDONTWRITEBYTECODE=1

# Two values of CPATH that save compile time; their headers say how. The first changes no code.
QUICK_INTRINSICS=$ROOT/devtools/quick_include/intrinsics
# shellcheck disable=SC2034
QUICK_INCLUDE=$ROOT/devtools/quick_include/memcpy:$QUICK_INTRINSICS${CPATH:+:$CPATH}

die() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
	exit 1
}

# Prints the comment at the top of the running script.
usage() {
	sed -n '4,/^$/s/^# \?//p' "$0"
}

help_if_asked() {
	case ${1-} in
	-h | --help)
		usage
		exit 0
		;;
	esac
}

# tool MODULE [ARG]... runs a module of devtools/verbs_tools.
tool() {
	"$PYTHON" "$ROOT/devtools/verbs_tools" "$@"
}

exec_tool() {
	exec "$PYTHON" "$ROOT/devtools/verbs_tools" "$@"
}

# Shows a command's output only if it fails.
quietly() {
	local output
	output=$("$@" 2>&1) || {
		printf '%s\n' "$output" >&2
		return 1
	}
}

# configure FOLDER [MESON_OPTION]...
configure() {
	local folder=$1 stamp=$1/configured-for identity mode=()
	shift
	# A build folder holds absolute paths and the headers of one DPDK version.
	identity="$ROOT $folder $(pkg-config --modversion libdpdk)" || return
	if [[ -f $folder/build.ninja ]]; then
		if [[ -f $stamp && $(<"$stamp") != "$identity" ]]; then
			mode=(--wipe)
		elif [[ -f $stamp && $# -eq 0 ]]; then
			return
		else
			mode=(--reconfigure)
		fi
	fi
	[[ ${mode[*]} == --reconfigure ]] || echo "Setting up $folder" >&2
	quietly meson setup "${mode[@]}" --werror "$@" "$folder" "$ROOT" &&
		printf '%s\n' "$identity" >"$stamp"
}

# build FOLDER [-DOPTION=VALUE]... [TARGET]... Runs that start together take turns.
build() {
	local folder=$1 argument options=() targets=()
	shift
	for argument; do
		if [[ $argument == -* ]]; then options+=("$argument"); else targets+=("$argument"); fi
	done
	if ! mkdir -p -- "$folder" 2>/dev/null || [[ ! -w $folder ]]; then
		# Another user's build will do, as long as it is up to date.
		[[ ${#options[@]} -eq 0 &&
			$(ninja -n -C "$folder" "${targets[@]}" 2>&1) == *'no work to do'* ]] && return
		die "cannot write to $folder; name another build folder in NET_VERBS_BUILD"
	fi
	(
		exec 9<"$folder"
		flock 9 && configure "$folder" "${options[@]}" &&
			CPATH=$QUICK_INTRINSICS${CPATH:+:$CPATH} quietly ninja -C "$folder" "${targets[@]}"
	)
}

# In a build folder that exists, builds only what the driver's C tests need.
build_driver_suite() {
	[[ -f $BUILD/build.ninja ]] || "$ROOT/devtools/setup.sh"
	quietly ninja -C "$BUILD" build.ninja
	# shellcheck disable=SC2046 # the names of the programs hold no space
	quietly ninja -C "$BUILD" $(tool build test-programs driver)
}
