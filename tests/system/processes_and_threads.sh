#!/usr/bin/env bash
# Tests child processes, threads, and calls at the start and the end of a process. Each call must be in the trace once,
# and the replay must keep the order between processes and threads.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    compile_serial tests/programs/process_tree.c
    compile_serial tests/programs/ordered_workers.c -pthread
    compile_serial tests/programs/shared_log_writers.c -pthread
    compile_serial bench/workloads/many_workers.c -pthread
    compile tests/programs/mpi_threads.c -pthread
    compile tests/programs/calls_around_mpi.c -pthread
}

test_a_tree_gives_one_trace() {
    mkdir out
    record_serial job.rondo "$shared/process_tree"
    expect_equal job.rondo "$(echo ./*.rondo ./*.spool | grep -o 'job[^ ]*' | xargs)"
    expect_all_written job.rondo
    rondo info --json job.rondo >info.json
    # One child is killed.
    expect_json '.partial and .lost_calls == 0 and (.stops | map(.count) | add) == 1' info.json
    expect_json -s 'map(select(.call == "write").rank) | unique | length == 13' job.rondo.jsonl
    # A program that takes another's place is the same process.
    expect_json -s 'map(select(.call == "write") | {key: (.file | sub(".*/"; "")), value: .rank}) | from_entries |
        .first == 0 and .last == 0 and .before_exec == .after_exec and .parent != .grandchild' job.rondo.jsonl
    expect_exact_replay job.rondo
    expect_exact_replay job.rondo launch 2
}

test_a_thousand_live_threads() {
    mkdir out
    RONDO_OUTPUT=job.rondo traced "$shared/many_workers" threads 1000 out
    expect_all_written job.rondo
    expect_exact_replay job.rondo
}

test_the_spool_of_many_short_processes_is_small_and_recovers() {
    mkdir out
    RONDO_OUTPUT=job.rondo expect_status 137 traced "$shared/many_workers" processes 1000 out die
    await_saver
    (($(du -sk job.rondo.spool | cut -f 1) < 1000 * 16)) || fail "the spool takes $(du -sh job.rondo.spool)"
    rondo recover job.rondo.spool -o job.rondo
    expect_all_written job.rondo
    expect_exact_replay job.rondo
}

check_pipeline() {
    rm -rf out job.rondo
    mkdir out
    record_serial job.rondo "$shared/ordered_workers" "$@"
    expect_json -s "map([.rank, .thread]) | unique | length == $3 + 1" job.rondo.jsonl
    expect_exact_replay job.rondo
}

test_threads_replay_in_order() {
    check_pipeline threads files 4 50
    check_pipeline threads shared 3 300
}

test_processes_replay_in_order() {
    check_pipeline processes files 4 50
    check_pipeline processes shared 3 300
}

test_the_order_holds_over_more_files_than_its_table() {
    check_pipeline threads files 2 2500
}

test_a_consumer_that_polls() {
    mkdir out
    record_serial job.rondo "$shared/ordered_workers" processes polled 3 20
    rondo replay job.rondo --dir replayed --no-delay
    expect_equal "$(file_sizes out)" "$(file_sizes "replayed$PWD/out")"
}

test_the_replay_has_the_threads_and_processes() {
    local kind
    mkdir out
    for kind in threads processes; do
        record_serial "$kind.rondo" "$shared/ordered_workers" "$kind" shared 3 5
        strace -f -qq -e trace=pwrite64 -o log rondo replay "$kind.rondo" --dir "$kind"
        expect_equal 4 "$(grep pwrite64 log | cut -d ' ' -f 1 | sort -u | wc -l)"
    done
}

test_workers_that_share_a_position() {
    local kind
    for kind in threads processes stream; do
        rm -rf out job.rondo
        mkdir out
        record_serial job.rondo "$shared/shared_log_writers" "$kind"
        expect_json -s 'map(select(.bytes == 10).offset) | sort == [range(6000) * 10]' job.rondo.jsonl
        expect_exact_replay job.rondo
    done
}

expect_one_whole_trace() {
    expect_all_written job.rondo
    expect_equal job.rondo "$(echo job*rondo job*.spool | grep -o 'job[.0-9]*rondo\S*')"
    rondo info --json job.rondo >info.json
    expect_json '.lost_calls == 0 and (.partial | not)' info.json
}

test_a_daemon_s_calls_and_those_before() {
    printf '%s\n' '#include <stdio.h>' '#include <unistd.h>' 'int main(void) { FILE *f = fopen("out/a", "w");' \
        'fputs("a", f); fclose(f); return daemon(1, 1) || fputs("bb", fopen("out/b", "w")) < 0; }' >app.c
    compiler cc -o app app.c
    mkdir out
    RONDO_OUTPUT=job.rondo traced ./app | cat
    expect_one_whole_trace
}

test_mpi_from_several_threads() {
    mkdir out
    record job.rondo 2 "$shared/mpi_threads"
    expect_all_written job.rondo
    expect_json -s 'map(select(.call == "MPI_Ssend")) | group_by([.rank, .thread]) |
        map([length, (map(.bytes) | unique | length)]) == [range(6) | [200, 1]]' job.rondo.jsonl
    expect_exact_replay job.rondo launch 2
}

test_calls_around_mpi_and_a_rank_s_children() {
    mkdir out
    record job.rondo 2 "$shared/calls_around_mpi"
    expect_one_whole_trace
    # The shell of system() is traced only by preloading.
    expect_equal "$([[ $way == preloaded ]] || echo /bin/sh)" "$(jq -r '.unseen[].files[]' info.json)"
    expect_json -s 'map(select(.rank == 1 and .thread == 0 and .layer == "mpi") | .call)[-2:] ==
        ["MPI_Barrier", "MPI_Finalize"]' job.rondo.jsonl
    launch 2 rondo replay job.rondo --dir replayed --no-delay
    expect_equal "$(file_sizes out)" "$(file_sizes "replayed$PWD/out")"
}

test_a_child_that_outlives_the_root_joins_the_trace() {
    cat >app.c <<'END'
#include <stdio.h>
#include <unistd.h>
int main(void)
{
    int started[2], ended[2];
    char byte;
    if (pipe(started) || pipe(ended))
        return 1;
    if (fork() > 0)
        return close(started[1]) | fputs("root", fopen("out/root", "w")) < 0 | read(started[0], &byte, 1);
    FILE *file = fopen("out/child", "w");
    close(ended[1]);
    close(started[1]);
    return read(ended[0], &byte, 1) | fputs("late child", file) < 0;
}
END
    compiler cc -o app app.c
    mkdir out
    RONDO_OUTPUT=job.rondo traced ./app | cat
    expect_one_whole_trace
}

test_outlivers_that_were_killed_join_with_the_last() {
    mkdir out
    mkfifo go
    # shellcheck disable=SC2016 # for the inner shell
    rondo run -o job.rondo -- bash -c '(for i in 1 2; do (echo $i >out/$i; echo $BASHPID >>pids; exec 3<>go; read -r -u 3) & done
        until [[ -e root_ended ]]; do read -r -t 0.01 <>go; done; kill -KILL $(<pids); wait; echo last >out/last) &
        until [[ -s out/1 && -s out/2 ]]; do :; done' 2>/dev/null
    await awk 'END { exit NR < 2 }' pids
    touch root_ended
    await test -s out/last
    await_saver
    expect_all_written job.rondo
}

for_each_way run_cases "$@"
