#!/usr/bin/env bash
# Traces programs that use MPI sessions. The trace must have the calls that the program printed, and must replay.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    ! mpi_has MPI_Session_init || compile tests/programs/sessions.c
}

# expect_traced WAY [STATUS]
expect_traced() {
    mkdir out
    RONDO_OUTPUT=job.rondo expect_status "${2:-0}" launch_traced 4 "$shared/sessions" "$1"
    expect_equal job.rondo "$(echo job*)"
    rondo info --json job.rondo >info.json
    expect_json '.complete and .ranks == 4' info.json
    grep '^[0-3] MPI_' stdout | sort -s -k 1,1 >expected
    rondo dump --json job.rondo | jq -r 'select(.layer == "mpi") | "\(.rank) \(.call)"' >actual
    expect_same expected actual
    expect_all_written job.rondo
}

expect_replayed() {
    expect_traced "$1"
    expect_exact_replay job.rondo launch 4
}

test_one_session() { expect_replayed once; }
test_one_session_after_another() { expect_replayed again; }
test_no_communicator_of_all_ranks() { expect_replayed pairs; }
test_a_session_before_mpi_init() { expect_replayed world; }
test_a_session_before_mpi_init_on_one_rank() { expect_replayed uneven; }
test_an_exit_handler_closes_the_session() { expect_traced atexit; }
test_a_child_exits() { expect_traced fork; }
test_an_end_without_exit_handlers() { expect_traced _exit; }
test_an_end_by_exec() { expect_traced exec; }
test_a_failure_of_all_ranks() { expect_traced failure 3; }

# The other ranks would wait for ever, so the tracer must let the launcher see the failure.
test_a_failure_of_one_rank_ends_the_job() {
    local status=0
    mkdir out
    RONDO_OUTPUT=job.rondo launch_traced 4 "$shared/sessions" stuck || status=$?
    ((status != 0 && status != 124))
    await_saver
    rondo recover job.rondo.spool
    expect_all_written job.rondo
}

mpi_has MPI_Session_init || mapfile -t cases < <(compgen -A function test_)
leave_out "${cases[@]}"
# MPICH itself fails on these programs.
if [[ $MPI == mpich-4.0* ]]; then
    leave_out no_communicator_of_all_ranks
elif ! is_open_mpi; then
    leave_out a_session_before_mpi_init_on_one_rank an_exit_handler_closes_the_session an_end_without_exit_handlers \
        an_end_by_exec
fi

test_sessions_are_recorded_if_mpi_has_them() {
    rondo functions --json >list
    expect_json "any(.name == \"MPI_Session_init\") == $(mpi_has MPI_Session_init && echo true || echo false)" list
}

once=(test_one_session_after_another test_a_session_before_mpi_init test_a_session_before_mpi_init_on_one_rank
    test_a_failure_of_all_ranks test_a_failure_of_one_rank_ends_the_job test_sessions_are_recorded_if_mpi_has_them)
for_each_way run_cases "$@"
