#!/usr/bin/env bash
# Checks that analyses which take loops whole and like ranks together give what reading every call gives. SEEDS (12)
# sets the number of random programs, and FIRST_SEED (1) the first seed.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/random_calls_lib.sh
. "$root/tests/random_calls_lib.sh"

setup() {
    compile tests/programs/random_loops.c
    compile examples/stencil.c
    compile tests/programs/shared_file.c
    compile_serial tests/programs/crossing_offsets.c
    compile_serial tests/programs/looping_threads.c -pthread
    $CC -O2 -I"$root/include" -o check_like_calls "$root/tests/programs/check_like_calls.c" \
        "$build/lib/librondo-reader.a" -lzstd -lm
    read -r -a hdf5 <<<"$(parallel_hdf5)"
    compile examples/h5checkpoint.c "${hdf5[@]}"
    compile tests/programs/h5_time_series.c "${hdf5[@]}"
}

# expect_alike SECONDS FILTER FILE FILE: the JSON values are equal after the filter. Whole numbers must be equal. Times
# may differ by the share $tolerance, and timestamps by 1% of the run.
expect_alike() {
    jq -n -c --argjson run "$1" --argjson tolerance "${tolerance:-1e-6}" "[inputs | $2]"' as [$a, $b] | ([$a, $b | paths(scalars)] | unique[]) as $path |
        [$a, $b | getpath($path)] as [$x, $y] |
        (if $path[-1] | tostring | test("TIMESTAMP") then $run / 100 else 1e-9 end) as $slack |
        select(if [$x, $y | type] == ["number", "number"] and [$x, $y | floor] != [$x, $y]
               then ($x - $y | fabs) > $slack + $tolerance * ($x | fabs)
               else $x != $y end) | [$path, $x, $y]' "$3" "$4" >differences
    [[ ! -s differences ]] || fail "$(head -n 10 differences)"
}

# expect_command_alike SECONDS FILTER TRACE COMMAND...
expect_command_alike() {
    rondo "${@:4}" --json "$3" >whole.json
    rondo "${@:4}" --json --each-call "$3" >each.json
    expect_alike "$1" "$2" whole.json each.json
}

# expect_same_results TRACE: also leaves the numbers of times that a pass got calls, whole and each, in $added.
expect_same_results() {
    local run
    run=$(rondo info --json "$1" | jq .seconds)
    "$shared/check_like_calls" "$1" >visited
    rondo counters "$1" | grep -v -e TIMESTAMP -e VARIANCE >whole.txt
    rondo counters --each-call "$1" | grep -v -e TIMESTAMP -e VARIANCE >each.txt
    expect_same each.txt whole.txt
    expect_command_alike "$run" . "$1" counters --total --perf
    expect_command_alike "$run" '{nodes: .nodes | sort_by(.activity), edges: .edges | sort_by(.from, .to)}' "$1" dfg
    "$build/tests/print_profile" "$1" >whole.json
    "$build/tests/print_profile" "$1" --each-call >each.json
    expect_alike "$run" 'del(.added, .progress)' whole.json each.json
    # No I/O time is misplaced by more than one column of the heat map.
    expect_json -s '.[0].progress as $a | .[1].progress as $b |
        all(range(1; 64); $a[.] >= $b[. - 1] - 0.01 and $b[.] >= $a[. - 1] - 0.01)' whole.json each.json
    added=("$(jq .added whole.json)" "$(jq .added each.json)")
    if [[ $(rondo info --json "$1" | jq .timed) != false ]]; then
        expect_command_alike "$run" . "$1" diagnose --view process
    fi
}

# Ranks are alike only if their times are, so the widest jobs record none.
compare_random_loops() {
    local ranks=(1 2 1 12) timing=(histogram histogram histogram none)
    RONDO_TIMING=${timing[$1 % 4]} RONDO_OUTPUT=job.rondo launch_traced "${ranks[$1 % 4]}" "$shared/random_loops" "$1" out
    expect_same_results job.rondo
    whole=$((whole + added[0])) each=$((each + added[1]))
}

test_random_loops() {
    local whole=0 each=0
    each_seed compare_random_loops "${SEEDS:-12}"
    ((3 * whole < each)) || fail "too few calls were taken together: $whole of $each"
}

test_a_new_file_in_each_round() {
    mkdir out
    RONDO_OUTPUT=job.rondo launch_traced 3 "$shared/stencil" 4000 out
    expect_same_results job.rondo
    ((20 * added[0] < added[1])) || fail "too few calls were taken together: ${added[*]}"
}

test_offsets_that_grow_with_the_rank() {
    RONDO_TIMING=none RONDO_OUTPUT=job.rondo launch_traced 10 "$shared/shared_file" data
    expect_same_results job.rondo
    read -r visits calls <visited
    ((100 * visits < calls)) || fail "$visits visits for $calls calls"
    ((200 * added[0] < added[1])) || fail "too few calls were taken together: ${added[*]}"
}

test_an_offset_that_overtakes_another() {
    RONDO_TIMING=none RONDO_OUTPUT=job.rondo traced "$shared/crossing_offsets"
    expect_same_results job.rondo
}

test_threads() {
    local tolerance=0.03
    RONDO_OUTPUT=job.rondo traced "$shared/looping_threads"
    expect_same_results job.rondo
    ((20 * added[0] < added[1])) || fail "too few calls were taken together: ${added[*]}"
}

test_datasets() {
    mkdir out
    RONDO_OUTPUT=job.rondo launch_traced 2 "$shared/h5checkpoint" 30 out
    expect_same_results job.rondo
    RONDO_OUTPUT=series.rondo launch_traced 1 "$shared/h5_time_series"
    expect_same_results series.rondo
}

test_like_ranks_with_a_slow_one() {
    "$build/bench/simulate" stencil 1000 job.rondo 617 >figures.json
    expect_same_results job.rondo
    ((10 * added[0] < added[1])) || fail "too few calls were taken together: ${added[*]}"
    expect_command_alike 1 . job.rondo counters --total --rank 5-900:7 --file restart
}

# Threads that overlap share their time by their estimated starts, so their times are only close.
test_the_golden_traces() {
    local trace tolerance=0.03
    for trace in "$root"/tests/golden/*.rondo; do
        echo "$trace"
        [[ $(rondo counters "$trace" | grep -c -v -e '^#' -e '^$') == 0 ]] || expect_same_results "$trace"
    done
}

run_cases "$@"
