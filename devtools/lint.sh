#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause

# Usage: devtools/lint.sh [CHECK]... [PATH]...
# Runs the named checks (default: all) on the named files and folders (default: all code).
# Checks: clang-format clang-tidy flake8 mypy shellcheck
#   --list   print the names of the checks

# shellcheck source=devtools/common.sh
. "$(dirname -- "$(readlink -f -- "$0")")/common.sh"

ALL_CHECKS=(clang-format clang-tidy flake8 mypy shellcheck)

# code FIND_TEST... lists the chosen files that pass the test.
code() {
	find "${paths[@]}" -type f \( "$@" \) -print0 | sort -z
}

check_clang_format() {
	code -name '*.[ch]' | xargs -0r clang-format --dry-run --Werror
}

# Headers are checked through the files that include them. The analyzer takes a sixth less time
# with its heap on huge pages.
tidy_as_built_in() {
	CPATH=$QUICK_INCLUDE GLIBC_TUNABLES=glibc.malloc.hugetlb=1 \
		xargs -0r -n1 -P"$(nproc)" clang-tidy --quiet -p "$1" \
		--extra-arg=-Wno-unknown-warning-option 2>&1 |
		sed '/^[0-9]* warnings\? generated\.$/d'
}

# The NEON bursts compile only in the cross build.
check_clang_tidy() {
	local neon='*_neon.c' cross status=0
	code -name '*.c' -not -name "$neon" | tidy_as_built_in "$BUILD" || status=1
	if [[ $(code -name "$neon" | wc -c) != 0 ]]; then
		cross=$(tool arm) && code -name "$neon" | tidy_as_built_in "$cross" || status=1
	fi
	return "$status"
}

check_flake8() {
	code -name '*.py' | xargs -0r "$PYTHON" -m flake8
}

check_mypy() {
	code -name '*.py' -not -path './app/test/*' |
		xargs -0r "$PYTHON" -m mypy --no-error-summary --cache-dir=/dev/null
}

check_shellcheck() {
	code -name '*.sh' -o -path './.ci/run' | xargs -0r shellcheck --external-sources
}

help_if_asked "$@"
checks=()
paths=()
for argument; do
	if [[ $argument == --list ]]; then
		printf '%s\n' "${ALL_CHECKS[@]}"
		exit
	elif [[ " ${ALL_CHECKS[*]} " == *" $argument "* ]]; then
		checks+=("$argument")
	elif [[ -e $argument ]]; then
		paths+=("./$(realpath --relative-to="$ROOT" -- "$argument")")
	else
		die "'$argument' is neither a file nor a check (${ALL_CHECKS[*]})"
	fi
done
((${#checks[@]})) || checks=("${ALL_CHECKS[@]}")

# clang-tidy needs the compiler's command lines.
if [[ ! -f $BUILD/compile_commands.json ]] || ! command -v clang-tidy >/dev/null; then
	"$ROOT/devtools/setup.sh"
fi

cd "$ROOT"
if ((${#paths[@]} == 0)); then
	for folder in .ci app buildtools devtools drivers examples; do
		[[ ! -d $folder ]] || paths+=("./$folder")
	done
fi

failed=()
for check in "${checks[@]}"; do
	case $check in
	clang-format) check_clang_format ;;
	clang-tidy) check_clang_tidy ;;
	flake8) check_flake8 ;;
	mypy) check_mypy ;;
	shellcheck) check_shellcheck ;;
	esac || failed+=("$check")
done
((${#failed[@]} == 0)) || die "faults found by ${failed[*]}"
