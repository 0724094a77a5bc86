#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause

# Usage: devtools/test.sh [SUITE]...
# Sets up what is missing, runs the named suites (default: all but long), and ends with
# "N passed, N failed". A crash, a failed build and a skipped test all count as failed.
#   unit       the C tests
#   e2e        stock programs on the simulator, driven by pytest
#   kernel     stock testpmd on Soft-RoCE, under Debian's kernel in QEMU
#   sanitize   the C tests under ASan and UBSan
#   threads    the C tests that use threads, under TSan
#   fuzz       short, seeded libFuzzer runs on the simulator and the driver
#   lint       clang-format, clang-tidy, flake8, mypy, shellcheck
#   long       full sweeps and soak tests

# shellcheck source=devtools/common.sh
. "$(dirname -- "$(readlink -f -- "$0")")/common.sh"

# Suites run one at a time. Those at the end have background jobs, which use the time that the
# earlier ones leave a core idle. No test runs in the background, where it might starve.
DEFAULT_SUITES=(unit e2e kernel sanitize threads fuzz lint)
# Builds are needed sooner than the linters' verdicts.
BUILD_NICENESS=15
LINT_NICENESS=19
declare -A job_ids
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

# start_job NAME NICENESS COMMAND...
start_job() {
	local name=$1 niceness=$(($(nice) + $2))
	shift 2
	set -m # a process group of its own, so that clean_up reaches all of it
	(renice --priority "$niceness" "$BASHPID" >/dev/null && "$@") \
		</dev/null &>"$scratch/$name.log" &
	set +m
	job_ids[$name]=$!
}

# await_job NAME shows the job's output, and returns its status.
await_job() {
	local status=0
	wait "${job_ids[$1]}" || status=$?
	cat -- "$scratch/$1.log"
	return "$status"
}

clean_up() {
	local id
	for id in $(jobs -pr); do
		kill -- "-$id" 2>/dev/null || true
	done
	rm -rf -- "$scratch"
}

# sanitized_build SUITE SANITIZERS [-DOPTION=VALUE]... TARGET...
sanitized_build() {
	local folder=$BUILD-$1 sanitizers=$2
	shift 2
	# Line numbers are enough for a sanitizer, and full debug information doubles the build time.
	CPATH=$QUICK_INCLUDE build "$folder" "-Db_sanitize=$sanitizers" -Db_lundef=false \
		-Doptimization=1 -Ddebug=false -Dc_args=-g1 \
		"-Ddpdk_source=$(tool build dpdk-source)" "$@"
}

# shellcheck disable=SC2046 # the names of the programs hold no space
build_for() {
	case $1 in
	sanitize) sanitized_build sanitize address,undefined $(tool build test-programs) ;;
	threads) sanitized_build threads thread $(tool build test-programs threads) ;;
	fuzz) CC=clang sanitized_build fuzz address,undefined -Dfuzz=true fuzzers ;;
	esac
}

start_jobs_of() {
	local check
	case $1 in
	sanitize | threads | fuzz) start_job "$1" "$BUILD_NICENESS" build_for "$1" ;;
	lint)
		for check in $("$ROOT/devtools/lint.sh" --list); do
			start_job "$check" "$LINT_NICENESS" "$ROOT/devtools/lint.sh" "$check"
		done
		;;
	esac
}

# sanitized_tests SUITE [MESON_TEST_OPTION]...
sanitized_tests() {
	# Left alone, UBSan and TSan report a fault and carry on.
	UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1 TSAN_OPTIONS=halt_on_error=1 \
		meson_tests "$1" "$BUILD-$1" --no-suite long --timeout-multiplier 4 "${@:2}"
}

lint_verdicts() {
	local check
	for check in $("$ROOT/devtools/lint.sh" --list); do
		if await_job "$check"; then
			record "$check" 1 0
		else
			record "$check" 0 1
		fi
	done
}

run_suite() {
	local e2e="not long and not fuzz and not kernel"
	[[ $EUID == 0 || ${CI-} ]] || e2e+=" and not root"
	if [[ -v job_ids[$1] ]] && ! await_job "$1"; then
		record "$1 build" 0 1
		return
	fi
	case $1 in
	unit) meson_tests unit "$BUILD" --no-suite long ;;
	e2e) pytest_tests e2e "$e2e" ;;
	kernel | fuzz) pytest_tests "$1" "$1" ;;
	sanitize) sanitized_tests sanitize ;;
	threads) sanitized_tests threads --suite threads ;;
	lint) lint_verdicts ;;
	long)
		meson_tests long "$BUILD" --suite long
		pytest_tests long long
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
trap clean_up EXIT
for suite; do
	start_jobs_of "$suite"
done
for suite; do
	run_suite "$suite"
done
finish
