#!/usr/bin/env bash
# Tests the repeat path, the tracer's shortcut for a call that repeats an earlier one. The trace must still equal the
# list of calls that the program prints.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    compile tests/programs/repeated_calls.c -pthread -fno-builtin
}

expect_account() {
    jq -c . account >expected
    rondo dump --json "$@" job.rondo | jq -c 'if .call == "MPI_Send" then [.call, .args.tag, .bytes]
        elif .call | test("^(pwrite|pread|fwrite)$") then
            [.call, .file] + if has("errno") then [.errno] else [.offset, .bytes] end
        else empty end' >actual
    expect_same expected actual
}

run_repeats() {
    rm -rf out
    mkdir out
    RONDO_OUTPUT=job.rondo launch_traced 1 "$shared/repeated_calls" "$@" | cat >account
    expect_account
}

test_every_change_is_noticed() {
    run_repeats 1
    expect_exact_replay job.rondo
    RONDO_TIMING=none run_repeats 2
}

test_in_a_second_thread() {
    run_repeats 3 thread
}

# With exact timing, no call takes the repeat path.
test_notes_equal_those_without_the_repeat_path() {
    run_repeats 4
    mv job.rondo short.rondo
    RONDO_TIMING=exact run_repeats 4
    rondo diff short.rondo job.rondo
    rondo dump --json job.rondo | jq -c .notes >expected
    rondo dump --json short.rondo | jq -c .notes >actual
    expect_same expected actual
}

test_a_child_that_is_killed_in_a_burst() {
    mkdir out
    rondo run -o job.rondo -- sh -c "'$shared/repeated_calls' 5 killed; true" 2>/dev/null | cat >account
    expect_account
}

test_a_stream_that_a_child_has_moved() {
    mkdir out
    RONDO_OUTPUT=job.rondo traced "$shared/repeated_calls" 6 forked | cat >account
    expect_account --rank 0
}

once=(test_notes_equal_those_without_the_repeat_path)
for_each_way run_cases "$@"
