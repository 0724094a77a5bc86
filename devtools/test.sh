#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause

# Usage: devtools/test.sh [SUITE]...
# Sets up what is missing, runs the named suites (default: the first seven), and ends with
# "N passed, N failed". A crash, a failed build and a skipped test all count as failed.
#   unit       the C tests
#   e2e        stock programs on the simulator, driven by pytest
#   kernel     stock testpmd on Soft-RoCE, under Debian's kernel in QEMU
#   sanitize   the C tests under ASan and UBSan
#   threads    the C tests that use threads, under TSan
#   fuzz       short, seeded libFuzzer runs on the simulator and the driver
#   lint       clang-format, clang-tidy, flake8, mypy, shellcheck
# These run only when named:
#   quick      for every step of work: unit, most of e2e, and lint without clang-tidy
#   long       full sweeps, soak tests, and builds that are too slow for every run
#   debian13   the simulator's witnesses in a Debian 13 root, which it makes; needs root

# shellcheck source=devtools/common.sh
. "$(dirname -- "$(readlink -f -- "$0")")/common.sh"

# Suites run one at a time. Those at the end have background jobs, which use the time that the
# earlier ones leave a core idle. No test runs in the background, where it might starve.
DEFAULT_SUITES=(unit e2e kernel sanitize threads fuzz lint)
ALL_SUITES=("${DEFAULT_SUITES[@]}" quick long debian13)
# The instrumented build that a suite needs. Build NAME lies in the folder $BUILD-NAME.
declare -A BUILD_OF=([sanitize]=asan [fuzz]=asan [threads]=tsan [long]=asan-gcc)
# Builds are needed sooner than the linters' verdicts.
BUILD_NICENESS=15
LINT_NICENESS=19
declare -A job_ids job_statuses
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

# pytest_tests NAME MARKER_EXPRESSION [PYTEST_OPTION]...
pytest_tests() {
	local name=$1 markers=$2 status=0
	shift 2
	(cd "$ROOT" && "$PYTHON" -m pytest -m "$markers" --junitxml="$scratch/$name.xml" \
		--basetemp="$scratch/$name" "$@") || status=$?
	record_report "$name" junit "$scratch/$name.xml" "$status"
}

# parallel_pytest_tests NAME MARKER_EXPRESSION WORKERS
parallel_pytest_tests() {
	# The tests of a file share fixtures, so stay together.
	pytest_tests "$1" "$2" -n "$3" --dist loadfile
}

# start_job NAME NICENESS COMMAND... does nothing if that job has been started.
start_job() {
	local name=$1 niceness=$(($(nice) + $2))
	shift 2
	[[ ! -v job_ids[$name] ]] || return 0
	set -m # a process group of its own, so that clean_up reaches all of it
	(renice --priority "$niceness" "$BASHPID" >/dev/null && "$@") \
		</dev/null &>"$scratch/$name.log" &
	set +m
	job_ids[$name]=$!
}

# await_job NAME returns the job's status. The first call also shows its output.
await_job() {
	if [[ ! -v job_statuses[$1] ]]; then
		job_statuses[$1]=0
		wait "${job_ids[$1]}" || job_statuses[$1]=$?
		cat -- "$scratch/$1.log"
	fi
	return "${job_statuses[$1]}"
}

clean_up() {
	local id
	for id in $(jobs -pr); do
		kill -- "-$id" 2>/dev/null || true
	done
	rm -rf -- "$scratch"
}

# sanitized_build NAME SANITIZERS [-DOPTION=VALUE]... TARGET...
sanitized_build() {
	local folder=$BUILD-$1 sanitizers=$2
	shift 2
	# Line numbers are enough for a sanitizer, and full debug information doubles the build time.
	build "$folder" "-Db_sanitize=$sanitizers" -Db_lundef=false \
		-Doptimization=1 -Ddebug=false -Dc_args=-g1 \
		"-Ddpdk_source=$(tool build dpdk-source)" "$@"
}

