#!/usr/bin/env bash
# Formatting and static analysis of every C source and script.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

c_files() {
    find include src python tests examples bench -name "$1" | sort
}

test_clang_format() {
    cd "$root"
    c_files '*.[ch]' | xargs clang-format --dry-run --Werror --ferror-limit=1
}

test_clang_tidy() {
    cd "$root"
    # The analyser's budget for a function decides the time. `make lint` gives it more than fits in a run of all tests.
    local budget="-Xclang -analyzer-config -Xclang max-nodes=${ANALYZER_NODES:-8000}"
    # shellcheck disable=SC2016 # for the inner shell
    c_files '*.c' | FLAGS="$LINT_FLAGS $budget $(pkg-config --cflags hdf5-mpich)" \
        xargs -P 2 -n 12 sh -c 'clang-tidy --quiet "$@" -- $FLAGS' sh 2>&1 | awk '/error:|xargs:/ && !seen[$0]++'
}

test_shellcheck() {
    cd "$root"
    shellcheck -x quickstart .ci/run bench/run bench/replay bench/*.sh bench/parts/*.sh src/cli/*.in tests/run tests/fuzz/run tests/python_env \
        tests/*.sh tests/*/*.sh
}

run_cases "$@"
