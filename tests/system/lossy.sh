#!/usr/bin/env bash
# Tests RONDO_LOSSY, by comparing a rounded trace with a lossless trace of the same job.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    compile examples/converge.c
    compile examples/stencil.c
    compile bench/workloads/percall.c
    compile tests/programs/uneven_loops.c
}

# record_both PERCENT RANKS PROGRAM ARGUMENT...: makes whole.rondo and lossy.rondo, each with its info.
record_both() {
    local name percent=0
    for name in whole lossy; do
        rm -rf out
        mkdir out
        RONDO_LOSSY=$percent RONDO_OUTPUT=$name.rondo launch "$2" "$shared/$3" "${@:4}" >/dev/null
        rondo info --json $name.rondo >$name.json
        percent=$1
    done
}

# expect_within PERCENT FILE FILE: of numbers, some of which must differ.
expect_within() {
    paste "$2" "$3" | awk -v share="$1" 'NF != 2 || 100 * ($1 > $2 ? $1 - $2 : $2 - $1) > share * $1 { print; exit 1 }'
    ! cmp -s "$2" "$3" || fail "nothing was rounded"
}

# trips TRACE RANK: the solver's iterations in each step of converge.
trips() {
    rondo dump --rank "$2" "$1" 2>/dev/null |
        awk '/MPI_Sendrecv/ { n++ } /MPI_Bcast|MPI_Finalize/ && n { print n; n = 0 }'
}

test_trip_counts_stay_within_the_tolerance() {
    record_both 25% 3 converge 1000 out
    expect_json -s '.[0].lossy_percent == 0 and .[1].lossy_percent == 25 and (.[1].ranks_disagree | not) and
        .[1].bytes.calls < .[0].bytes.calls - 200' whole.json lossy.json
    trips whole.rondo 0 >whole
    trips lossy.rondo 0 >lossy
    expect_within 25 whole lossy
    trips lossy.rondo 2 >other
    expect_same lossy other
    expect_equal "$(jq .calls lossy.json)" "$(rondo dump lossy.rondo 2>warning | wc -l)"
    grep -q 'rounded by up to 25%' warning
    expect_faithful_replay lossy.rondo 3
}

test_sizes_are_rounded_and_offsets_are_not() {
    local name
    record_both 12.5 1 percall random 20000 out/file
    expect_json -s '.[1].lossy_percent == 12.5 and .[1].bytes.calls < .[0].bytes.calls' whole.json lossy.json
    for name in whole lossy; do
        rondo dump --json $name.rondo 2>/dev/null | jq -r 'select(.call == "pwrite") | "\(.offset) \(.bytes)"' >$name
        cut -d ' ' -f 1 $name >$name.offsets
        cut -d ' ' -f 2 $name >$name.sizes
    done
    expect_within 12.5 whole.sizes lossy.sizes
    expect_same whole.offsets lossy.offsets
}

test_a_regular_job_loses_nothing() {
    record_both 50 4 stencil 130 out
    rondo diff whole.rondo lossy.rondo
}

test_a_loop_whose_values_move_on_is_kept() {
    record_both 50 2 uneven_loops tags
    rondo diff whole.rondo lossy.rondo
}

test_half_an_exchange_is_kept() {
    record_both 25 2 uneven_loops halves
    rondo diff whole.rondo lossy.rondo
}

test_exact_times_keep_every_call() {
    RONDO_TIMING=exact record_both 50 2 converge 600 out
    rondo diff whole.rondo lossy.rondo
}

test_replay_refuses_ranks_that_disagree() {
    record_both 25 3 uneven_loops pair
    expect_json .ranks_disagree lossy.json
    expect_status 2 launch 3 rondo replay lossy.rondo --dir replayed
    grep -q RONDO_LOSSY stderr
    expect_status 2 launch 3 rondo replay lossy.rondo --dir replayed --layer posix
}

run_cases "$@"
