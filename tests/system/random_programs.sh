#!/usr/bin/env bash
# Traces random MPI programs that log their own calls. The trace, and a trace of its replay, must equal the log. SEEDS
# (5) sets the number of programs, and FIRST_SEED (1) the first seed.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/random_calls_lib.sh
. "$root/tests/random_calls_lib.sh"

setup() {
    compile_random
}

trace_and_replay() {
    local ranks=$((2 + $1 % 4))
    RONDO_OUTPUT=job.rondo launch_traced "$ranks" "$shared/random_calls" "$1" $((1 + $1 % 7))
    logged "$ranks" >expected
    as_logged job.rondo >actual
    expect_same expected actual
    expect_exact_replay job.rondo launch "$ranks" sh -c '"$@" --record again.rondo' sh
    as_logged again.rondo "$PWD/replayed$PWD" >actual
    expect_same expected actual
}

test_a_trace_and_its_replay_equal_the_log() {
    each_seed trace_and_replay "${SEEDS:-5}"
}

for_each_way run_cases "$@"
