#!/usr/bin/env bash
# Tests MPI arguments that are hard to record: those that MPI ignores and that may hold garbage, those of calls that
# fail, and offsets under file views.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    compile tests/programs/ignored_arguments.c
    compile tests/programs/file_views.c
}

test_ignored_arguments_are_not_inspected() {
    mkdir out
    record job.rondo 3 "$shared/ignored_arguments"
    expect_equal '[[1,1,1],null,null]' \
        "$(jq -sc 'map(select(.call == "MPI_Gatherv") | .args.recvcounts)' job.rondo.jsonl)"
    expect_json -s 'map(select(.call == "MPI_Allgather") | .args.sendbuf) == [range(3) | "MPI_IN_PLACE"]' \
        job.rondo.jsonl
    expect_faithful_replay job.rondo 3
}

test_failures_are_recorded_by_name() {
    mkdir out
    record job.rondo 1 "$shared/ignored_arguments"
    expect_equal 'MPI_ERR_RANK MPI_ERR_TYPE MPI_ERR_NO_SUCH_FILE' \
        "$(jq -sr 'map(.result | strings | select(startswith("MPI_ERR"))) | join(" ")' job.rondo.jsonl)"
}

# check_offsets FILTER: that changes the program's own account.
check_offsets() {
    mkdir out
    record job.rondo 3 "$shared/file_views" out/file | jq -c "$1" | sort >expected
    jq -c 'select(.call | startswith("MPI_File_write")) | [.rank, .call, .offset, .bytes]' job.rondo.jsonl |
        sort >actual
    expect_same expected actual
    expect_faithful_replay job.rondo 3
}

test_offsets_are_where_the_data_lies() {
    use_romio
    check_offsets .
}

# OMPIO gathers the data of an ordered write, so no rank sees where its own goes.
test_offsets_under_ompio() {
    check_offsets 'if .[1] == "MPI_File_write_ordered" then .[2] = null else . end'
}

is_open_mpi || leave_out offsets_under_ompio
for_each_way run_cases "$@"
