#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause

# Usage: devtools/test.sh [SUITE]...
# Sets up what is missing, runs the named suites (default: all but long), and ends with
# "N passed, N failed". A crash, a failed build and a skipped test all count as failed.
#   lint       clang-format, clang-tidy, flake8, mypy, shellcheck
#   unit       the C tests
#   sanitize   the C tests under ASan and UBSan
#   threads    the C tests that use threads, under TSan
#   e2e        stock programs on the simulator, driven by pytest
#   fuzz       short, seeded libFuzzer runs on the simulator and the driver
#   kernel     stock testpmd on Soft-RoCE, under Debian's kernel in QEMU
#   long       full sweeps and soak tests

# shellcheck source=devtools/common.sh
. "$(dirname -- "$(readlink -f -- "$0")")/common.sh"

DEFAULT_SUITES=(lint unit sanitize threads e2e fuzz kernel)
# Line numbers are enough for a sanitizer, and full debug information doubles the build time.
QUICK_BUILD=(-Doptimization=1 -Ddebug=false -Dc_args=-g1)
passed=0
failed=0

# record NAME PASSED FAILED
record() {
	printf '== %s: %d ok, %d not ok (at %d s)\n' "$1" "$2" "$3" "$SECONDS"
	passed=$((passed + $2))
	failed=$((failed + $3))
}

finish() {
	echo "$passed passed, $failed failed"
	((failed == 0 && passed > 0)) || exit 1
	exit 0
}

# record_report NAME FORMAT FILE RUNNER_STATUS
record_report() {
	local counts
	counts=$(tool tally "$2" "$3" "$4") || counts="0 1"
	record "$1" "${counts% *}" "${counts#* }"
}

# meson_tests NAME FOLDER [MESON_TEST_OPTION]...
meson_tests() {
	local name=$1 folder=$2 log=${scratch##*/} status=0
	shift 2
	meson test -C "$folder" --no-rebuild --print-errorlogs --logbase "$log" "$@" || status=$?
	record_report "$name" meson "$folder/meson-logs/$log.json" "$status"
}

# pytest_tests NAME MARKER_EXPRESSION
pytest_tests() {
	local status=0
	(cd "$ROOT" && "$PYTHON" -m pytest -m "$2" --junitxml="$scratch/$1.xml" \
		--basetemp="$scratch/$1") || status=$?
	record_report "$1" junit "$scratch/$1.xml" "$status"
}

# sanitized_tests NAME SANITIZERS [MESON_TEST_OPTION]...
sanitized_tests() {
	local name=$1 sanitizers=$2 folder=$BUILD-$1
	shift 2
	if (build "$folder" "-Db_sanitize=$sanitizers" -Db_lundef=false "${QUICK_BUILD[@]}" \
		"-Ddpdk_source=$(tool build dpdk-source)"); then
		# Left alone, UBSan and TSan report a fault and carry on.
		UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1 TSAN_OPTIONS=halt_on_error=1 \
			meson_tests "$name" "$folder" --no-suite long --timeout-multiplier 4 "$@"
	else
		record "$name build" 0 1
	fi
}

fuzz_tests() {
	if (CC=clang build "$BUILD-fuzz" -Dfuzz=true -Db_sanitize=address,undefined \
		-Db_lundef=false "${QUICK_BUILD[@]}" "-Ddpdk_source=$(tool build dpdk-source)" fuzzers); then
		pytest_tests fuzz fuzz
	else
		record "fuzz build" 0 1
	fi
}

has_meson_suite() {
	[[ $(tool build test-suites) == *":$1:"* ]]
}

has_pytest_marker() {
	local status=0 none_collected=5
	(cd "$ROOT" && "$PYTHON" -m pytest -m "$1" --collect-only >/dev/null) || status=$?
	((status != none_collected))
}

run_suite() {
	local check
	case $1 in
	lint)
		for check in $("$ROOT/devtools/lint.sh" --list); do
			if "$ROOT/devtools/lint.sh" "$check"; then
				record "$check" 1 0
			else
				record "$check" 0 1
			fi
		done
		;;
	unit) meson_tests unit "$BUILD" --no-suite long ;;
	sanitize) sanitized_tests sanitize address,undefined ;;
	threads) ! has_meson_suite threads || sanitized_tests threads thread --suite threads ;;
	e2e) pytest_tests e2e "not long and not fuzz and not kernel$([[ $EUID == 0 || ${CI-} ]] || echo ' and not root')" ;;
	fuzz) fuzz_tests ;;
	kernel) pytest_tests kernel kernel ;;
	long)
		! has_meson_suite long || meson_tests long "$BUILD" --suite long
		! has_pytest_marker long || pytest_tests long long
		;;
	esac
}

help_if_asked "$@"
(($#)) || set -- "${DEFAULT_SUITES[@]}"
for suite; do
	[[ $suite != *' '* && " ${DEFAULT_SUITES[*]} long " == *" $suite "* ]] ||
		die "no suite '$suite'; choose from: ${DEFAULT_SUITES[*]} long"
done

if ! "$ROOT/devtools/setup.sh"; then
	record build 0 1
	finish
fi
scratch=$(mktemp -d -t testlog-XXXXXX)
trap 'rm -rf -- "$scratch"' EXIT
for suite; do
	run_suite "$suite"
done
finish
