#!/usr/bin/env bash
# Tests conditions that could disrupt the tracer: a program that closes every file descriptor or jumps out of a signal
# handler, a full disk, a link in the trace's place. The program must run as usual, and its calls must be kept.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    compile_serial tests/programs/disruptive_calls.c
    compile examples/stencil.c
    compile tests/programs/waits_for_file.c
}

expect_all_reads() {
    expect_equal "$(cat stdout)" "$(rondo stats --json job.rondo | jq .calls.pread.count)"
}

# check_rough WAY: once to its end, and once from its journal.
check_rough() {
    mkdir out
    RONDO_OUTPUT=job.rondo expect_status 0 traced "$shared/disruptive_calls" "$1"
    expect_equal 'job.rondo' "$(cat stderr out/empty && echo job*)"
    expect_all_reads
    rm job.rondo
    DIE=1 RONDO_OUTPUT=job.rondo expect_status 137 traced "$shared/disruptive_calls" "$1"
    rondo recover job.rondo.spool
    expect_all_reads
}

test_closing_every_descriptor() { check_rough close; }
test_replacing_every_descriptor() { check_rough replace; }
test_errno_while_the_journal_grows() { check_rough errno; }
test_io_and_jumps_in_a_signal_handler() { check_rough signals; }

test_a_warning_never_lands_in_the_program_s_file() {
    mkdir out
    RONDO_OUTPUT=/dev/full expect_status 0 traced "$shared/disruptive_calls" replace
    [[ ! -s out/empty ]]
}

test_a_limit_on_file_sizes() {
    mkdir out
    (ulimit -f 100 && RONDO_OUTPUT=job.rondo expect_status 0 traced "$shared/disruptive_calls" errno)
    expect_equal 1 "$(wc -l <stderr)"
}

test_a_full_or_read_only_place_gives_one_warning() {
    local place
    mkdir out
    for place in /dev/full /proc/job.rondo; do
        RONDO_OUTPUT=$place expect_status 0 launch_traced 3 "$shared/stencil" 10 out
        expect_equal 1 "$(wc -l <stderr)"
        expect_equal 3 "$(rondo dump "$(sed -n 's/.*; it is in //p' stderr)" | grep -c MPI_Finalize)"
    done
}

test_traces_and_journals_are_private() {
    umask 0
    mkdir out
    DIE=1 RONDO_OUTPUT=job.rondo traced "$shared/disruptive_calls" close || true
    rondo recover job.rondo.spool -o recovered.rondo
    RONDO_OUTPUT=whole.rondo launch_traced 2 "$shared/stencil" 10 out
    expect_equal '700 600 600 600' "$(stat -c %a job.rondo.spool job.rondo.spool/* ./*.rondo | paste -sd ' ')"
}

test_an_earlier_trace_is_replaced_and_never_written() {
    mkdir out
    echo precious >victim
    ln victim job.rondo
    record job.rondo 2 "$shared/stencil" 10 out
    expect_equal precious "$(cat victim)"
}

test_another_user_s_links_are_not_followed() {
    ((EUID == 0)) || skip 'only root can give a file to another user'
    mkdir out theirs
    echo precious >victim
    ln -s victim job.rondo
    ln -s theirs job.rondo.spool
    chown -h 12345 job.rondo job.rondo.spool theirs
    DIE=1 RONDO_OUTPUT=job.rondo traced "$shared/disruptive_calls" close || true
    await_saver
    rondo recover job.rondo.spool -o recovered.rondo
    record job.rondo 2 "$shared/stencil" 10 out
    expect_equal precious "$(cat victim && ls theirs)"
}

test_the_tracer_s_own_files_are_out_of_sight() {
    mkdir here
    echo 'no such setting' >config
    (cd here && RONDO_CONFIG=../config rondo run -o job.rondo -- sh -c 'echo >a; ls -A; cat ./*' >../stdout 2>../stderr)
    expect_equal a "$(cat stdout)"
    grep -q 'not a setting' stderr
    rondo dump --json here/job.rondo | jq -r '.file // empty' | sort -u >files
    grep -q '/here/a$' files
    expect_equal '' "$(grep 'rondo[^/]*$\|spool\|/config$' files || true)"
}

