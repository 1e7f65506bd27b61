#!/usr/bin/env bash
# What a replay waits for: the program's own gaps, the outcome of its polls, and its other threads and processes.
# The checks are of order, or have bounds that a busy machine does not reach. bench/replay measures the accuracy.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    compile bench/workloads/replay_timing.c
    compile tests/programs/uneven_gaps.c
    $CC -O2 -pthread -o joined_threads "$root/tests/programs/joined_threads.c"
    $CC -D_GNU_SOURCE -shared -fPIC -o slow_fsync.so "$root/tests/programs/slow_fsync.c"
    $CC -I"$root/include" -o print_delays "$root/tests/programs/print_delays.c" "$build/lib/librondo-reader.a" -lzstd -lm
    "$MPICC" -shared -fPIC -o counter.so "$root/tests/programs/pmpi_counter.c"
}

test_long_gaps_keep_their_order() {
    local timing rank
    for timing in histogram exact; do
        RONDO_TIMING=$timing RONDO_OUTPUT=job.rondo launch 3 "$shared/uneven_gaps"
        for rank in 0 1 2; do
            "$shared/print_delays" job.rondo "$rank" MPI_Barrier >delays
            expect_json -s --slurpfile gaps "gaps.$rank" \
                'length == 60 and ([., $gaps] | transpose | map(.[0] - .[1] | fabs) | add) < 0.3 * ($gaps | add)' delays
        done
    done
}

# The program does nothing between its calls, and they come in no order, which is the most work for the tracer.
test_the_tracers_time_is_no_delay() {
    compile bench/workloads/irregular_sequences.c
    RONDO_OUTPUT=job.rondo launch 1 "$shared/irregular_sequences" calls random 1000000 . >/dev/null
    rondo info --json job.rondo >info.json
    "$shared/print_delays" job.rondo 0 MPI_Send >delays
    expect_json -s --slurpfile info info.json 'length == 1000000 and add < 0.3 * $info[0].seconds' delays
}

test_computation_before_brief_calls_is_kept_and_is_not_their_time() {
    local name
    compile tests/programs/brief_calls.c
    RONDO_OUTPUT=job.rondo launch 1 "$shared/brief_calls" >own.json
    for name in MPI_Type_{contiguous,size,set_attr,free}; do "$shared/print_delays" job.rondo 0 "$name"; done >delays
    expect_json -s --slurpfile own own.json 'add / $own[0].computing | . > 0.85 and . < 1.15' delays
    rondo stats --json job.rondo >stats.json
    expect_json --slurpfile own own.json '.calls | .MPI_Type_size.count == 15000 and
        .MPI_Type_size.seconds + .MPI_Type_contiguous.seconds < 0.1 * $own[0].computing and
        (.MPI_Type_free.seconds / $own[0].freeing | . > 0.85 and . < 1.15)' stats.json
}

# Each rank sleeps in a round of its own, so no two are alike.
test_turns_do_not_overlap_on_more_than_16_ranks() {
    RONDO_OUTPUT=job.rondo launch 24 "$shared/replay_timing" turns 72
    local rank
    for ((rank = 0; rank < 24; rank++)); do
        "$shared/print_delays" job.rondo "$rank" MPI_Barrier >delays
        expect_json -s "[.[$rank, $rank + 24, $rank + 48]] | add > 0.024" delays
    done
    launch 24 rondo replay job.rondo --dir replayed --json >summary
    expect_json '.replay_seconds > 0.65 and .differed == 0' summary
}

# count_polls MODE FUNCTION: leaves the job's count in $recorded, and in $reissued the replay's by another tool.
count_polls() {
    RONDO_OUTPUT=job.rondo launch 2 "$shared/replay_timing" "$1" 20
    CALL_LOG=$PWD/calls PRELOAD=$shared/counter.so launch 2 rondo replay job.rondo --dir replayed --force --json >summary
    recorded=$(rondo stats --json job.rondo | jq ".calls.$2.count") reissued=$(grep -c "^$2 " calls.0)
    expect_json ".differed == 0 and .polls_spared == $recorded - $reissued and .replay_seconds > 0.36" summary
}

