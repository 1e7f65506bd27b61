#!/usr/bin/env bash
# Compares the times in a trace, and the duration of a replay, with times that the program or this script measured. The
# bounds allow for a busy machine.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    compile tests/programs/late_to_barrier.c
    # shellcheck disable=SC2046 # flags
    compile tests/programs/self_timed_io.c $(parallel_hdf5)
    compile_serial tests/programs/overlapping_thread_io.c -pthread
    $CC -D_GNU_SOURCE -O2 -shared -fPIC -o delayed.so "$root/tests/programs/delayed_storage.c" -ldl
    local start=$EPOCHREALTIME
    record job.rondo 2 ./late_to_barrier 20 100 0 >waited
    jq -n "$EPOCHREALTIME - $start" >wall
}

test_call_seconds_agree_with_the_programs_clock() {
    rondo stats --json "$shared/job.rondo" >stats.json
    expect_json --slurpfile waited "$shared/waited" \
        '.calls.MPI_Barrier.seconds / ($waited | add) | . > 0.85 and . < 1.05' stats.json
}

test_the_replay_takes_the_recorded_time() {
    local start=$EPOCHREALTIME
    launch 2 rondo replay "$shared/job.rondo" --dir replayed --json >result.json
    expect_json --slurpfile wall "$shared/wall" "($EPOCHREALTIME - $start) as \$took |
        .original_seconds >= 1.95 and .original_seconds <= \$wall[0] and
        .replay_seconds >= 1.6 and .replay_seconds <= \$took and .replay_seconds <= 2 * \$wall[0]" result.json
}

test_delays_can_be_scaled_or_dropped() {
    launch 2 rondo replay "$shared/job.rondo" --dir replayed --json --speed 4 >scaled.json
    expect_json '.replay_seconds > 0.4 and .replay_seconds < 0.75 * .original_seconds' scaled.json
    launch 2 rondo replay "$shared/job.rondo" --dir replayed --json --no-delay >dropped.json
    expect_json '.replay_seconds < 0.5 * .original_seconds' dropped.json
}

# run_own_clock RANKS ARGUMENT...: leaves job.rondo, and the program's account in own.jsonl.
run_own_clock() {
    rm -rf out && mkdir out
    PRELOAD=$shared/delayed.so RONDO_OUTPUT=job.rondo launch "$1" "$shared/self_timed_io" "${@:2}" >own.jsonl
}

# expect_own_seconds rank|file: the input has a {name, seconds} for each, which must be within a tenth of the account.
expect_own_seconds() {
    jq -s 'map({key: (.name | tostring | sub(".*/out/"; "out/")), value: .seconds}) | from_entries' >read.json
    # shellcheck disable=SC2016 # variables of jq
    expect_json --slurpfile own own.jsonl --arg by "$1" '. as $read | $own | group_by(.[$by]) |
        length > 1 and all($read[.[0][$by] | tostring] / (map(.seconds) | add) | . > 0.9 and . < 1.1)' read.json
}

# expect_stats TRACE rank|file FUNCTION
expect_stats() {
    rondo stats --json --by "$2" "$1" | jq --arg call "$3" '.groups[] | {name, seconds: .calls[$call].seconds}' |
        expect_own_seconds "$2"
}

test_a_slow_file_has_its_own_seconds_in_each_layer() {
    local job layer order call
    for job in posix:in-turn:pwrite stdio:in-turn:fwrite mpiio:interleaved:MPI_File_write_at hdf5:interleaved:H5Dwrite \
        open:interleaved:open sync:in-turn:fsync; do
        IFS=: read -r layer order call <<<"$job"
        run_own_clock 1 "$layer" "$order" private
        expect_stats job.rondo file "$call"
    done
}

test_every_reader_has_the_seconds_of_ranks_and_shared_files() {
    local by
    run_own_clock 4 posix interleaved shared
    rondo filter --anonymize job.rondo -o anonymous.rondo >/dev/null
    expect_stats anonymous.rondo rank pwrite
    rondo filter --layer posix job.rondo -o filtered.rondo >/dev/null
    for by in rank file; do
        expect_stats job.rondo "$by" pwrite
        expect_stats filtered.rondo "$by" pwrite
        rondo counters --json --per-rank job.rondo | jq --arg by "${by/file/name}" '.records | group_by(.[$by])[] |
            {name: .[0][$by], seconds: (map(.counters.POSIX_F_WRITE_TIME) | add)}' | expect_own_seconds "$by"
        rondo diagnose --json --view "$by" job.rondo |
            jq '.groups[] | {name: (.group | ltrimstr("rank ")), seconds: (.seconds * .ranks)}' | expect_own_seconds "$by"
    done
}

test_a_recovered_trace_has_them_too() {
    mkdir out
    PRELOAD=$shared/delayed.so RONDO_OUTPUT=job.rondo launch 1 "$shared/self_timed_io" posix in-turn private die |
        grep '^{' >own.jsonl || true
    [[ ! -e job.rondo ]]
    rondo recover job.rondo.spool >/dev/null
    expect_stats job.rondo file pwrite
}

# expect_busy_time ARGUMENT...: whatever gives the process's time in I/O is near that in which its threads worked.
expect_busy_time() {
    rm -rf out && mkdir out
    PRELOAD=$shared/delayed.so RONDO_OUTPUT=job.rondo traced "$shared/overlapping_thread_io" "$@" >worked
    rondo counters --json job.rondo >counters.json
    {
        rondo info --json job.rondo | jq '.most_io.seconds, .least_io.seconds'
        rondo diagnose --json job.rondo | jq '.io_seconds'
        jq '.totals.POSIX.POSIX_F_WRITE_TIME, .performance.POSIX.seconds' counters.json
    } | jq -s . >seconds.json
    expect_json "length == 5 and all(. / $(<worked) | . > 0.8 and . < 1.15)" seconds.json
    rondo diagnose --json job.rondo >diagnosis.json
    expect_json '(.findings | length > 0) and ([.findings[].seconds] | max) <= .io_seconds' diagnosis.json
}

test_threads_that_overlap_count_once() {
    for RONDO_TIMING in histogram exact; do
        export RONDO_TIMING
        expect_busy_time together shared
        expect_busy_time together private
        expect_json "[.records[] | select(.name | contains(\"/out/\")).counters.POSIX_F_WRITE_TIME / $(<worked)] |
            length == 8 and all(. > 0.8 and . < 1.15)" counters.json
    done
}

test_threads_in_turn_add_up() {
    expect_busy_time in-turn shared
}

run_cases "$@"
