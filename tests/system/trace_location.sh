#!/usr/bin/env bash
# Tests where the trace is written, and that a job still succeeds, with one warning, when the trace cannot be written
# there.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    compile tests/programs/late_to_barrier.c
}

expect_one_warning() {
    local status
    for status in 0 7; do
        RONDO_OUTPUT=$1 expect_status "$status" launch 3 "$shared/late_to_barrier" 2 1 "$status"
        expect_equal 3 "$(grep -cE '^[0-9.]+$' stdout)"
        expect_equal 1 "$(wc -l <stderr)"
        grep -qF "$1" stderr
    done
}

test_a_missing_directory_gives_one_warning() {
    expect_one_warning missing/job.rondo
}

test_a_path_through_a_file_gives_one_warning() {
    touch file
    expect_one_warning file/job.rondo
}

test_a_trace_that_cannot_go_where_it_should_is_kept() {
    mkfifo pipe
    RONDO_OUTPUT=pipe expect_status 0 launch 2 "$shared/late_to_barrier" 2 1 0
    [[ -p pipe ]]
    expect_equal 4 "$(rondo dump "$(sed -n 's/.*; it is in //p' stderr)" | grep -c MPI_Barrier)"
}

test_a_good_run_is_silent_and_keeps_its_status() {
    RONDO_OUTPUT=job.rondo expect_status 7 launch 3 "$shared/late_to_barrier" 2 1 7
    expect_equal '' "$(cat stderr)"
    expect_equal 6 "$(rondo dump job.rondo | grep -c MPI_Barrier)"
}

test_default_names_are_unique() {
    launch 2 "$shared/late_to_barrier" 1 1 0
    launch 2 "$shared/late_to_barrier" 1 1 0
    expect_equal 2 "$(find . -mindepth 1 | wc -l)"
    expect_equal 2 "$(find . -type f -name '*.rondo' | wc -l)"
}

test_the_output_may_be_a_directory() {
    mkdir traces
    RONDO_OUTPUT=traces launch 2 "$shared/late_to_barrier" 1 1 0
    rondo info traces/*.rondo
}

run_cases "$@"
