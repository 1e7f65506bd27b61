#!/usr/bin/env bash
# Checks the formatting of every C file with clang-format, and analyses it with clang-tidy.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

c_files() {
    find include src python tests examples bench -name build -prune -o -name "$1" -print | sort
}

test_clang_format() {
    cd "$root"
    c_files '*.[ch]' | xargs clang-format --dry-run --Werror --ferror-limit=1
}

test_clang_tidy() {
    cd "$root"
    # The analyser explores up to this many states in each function, which decides the run time. Its own default is 225000.
    local budget="-Xclang -analyzer-config -Xclang max-nodes=${ANALYZER_NODES:-50000}"
    c_files '*.c' | FLAGS="$LINT_FLAGS $budget $(pkg-config --cflags hdf5-mpich)" \
        xargs -P "$(nproc)" -n 6 sh -c 'clang-tidy --quiet "$@" -- $FLAGS' sh 2>&1 | awk '/error:|xargs:/ && !seen[$0]++'
}

run_cases "$@"