test_a_loop_that_only_polls_waits_for_its_outcome() {
    count_polls probe MPI_Iprobe
    ((reissued >= 20 && reissued <= 20 * 9))
    count_polls test MPI_Test
    ((reissued >= 20 && reissued <= 20 * 9))
}

test_diff_says_when_only_the_number_of_polls_differs() {
    local name
    for name in first second; do
        RONDO_OUTPUT=$name.rondo launch 2 "$shared/replay_timing" probe 5
        rondo stats --json "$name.rondo" | jq .calls.MPI_Iprobe.count >>polls
    done
    rondo diff first.rondo second.rondo | grep 'only in polls that found nothing'
    rondo diff --json first.rondo second.rondo >diff.json
    expect_json --slurpfile polls polls '.equal and .extra_polls[0] - .extra_polls[1] == $polls[0] - $polls[1]' diff.json
    RONDO_OUTPUT=longer.rondo launch 2 "$shared/replay_timing" probe 6
    expect_status 1 rondo diff first.rondo longer.rondo
}

test_polls_between_pieces_of_work_are_all_reissued() {
    count_polls overlap MPI_Iprobe
    expect_equal "$recorded" "$reissued"
}

# replay_and_time_files: leaves in ./changes when the replay last changed each file in ./out.
replay_and_time_files() {
    rm -rf replayed
    rondo replay job.rondo --dir replayed --json >summary
    expect_json '.differed == 0' summary
    find "replayed$PWD/out" -type f -printf '{"name": "%f", "at": %T@}\n' | jq -s 'sort_by(.at)' >changes
}

# Each of COUNT workers made a file, slept for a second and made another.
expect_side_by_side() {
    replay_and_time_files
    expect_json "def at(stem): map(select(.name | startswith(stem)).at);
        (at(\"begin\") | length == $1) and (at(\"begin\") | max) < (at(\"end\") | min) and
        (at(\"end\") | max) <= at(\"done\")[0] and at(\"done\")[0] - .[0].at > 0.9" changes
}

test_threads_run_side_by_side() {
    mkdir out
    rondo run -o job.rondo -- "$shared/joined_threads" sleep 12 out
    expect_side_by_side 12
}

# One after another, they would take 12 seconds.
test_threads_that_compute_before_their_first_call_run_side_by_side() {
    mkdir out
    rondo run -o job.rondo -- "$shared/joined_threads" late 12 out
    replay_and_time_files
    expect_json '.replay_seconds > 0.9 and .replay_seconds < 4' summary
}

test_background_jobs_run_side_by_side() {
    mkdir out
    # shellcheck disable=SC2016
    rondo run -o job.rondo -- sh -c 'for n in 1 2 3 4 5 6; do
        (cp "$0" out/begin$n; sleep 1.$n; cp "$0" out/end$n) & done; wait; cp "$0" out/done' "$shared/joined_threads"
    expect_side_by_side 6
}

# The job's three syncs take a second each, and the replay's do not.
expect_shorter_on_faster_storage() {
    rm -rf out && mkdir out
    LD_PRELOAD=$shared/slow_fsync.so rondo run -o job.rondo -- "$@"
    replay_and_time_files
    expect_json '.original_seconds > 3 and .replay_seconds < 0.5 * .original_seconds' summary
}

test_waiting_for_others_is_no_delay() {
    local write='dd if=/dev/zero bs=4k count=1 conv=fsync status=none'
    expect_shorter_on_faster_storage "$shared/joined_threads" sync 3 out
    expect_shorter_on_faster_storage sh -c "for n in 1 2 3; do $write of=out/\$n; echo \$n >>out/log; done"
    expect_shorter_on_faster_storage sh -c "for n in 1 2 3; do $write of=out/\$n; echo \$n; done | cat >out/log"
}

run_cases "$@"
