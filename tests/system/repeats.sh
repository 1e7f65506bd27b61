#!/usr/bin/env bash
# Calls that repeat take a short way through the tracer. The trace must still equal the program's own account.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    compile tests/programs/repeats.c -pthread -fno-builtin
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
    RONDO_OUTPUT=job.rondo launch_traced 1 "$shared/repeats" "$@" | cat >account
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

# Exact timing never takes the short way.
test_notes_are_those_of_the_long_way() {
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
    rondo run -o job.rondo -- sh -c "'$shared/repeats' 5 killed; true" 2>/dev/null | cat >account
    expect_account
}

test_a_stream_that_a_child_has_moved() {
    mkdir out
    RONDO_OUTPUT=job.rondo traced "$shared/repeats" 6 forked | cat >account
    expect_account --rank 0
}

once=(test_notes_are_those_of_the_long_way)
for_each_way run_cases "$@"
