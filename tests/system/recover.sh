#!/usr/bin/env bash
# Tests `rondo recover` on jobs that crash, are killed or hang. The calls must be recovered, and the job's exit status
# must be the same as without the tracer.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    compile tests/programs/crashing_job.c
    $MPICC -o plain "$root/tests/programs/crashing_job.c"
}

# die WAY [RANKS]
die() {
    mkdir -p out
    RONDO_OUTPUT=job.rondo launch_traced "${2:-3}" "$shared/crashing_job" "$1" >/dev/null 2>&1 || true
}

# await_stops CONDITION: on the lines "RANKS CALL BENEATH" of a running job.
await_stops() {
    local tries
    for ((tries = 0; tries < 600; tries++)); do
        rondo recover job.rondo.spool -o job.rondo --json >info.json 2>/dev/null &&
            [[ $(jq -c '.stops | map([.ranks, .call, .beneath // empty])' info.json) == "$1" ]] && return
        sleep 0.1
    done
    fail "never $1: $(cat info.json)"
}

# Prints how a rank ended. A launcher's own status depends on which rank it hears of first.
wait_status() {
    mkdir -p out
    python3 -c 'import subprocess, sys; print(subprocess.run(sys.argv[1:], stderr=subprocess.DEVNULL).returncode)' "$@"
}

test_every_death_leaves_the_calls_and_the_status() {
    local way_to_die
    for way_to_die in segv term handled kill abort exit; do
        echo "$way_to_die"
        expect_equal "$(wait_status "$shared/plain" "$way_to_die")" \
            "$(wait_status env "LD_PRELOAD=$way_preload" RONDO_OUTPUT=alone.rondo "$shared/crashing_job" "$way_to_die")"
        die "$way_to_die"
        rondo recover job.rondo.spool -o job.rondo --json >info.json
        expect_json '.partial and .ranks == 3 and .lost_calls == 0' info.json
        expect_all_written job.rondo
        rm -r out ./*.rondo*
    done
}

test_every_reader_takes_a_partial_trace() {
    die abort
    rondo recover job.rondo.spool | grep -q "rank 2: in MPI_Abort.*, from crashing_job.c:$(line_of 'MPI_Abort(' tests/programs/crashing_job.c) "
    rondo info job.rondo | grep -q 'partial'
    expect_equal 3000 "$(rondo stats --json job.rondo | jq .calls.write.bytes)"
    expect_equal 3 "$(rondo dump --loops job.rondo | grep -c 'for i < 100\|MPI_Barrier\|MPI_Init')"
    rondo diff job.rondo job.rondo
    expect_exact_replay job.rondo launch 3
    launch 3 rondo replay job.rondo --dir io --io-only
    launch 3 rondo replay job.rondo --dir posix --layer posix
    expect_equal "$(file_sizes replayed) $(file_sizes replayed)" "$(file_sizes io) $(file_sizes posix)"
}

test_readers_of_the_missing_trace_point_to_recover() {
    local reader
    die kill
    for reader in info dump stats 'diff job.rondo' 'replay --dir replayed'; do
        # shellcheck disable=SC2086 # a reader is several words
        expect_status 2 rondo $reader job.rondo
        grep -q 'rondo recover job.rondo.spool -o job.rondo' stderr
    done
}

test_a_hang_is_shown_and_the_job_goes_on() {
    mkfifo release
    die hang &
    await_stops '[["2","open"],["0-1","MPI_Allreduce"]]'
    expect_equal crashing_job.c "$(addr2line -se "$shared/crashing_job" "$(printf %x "$(jq '.stops[1].offset' info.json)")" | cut -d: -f1)"
    echo >release
    wait
    expect_equal 'job.rondo' "$(echo job*)"
    rondo info --json job.rondo >info.json
    expect_json '.complete and .stops == []' info.json
}

# A running call is in the trace only if one beneath it has returned, and OMPIO opens the file first.
test_a_hang_beneath_another_call() {
    use_romio
    mkfifo release
    die open 2 &
    await_stops '[["0","MPI_Allreduce"],["1","MPI_File_open","open"]]'
    rondo dump --json job.rondo >calls
    echo >release
    wait
    expect_json -s 'map(select(.unfinished) | [.rank, .call, .result]) == [[1, "MPI_File_open", null]]' calls
}

test_calls_after_the_trace_was_written() {
    die late 1
    rondo info --json job.rondo >info.json
    expect_json .partial info.json
    rondo recover job.rondo.spool
    expect_all_written job.rondo
}

# Each rank of the recovery sees another directory under the same name.
test_spools_on_each_node() {
    mkdir node{0,1}
    RONDO_SPOOL=$PWD/node0/local die kill 4
    drop_last_copy
    cp -r node0/local node1
    rm node0/local/*/*.[13].0.0 node1/local/*/*.[02].0.0
    # shellcheck disable=SC2016 # for the inner shell
    launch 2 sh -c 'cd "node${PMI_RANK-$PMIX_RANK}" && exec rondo recover local -o ../job.rondo'
    expect_all_written job.rondo
    rondo recover node*/local -o copied.rondo
    rondo diff job.rondo copied.rondo
}

