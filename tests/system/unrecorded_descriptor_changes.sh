#!/usr/bin/env bash
# File names and offsets in the trace must stay right when unrecorded calls close, copy or move a file descriptor. Calls
# from a signal handler must be recorded or counted as lost.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    compile tests/programs/unrecorded_descriptor_changes.c -pthread
    record job.rondo 1 ./unrecorded_descriptor_changes
}

test_writes_are_where_the_kernel_put_them() {
    jq -r 'select(.call == "write" and .bytes == 5) | "\(.file | split("/") | last) \(.offset) \(.bytes)"' \
        "$shared/job.rondo.jsonl" >actual
    expect_same "$shared/account" actual
}

test_a_signal_handler_s_calls_are_recorded_or_counted() {
    local recorded lost
    recorded=$(jq -s 'map(select(.call == "write" and .bytes == 1)) | length' "$shared/job.rondo.jsonl")
    lost=$(rondo info --json "$shared/job.rondo" | jq .lost_calls)
    expect_equal "$(stat -c %s "$shared/alarms")" $((recorded + lost))
}

test_threads_have_their_own_streams() {
    expect_json -s 'map(select(.call == "pwrite")) | length == 6000 and all(.thread > 0) and
        (group_by(.thread) | all(map(.offset) == [range(length) % 2000]))' "$shared/job.rondo.jsonl"
}

for_each_way run_cases "$@"
