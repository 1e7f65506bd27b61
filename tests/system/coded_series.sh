#!/usr/bin/env bash
# Irregular series are coded on each rank. They must still be shared, and a replay rank must get only its own.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    compile tests/programs/irregular_messages.c
    $MPICC -D_GNU_SOURCE -shared -fPIC -o "$shared/received_bytes.so" "$root/tests/programs/received_bytes.c" -ldl
}

# record_job RANKS ROUNDS SEEDS_DIFFER
record_job() {
    rm -rf out job.rondo
    mkdir out
    record job.rondo "$1" "$shared/irregular_messages" "$2" "$3" out
}

bytes_of_calls() {
    rondo info --json "$1" | jq .bytes.calls
}

# The size before zstd, which would hide a repeated series. It also leaves a block as it is if it gains under 1/64, so
# the name of the directory can change the compressed size by that much.
uncompressed_bytes_of_calls() {
    PYTHONPATH=$root/tests/decoder python3 -B -c '
import sys, container
data = sys.stdin.buffer.read()
print(len(container.read_sections(data, len(data))[0]["CALL"][0]))' <"$1"
}

test_the_second_reader_agrees() {
    record_job 2 500 1
    python3 -B "$root/tests/decoder/compare.py" "$build/bin/rondo" job.rondo
}

test_series_that_all_ranks_have_are_stored_once() {
    local two five
    record_job 2 10000 0
    two=$(uncompressed_bytes_of_calls job.rondo)
    record_job 5 10000 0
    five=$(uncompressed_bytes_of_calls job.rondo)
    ((two > 20000 && five < two + 100)) || fail "$two bytes on 2 ranks, and $five on 5"
}

test_a_filtered_trace_is_as_small() {
    record_job 2 10000 1
    rondo filter job.rondo -o copy.rondo
    expect_equal "$(rondo dump job.rondo | sha256sum)" "$(rondo dump copy.rondo | sha256sum)"
    (($(bytes_of_calls copy.rondo) < $(bytes_of_calls job.rondo) * 21 / 20))
}

# Each of the three ranks that do not read the file must get less than this percentage of its size.
expect_shares_below() {
    local most=$(($(stat -c %s job.rondo) * $1 / 100))
    launch 4 env LD_PRELOAD="$shared/received_bytes.so" rondo replay job.rondo --dir counted --no-delay \
        2>counts >/dev/null
    expect_equal 3 "$(awk -v most="$most" '$1 == "received" && $2 > most / 4 && $2 < most' counts | wc -l)"
}

test_a_replay_rank_receives_only_its_share() {
    record_job 4 8000 1
    expect_shares_below 45
    expect_faithful_replay job.rondo 4
}

test_a_replay_rank_receives_only_its_exact_times() {
    RONDO_TIMING=exact record_job 4 3000 0
    expect_shares_below 50
    expect_faithful_replay job.rondo 4
}

run_cases "$@"