# check_overlap PLACE LAUNCHER...: a job of three ranks runs from start to end while another waits at that place.
check_overlap() {
    mkdir out
    RONDO_OUTPUT=job.rondo launch_traced 1 "$shared/stencil" 10 out
    RONDO_OUTPUT=job.rondo "${@:2}" "$shared/waits_for_file" "$1" 2>warnings &
    await test -e waiting
    RONDO_OUTPUT=job.rondo launch_traced 3 "$shared/stencil" 10 out || { touch go && false; }
    touch go
    wait $!
    expect_equal 3 "$(rondo info --json job.rondo | jq .ranks)"
}

expect_waiting_job_beside() {
    expect_equal "$shared/waits_for_file" "$(rondo info --json job.*.rondo | jq -r '.command | split(" ")[0]')"
    expect_equal "$PWD/$(echo job.*.rondo)" "$(sed 's/.*another job .* goes to //' warnings)"
}

test_two_jobs_at_once_give_two_traces() {
    check_overlap after-init launch_traced 2
    expect_waiting_job_beside
}

test_a_job_that_is_slow_to_start_mpi_keeps_another_s_trace() {
    check_overlap before-init launch_traced 2
    expect_waiting_job_beside
}

test_a_job_that_is_slow_to_make_a_call_keeps_another_s_trace() {
    check_overlap before-write rondo run --
    expect_waiting_job_beside
}

test_a_job_without_calls_keeps_another_s_trace() {
    check_overlap before-exit rondo run --
    expect_equal job.rondo "$(cat warnings && echo job*)"
}

test_a_rank_s_wrapper_names_the_trace_of_its_own_job() {
    # shellcheck disable=SC2016 # for the inner shell
    check_overlap before-init launch 1 rondo run -- sh -c 'cat /etc/passwd >copy; exec "$@"' sh
    local trace named
    for trace in job.*.rondo; do rondo info --json "$trace" | jq -r '.unseen[].files[]'; done >names
    named=$(grep 'rondo$' names)
    expect_equal "$shared/waits_for_file before-init" "$(rondo info --json "$named" | jq -r .command)"
}

test_a_script_that_ends_before_its_second_job_is_not_partial() {
    mkdir out
    # shellcheck disable=SC2016 # for the inner shell
    timeout 200 rondo run -o job.rondo -- sh -c 'echo >a; "$@"; exec "$@"' sh "$MPIEXEC" -n 2 "$shared/stencil" 10 out
    local trace
    for trace in job*; do rondo info --json "$trace"; done >traces
    expect_json -s 'map(.partial) == [false, false, false]' traces
}

test_overlapping_jobs_of_one_script_that_are_named_by_program() {
    local launcher
    for launcher in '' "$MPIEXEC -n 1"; do
        mkdir slow quick
        touch quick/go
        # shellcheck disable=SC2016 # variables of the script
        timeout 200 rondo run -o %e.rondo -- sh -c '$0 true
            (cd slow && $0 "$1" before-init) &
            until [ -e slow/waiting ]; do sleep 0.02; done
            (cd quick && $0 "$1" after-init)
            touch slow/go
            wait' "${launcher:-env}" "$shared/waits_for_file" </dev/null
        expect_equal "$shared/waits_for_file after-init" "$(rondo info --json waits_for_file.rondo | jq -r .command)"
        expect_equal "$shared/waits_for_file before-init" "$(rondo info --json waits_for_file.*.rondo | jq -r .command)"
        rm -r slow quick ./*.rondo
    done
}

once=(test_traces_and_journals_are_private test_an_earlier_trace_is_replaced_and_never_written
    test_the_tracer_s_own_files_are_out_of_sight test_a_limit_on_file_sizes test_another_user_s_links_are_not_followed)
for_each_way run_cases "$@"
