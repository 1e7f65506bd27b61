#!/usr/bin/env bash
# For a regular program, the calls section of the trace must hardly grow with the number of steps or of ranks.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    compile examples/stencil.c
    compile tests/programs/rank_patterns.c
}

# measure RANKS PROGRAM STEPS [PATTERN]: prints the number of calls and their stored size.
measure() {
    rm -rf out job.rondo
    mkdir out
    RONDO_OUTPUT=job.rondo launch "$1" "$shared/$2" "$3" out "${@:4}"
    rondo info --json job.rondo | jq -er 'select(.complete) | "\(.calls) \(.bytes.calls)"'
}

# expect_flat "CALLS BYTES" "CALLS BYTES"
expect_flat() {
    ((${2% *} > 3 * ${1% *})) || fail "the larger run has ${2% *} calls, against ${1% *}"
    ((${2#* } * 100 <= ${1#* } * 115)) || fail "bytes.calls grew from ${1#* } to ${2#* }"
}

flat_over_ranks() {
    local small large
    small=$(measure 16 "$@")
    large=$(measure 64 "$@")
    expect_flat "$small" "$large"
}

flat_over_steps() {
    local small large
    small=$(measure 4 "$1" 100 "${@:2}")
    large=$(measure 4 "$1" 10000 "${@:2}")
    expect_flat "$small" "$large"
}

test_stencil_over_steps() { flat_over_steps stencil; }
test_stencil_over_ranks() { flat_over_ranks stencil 100; }
test_subcommunicators_over_steps() { flat_over_steps rank_patterns subcommunicators; }
test_subcommunicators_over_ranks() { flat_over_ranks rank_patterns 10 subcommunicators; }
test_butterfly_over_steps() { flat_over_steps rank_patterns butterfly; }
test_butterfly_over_ranks() { flat_over_ranks rank_patterns 10 butterfly; }
test_3d_halo_over_ranks() { flat_over_ranks rank_patterns 10 halo; }
test_3d_strides_over_steps() { flat_over_steps rank_patterns strides; }
test_3d_strides_over_ranks() { flat_over_ranks rank_patterns 10 strides; }
test_grouped_names_over_steps() { flat_over_steps rank_patterns names; }
test_grouped_names_over_ranks() { flat_over_ranks rank_patterns 10 names; }

# The simulated ranks' times are random, so each budget for them is used up from a few hundred ranks on.
test_a_slow_rank_keeps_its_seconds_in_a_trace_that_stays_flat() {
    local ranks
    for ranks in 64 1024 4096; do
        "$build/bench/simulate" stencil "$ranks" job.rondo $((ranks * 2 / 3))
    done | jq -s . >figures.json
    expect_json 'length == 3 and all(.error > 0 and .error < 0.1) and .[2].bytes < 1.3 * .[1].bytes' figures.json
}

run_cases "$@"
