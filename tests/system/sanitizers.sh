#!/usr/bin/env bash
# The unit tests and the fuzzers' findings under AddressSanitizer and UBSan, and threads under ThreadSanitizer.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

test_unit_tests() {
    local source
    for source in "$root"/tests/unit/*_test.c; do
        "$build/asan/tests/unit/$(basename "$source" .c)"
    done
}

# give FUZZER FILE...
give() (
    export TMPDIR=$PWD
    cd "$root" && timeout 100 "$build/asan/tests/fuzz/$1_fuzz" "${@:2}"
)

test_findings_and_golden_traces() {
    local findings
    give trace "$root"/tests/golden/*.rondo
    give wrappers "$root/wrappers.def"
    for findings in "$root"/tests/fuzz/findings/*/*; do
        give "$(basename "${findings%/*}")" "$findings"
    done
}

# without_races PROGRAM ARGUMENT...
without_races() {
    $CC -O1 -g -D_GNU_SOURCE -fsanitize=thread -pthread -o app "$root/tests/programs/$1.c" -L"$build/tsan/lib" \
        "-Wl,@$build/tsan/lib/rondo.wrap,-u,rondo_tracer" -lrondo-serial -lrondo-hooks -lzstd
    rm -rf out && mkdir out
    # ThreadSanitizer cannot place its shadow under every kernel's randomisation.
    RONDO_OUTPUT=job.rondo TSAN_OPTIONS=halt_on_error=1 timeout 200 setarch -R ./app "${@:2}"
    expect_all_written job.rondo
}

test_threads() {
    without_races one_log threads
    without_races one_log stream
    without_races pipeline threads shared 3 20
    without_races restless_threads
}

run_cases "$@"