# shellcheck disable=SC2046 # the names of the programs hold no space
instrumented_build() {
	case $1 in
	asan)
		# One build serves two suites, since the C tests can run with libFuzzer's counters in.
		# The runtime is shared because a test's children inherit the preloaded simulator, and
		# one of them is the program that names the functions in a report.
		CC=clang CPATH=$QUICK_INCLUDE sanitized_build asan address,undefined -Dfuzz=true \
			"-Dc_link_args=-shared-libasan -Wl,-rpath,$(clang -print-runtime-dir)" \
			fuzzers $(tool build test-programs)
		;;
	tsan)
		CPATH=$QUICK_INCLUDE sanitized_build tsan thread $(tool build test-programs threads)
		;;
	asan-gcc)
		# DPDK's own headers, so that its inline functions are checked as the driver calls them.
		CC=gcc sanitized_build asan-gcc address,undefined $(tool build test-programs)
		;;
	esac
}

# checks_of SUITE prints the names of the linters that the suite runs.
checks_of() {
	case $1 in
	lint) "$ROOT/devtools/lint.sh" --list ;;
	quick) "$ROOT/devtools/lint.sh" --list | grep -vx clang-tidy ;;
	esac
}

start_jobs_of() {
	local check
	if [[ -v BUILD_OF[$1] ]]; then
		start_job "${BUILD_OF[$1]}" "$BUILD_NICENESS" instrumented_build "${BUILD_OF[$1]}"
	fi
	for check in $(checks_of "$1"); do
		start_job "$check" "$LINT_NICENESS" "$ROOT/devtools/lint.sh" "$check"
	done
}

# await_build_of SUITE records a failure, and fails, if the suite's build has failed.
await_build_of() {
	if ! await_job "${BUILD_OF[$1]}"; then
		record "$1 build" 0 1
		return 1
	fi
}

# sanitized_tests SUITE NAME [MESON_TEST_OPTION]...
sanitized_tests() {
	local suite=$1 name=$2
	shift 2
	await_build_of "$suite" || return 0
	# Left alone, UBSan and TSan report a fault and carry on.
	UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1 TSAN_OPTIONS=halt_on_error=1 \
		meson_tests "$name" "$BUILD-${BUILD_OF[$suite]}" --no-suite long \
		--timeout-multiplier 4 "$@"
}

fuzz_tests() {
	await_build_of fuzz || return 0
	pytest_tests fuzz fuzz
}

# /build in that root is a build folder of its own.
debian13_tests() {
	local report=/build/${scratch##*/}.xml status=0
	if ! tool debian13 devtools/setup.sh --minimal; then
		record "debian13 build" 0 1
		return
	fi
	tool debian13 python3 -m pytest --junitxml="$report" app/test/sim/on_debian13.py \
		app/test/sim/test_sim_*.py || status=$?
	record_report debian13 junit "$BUILD-debian13/root$report" "$status"
}

# lint_verdicts SUITE
lint_verdicts() {
	local check
	for check in $(checks_of "$1"); do
		if await_job "$check"; then
			record "$check" 1 0
		else
			record "$check" 0 1
		fi
	done
}

run_suite() {
	local e2e="not long and not fuzz and not kernel" light="not root and not slow"
	[[ $EUID == 0 || ${CI-} ]] || e2e+=" and not root"
	case $1 in
	unit) meson_tests unit "$BUILD" --no-suite long ;;
	e2e)
		# The heavy tests run alone, and first, while the background jobs have work.
		pytest_tests e2e-heavy "$e2e and not ($light)"
		parallel_pytest_tests e2e-light "$e2e and $light" "$(nproc)"
		;;
	kernel) pytest_tests kernel kernel ;;
	sanitize) sanitized_tests sanitize sanitize ;;
	threads) sanitized_tests threads threads --suite threads ;;
	fuzz) fuzz_tests ;;
	lint) lint_verdicts lint ;;
	quick)
		# No build needs the other cores here, and the tests often wait.
		meson_tests unit "$BUILD" --no-suite long --num-processes $((2 * $(nproc)))
		parallel_pytest_tests quick "$e2e and $light" $((2 * $(nproc)))
		lint_verdicts quick
		;;
	long)
		meson_tests long "$BUILD" --suite long
		pytest_tests long long
		sanitized_tests long long-sanitize
		;;
	debian13) debian13_tests ;;
	esac
}

help_if_asked "$@"
(($#)) || set -- "${DEFAULT_SUITES[@]}"
for suite; do
	[[ $suite != *' '* && " ${ALL_SUITES[*]} " == *" $suite "* ]] ||
		die "no suite '$suite'; choose from: ${ALL_SUITES[*]}"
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