test_a_lost_node_and_a_damaged_journal_are_named() {
    RONDO_SPOOL=local die kill 4
    drop_last_copy
    rm local/*/*.1.0.0
    truncate -s 1000 local/*/*.2.0.0
    expect_status 0 rondo recover local -o job.rondo --json
    grep -q '2.0.0: it is truncated' stderr
    expect_json '.ranks == 4 and (.stops | map(select(.missing).ranks)) == ["1-2"]' stdout
    launch 4 rondo replay job.rondo --dir replayed --json >summary
    expect_json '.differed == 0 and .not_reached > 0' summary
}

test_two_jobs_in_one_spool() {
    die kill 2
    die term 3
    expect_status 0 rondo recover job.rondo.spool --json
    expect_json '.ranks == 3' stdout
    expect_status 2 rondo recover job.rondo.spool --job "$(grep -o -m 1 '[0-9a-f]\{16\}' stderr | tee earlier)"
    expect_equal 2 "$(rondo recover job.rondo.spool --job "$(cat earlier)" -o earlier.rondo --json | jq .ranks)"
}

test_a_later_job_s_trace_is_not_replaced() {
    die kill 2
    rondo run -o job.rondo -- touch later
    cp job.rondo later.rondo
    expect_status 2 rondo recover job.rondo.spool -o job.rondo
    grep -q 'later job' stderr
    cmp job.rondo later.rondo
}

test_bad_requests_lose_nothing() {
    die kill 2
    mkdir empty
    echo precious >job.rondo
    expect_status 2 rondo recover job.rondo.spool
    expect_equal precious "$(cat job.rondo)"
    expect_status 2 rondo recover empty -o t
    expect_status 2 rondo recover missing -o t
    expect_status 2 rondo recover job.rondo.spool -o missing/t
    expect_status 2 rondo recover job.rondo.spool -o t --job 1
    rondo recover job.rondo.spool -o t
}

test_threads_of_a_killed_job() {
    mkdir out
    sed 's/ROUNDS = 200/ROUNDS = 2000000/' "$root/tests/programs/mpi_threads.c" >endless.c
    compiler mpicc -pthread -I "$root/tests/programs" -o endless endless.c
    # shellcheck disable=SC2016 # for the inner shell
    launch 2 sh -c 'echo $$ >"pid.${PMI_RANK-$PMIX_RANK}"; exec "$@"' sh env "LD_PRELOAD=$way_preload:$build/yield.so" \
        RONDO_OUTPUT=job.rondo ./endless >/dev/null 2>&1 &
    until [[ -s out/0.2 && -s out/1.2 ]]; do kill -0 $! && sleep 0.05; done
    kill -KILL "$(cat pid.0)"
    wait || true
    rondo recover job.rondo.spool
    launch 2 rondo replay job.rondo --dir replayed --no-delay --json >summary
    expect_json '.differed == 0 and .calls > 10000' summary
}

test_a_replay_ends_while_a_communicator_is_being_made() {
    die idup
    rondo recover job.rondo.spool
    expect_json '.calls.MPI_Comm_idup.count == 3' <(rondo stats --json job.rondo)
    launch 3 rondo replay job.rondo --dir replayed --no-delay --json >summary
    expect_json '.calls > 300 and .left_out == 0' summary
}

once=(test_a_lost_node_and_a_damaged_journal_are_named test_two_jobs_in_one_spool test_bad_requests_lose_nothing
    test_threads_of_a_killed_job test_spools_on_each_node test_every_reader_takes_a_partial_trace
    test_a_replay_ends_while_a_communicator_is_being_made)
for_each_way run_cases "$@"
