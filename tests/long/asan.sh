#!/usr/bin/env bash
# Runs the unit tests under AddressSanitizer and UBSan. Also runs the fuzzers under them, on the golden traces and on
# the inputs that once made them fail.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# One case for each program of unit tests.
for source in "$root"/tests/unit/*_test.c; do
    name=$(basename "$source" .c)
    eval "test_$name() { \"\$build/asan/tests/unit/$name\"; }"
done

# run_fuzzer FUZZER FILE...: runs the fuzzer once on each file.
run_fuzzer() (
    export TMPDIR=$PWD
    cd "$root" && timeout 100 "$build/asan/tests/fuzz/$1_fuzz" "${@:2}"
)

test_findings_and_golden_traces() {
    local findings
    run_fuzzer trace "$root"/tests/golden/*.rondo
    run_fuzzer wrappers "$root/wrappers.def"
    for findings in "$root"/tests/fuzz/findings/*/*; do
        run_fuzzer "$(basename "${findings%/*}")" "$findings"
    done
}

run_cases "$@"
