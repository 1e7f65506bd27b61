#!/usr/bin/env bash
# Tests the spool, the directory on each node that holds a running job's journals, and the saver process that copies it.
# The job must never see the spool's files, and its calls must survive the loss of the node.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

way=preloaded way_preload=$build/lib/librondo-preload.so

setup() {
    compile tests/programs/crashing_job.c
    compile tests/programs/calls_around_mpi.c -pthread
    compile examples/stencil.c
}

# start_hanging_job: all three ranks have written, and wait. Their pids are in pid.*.
start_hanging_job() {
    mkdir -p out
    mkfifo release
    # shellcheck disable=SC2016 # for the inner shell
    launch 3 sh -c 'echo $$ >"pid.${PMI_RANK-$PMIX_RANK}"; exec "$@"' sh env "LD_PRELOAD=$way_preload:$build/yield.so" \
        RONDO_OUTPUT=job.rondo "$shared/crashing_job" hang >/dev/null 2>&1 &
    await has_written_all
}

has_written_all() {
    [[ $(file_sizes out | grep -c ' 1000$') == 3 ]]
}

# has_copy PLACE: with all the writes.
has_copy() {
    [[ $(rondo recover "$1" -o copy.rondo --json 2>/dev/null | jq '.stops | map(.call != null) | length > 1 and all') == true ]]
}

has_interim_copy() {
    [[ -n $(find "$XDG_STATE_HOME" -name '*.copy' 2>/dev/null) ]]
}

has_no_live_spool() {
    [[ -z $(live_spools) ]]
}

kill_all() {
    # shellcheck disable=SC2046 # lists of pids
    kill -KILL $(savers) $(cat pid.*)
    wait || true
}

# lose_node SPOOL: the spool goes before the ranks do. Otherwise the saver of another test's job could still rescue it.
lose_node() {
    # shellcheck disable=SC2046 # lists of pids
    kill -KILL $(savers)
    await has_no_saver
    rm -r "$1"
    kill_all
}

test_the_job_s_directories_stay_as_they_would_be() {
    mkdir here temporary
    # shellcheck disable=SC2016 # for the inner shell
    (cd here && TMPDIR=$PWD/../temporary rondo run -o ../job.rondo -- sh -c \
        'echo >a; cp a b; sleep 1.5; ls -A . ../temporary >../listing; ls -A .. | grep rondo >>../listing; rm -r "$PWD"')
    expect_equal '.: a b ../temporary:' "$(xargs <listing)"
    [[ ! -e here ]]
    rondo info job.rondo | grep -q 'complete  yes'
    await_saver
    expect_equal '' "$(live_spools && find "$XDG_STATE_HOME" -type f)"
}

test_a_script_that_gives_way_leaves_no_copy() {
    mkdir out
    # shellcheck disable=SC2016 # for the inner shell
    rondo run -o job.rondo -- sh -c 'echo >a; until [ -e release ]; do sleep 0.1; done; "$@"; echo >b' sh \
        "$MPIEXEC" -n 2 "$shared/stencil" 10 out &
    await has_interim_copy
    touch release
    wait
    await_saver
    expect_equal 2 "$(rondo info --json job.rondo | jq .ranks)"
    expect_equal '' "$(live_spools && find "$XDG_STATE_HOME" -type f)"
}

test_a_script_leaves_the_name_to_its_job_that_died() {
    mkdir out
    rondo run -o job.rondo -- sh -c 'echo >a; "$@"; echo >b' sh "$MPIEXEC" -n 2 "$shared/crashing_job" kill >/dev/null
    await_saver
    rondo info --json job.*.rondo >info.json
    expect_json '.process_tree and .partial == false and .complete == false and (.unseen | map(.kind)) == ["children"]' info.json
    expect_equal 2 "$(rondo recover job.rondo.spool --json | jq .ranks)"
}

test_killed_ranks_are_saved_beside_the_trace() {
    start_hanging_job
    expect_equal 1 "$(savers | wc -l)"
    kill -KILL "$(cat pid.1)"
    wait || true
    await_saver
    expect_equal '1 0' "$(find job.rondo.spool -type f | wc -l) $(live_spools | wc -l)"
    expect_equal 3 "$(rondo recover 'j*.rondo.spool' -o wildcard.rondo --json | jq .ranks)"
    mv job.rondo.spool moved.spool
    rondo recover moved.spool -o moved.rondo --json >info.json
    expect_json '.partial and .copy_time == null' info.json
    expect_all_written moved.rondo
}

test_a_grace_period_is_used() {
    local spool
    start_hanging_job
    spool=$(live_spools)
    kill -TERM "$(savers)"
    await test -d job.rondo.spool
    await compgen -G 'job.rondo.spool/*.copy'
    lose_node "$spool"
    rm -r "$XDG_STATE_HOME"
    rondo recover job.rondo.spool
    expect_all_written job.rondo
}

# With cgroups, Slurm kills the saver as soon as the tasks have ended. Python tells what it finds SIGTERM set to.
test_a_task_of_slurm_waits_for_its_copy_and_dies_as_usual() {
    local ending spool saver task head
    cat >task.py <<'END'
import os, signal, sys, time
assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
def again(number, frame):
    signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)
if sys.argv[1] == "handler":
    signal.signal(signal.SIGTERM, again)
os.write(os.open("out/data", os.O_WRONLY | os.O_CREAT), b"12345")
print("ready", flush=True)
while True:
    time.sleep(0.01)
END
    for ending in default handler; do
        rm -rf out job.* ready && mkdir out
        # shellcheck disable=SC2016 # for the inner shell
        sh -c 'SLURM_TASK_PID=$$ exec "$@"' sh rondo run -o job.rondo -- /usr/bin/python3 task.py $ending >ready &
        task=$!
        await test -s ready
        spool=$(live_spools) saver=$(savers)
        # A lock on the head keeps the saver from seeing the job end, and so from making its last copy.
        exec {head}<"$spool/head"
        flock --shared $head
        kill -TERM $task
        expect_status 143 wait $task
        kill -KILL "$saver"
        exec {head}<&-
        rm -rf "$spool" "${XDG_STATE_HOME:?}"/*
        rondo recover job.rondo.spool
        expect_all_written job.rondo
    done
}

test_a_recent_copy_outlasts_everything_and_says_its_age() {
    local spool before
    before=$(date +%s)
    start_hanging_job
    spool=$(live_spools)
    await has_copy "$XDG_STATE_HOME/rondo/job.rondo"
    lose_node "$spool"
    [[ ! -e job.rondo.spool ]]
    expect_status 2 rondo info job.rondo
    grep -q 'rondo recover job.rondo.spool' stderr
    expect_status 0 rondo recover 'j*.rondo.spool'
    grep -q '^copied .* s ago' stdout
    expect_all_written job.rondo
    rondo info --json job.rondo >info.json
    expect_json ".copy_time | fromdate | . >= $before and . <= $(date +%s)" info.json
}

test_the_next_job_clears_the_node_and_loses_nothing() {
    start_hanging_job
    expect_equal 1 "$(live_spools | wc -l)"
    kill_all
    [[ ! -e job.rondo.spool ]]
    rondo run -o other.rondo -- touch other
    await_saver
    await has_no_live_spool
    rondo recover job.rondo.spool --json >info.json
    expect_json '.copy_time == null' info.json
    expect_all_written job.rondo
}

test_a_reader_warns_of_a_newer_run_that_died() {
    local reader
    rondo run -o job.rondo -- touch a
    # shellcheck disable=SC2016 # for the inner shell
    rondo run -o job.rondo -- sh -c 'echo >a; kill -KILL $$' || true
    for reader in info stats diagnose profile waits 'replay --dir replayed'; do
        # shellcheck disable=SC2086 # a reader is several words
        expect_status 0 rondo $reader job.rondo
        grep -q 'later job has died.*rondo recover job.rondo.spool' stderr
    done
    rondo run -o job.rondo -- touch a
    expect_status 0 rondo stats job.rondo
    expect_equal '' "$(cat stderr)"
}

test_late_calls_of_a_rank_that_the_job_lacks_are_refused() {
    mkdir out
    record two.rondo 2 "$shared/calls_around_mpi"
    record one.rondo 1 "$shared/stencil" 10 out
    tail -c "+$(($(grep -abo -m 1 TAIL two.rondo | head -n 1 | cut -d : -f 1) + 1))" two.rondo >>one.rondo
    expect_status 2 rondo dump one.rondo
    grep -q 'a rank that the job did not have' stderr
}

test_a_damaged_late_section_costs_only_its_calls() {
    local whole last
    mkdir out
    record job.rondo 2 "$shared/calls_around_mpi"
    whole=$(wc -l <job.rondo.jsonl)
    last=$(grep -abo TAIL job.rondo | cut -d : -f 1 | tail -n 2 | head -n 1)
    printf x | dd of=job.rondo bs=1 seek=$((last + 40)) conv=notrunc status=none
    expect_status 0 rondo dump --json job.rondo
    grep -q 'damaged' stderr
    (($(wc -l <stdout) < whole))
    expect_json -s 'map(select(.file // "" | contains("/after.")).rank) | unique | length == 1' stdout
    expect_json -s 'map(select(.call == "MPI_Finalize")) | length == 2' stdout
    rondo info --json job.rondo >info.json
    expect_json '.complete == false' info.json
}

# shared_operations RANKS: the calls of a job with late calls that name the trace, or anything beside it.
shared_operations() {
    rm -rf out traces && mkdir out traces
    RONDO_OUTPUT=traces/job.rondo strace -f -qq -o log -e trace=%file "$MPIEXEC" -n "$1" \
        env "LD_PRELOAD=$way_preload:$build/yield.so" "$shared/late" 2>/dev/null
    expect_all_written traces/job.rondo
    grep -c "$PWD/traces" log
}

test_operations_beside_the_trace_do_not_grow_with_ranks() {
    printf '%s\n' '#include <mpi.h>' '#include <stdio.h>' '#include <unistd.h>' 'int main(void) { char name[32];' \
        'MPI_Init(0, 0); MPI_Finalize(); sprintf(name, "out/%d", getpid()); return fputs("late", fopen(name, "w")) < 0; }' >late.c
    $MPICC -o "$shared/late" late.c
    expect_equal "$(shared_operations 2)" "$(shared_operations 6)"
    expect_equal 0 "$(grep "$PWD/traces" log | grep -c O_APPEND || true)"
}

need_namespaces() {
    ((EUID == 0)) || skip 'only root can create mount and UTS namespaces'
    unshare --uts --mount true || skip 'this machine refuses mount and UTS namespaces'
}

test_late_calls_of_many_nodes() {
    need_namespaces
    mkdir out
    # shellcheck disable=SC2016 # for the inner shell
    RONDO_OUTPUT=job.rondo launch 6 unshare --uts \
        sh -c 'hostname "node$((${PMI_RANK-$PMIX_RANK} % 3))" && exec "$@"' sh \
        env "LD_PRELOAD=$way_preload:$build/yield.so" "$shared/calls_around_mpi"
    expect_equal job.rondo "$(echo job*)"
    expect_all_written job.rondo
    rondo info --json job.rondo >info.json
    expect_json '.complete and .ranks == 6' info.json
    expect_equal 3 "$(grep -ao 'done' job.rondo | wc -l)"
}

test_the_last_space_is_left_to_the_job() {
    need_namespaces
    mkdir small
    # shellcheck disable=SC2016 # for the inner shell
    unshare --mount sh -c 'mount -t tmpfs -o size=4m none small &&
        RONDO_SPOOL=small rondo run -o job.rondo -- dd if=/dev/zero of=small/all bs=4096 count=1024 status=none'
    expect_equal $((4 << 20)) "$(rondo stats --json job.rondo | jq .calls.write.bytes)"
}

# The tracer knows nothing of ramfs, so it stands for a network's file system.
test_no_journal_is_mapped_on_another_kind_of_file_system() {
    need_namespaces
    mkdir far
    # shellcheck disable=SC2016 # for the inner shell
    unshare --mount sh -c 'mount -t ramfs none far &&
        RONDO_SPOOL=far/spool rondo run -o job.rondo -- sh -c "echo >a; cat /proc/\$\$/maps >maps; kill -KILL \$\$"
        for try in $(seq 100); do rondo recover far/spool -o job.rondo && break; sleep 0.1; done'
    grep -q 'rondo\..*\.spool/' maps
    expect_equal '' "$(grep "$PWD" maps || true)"
    rondo dump job.rondo | grep -q "open(.*$PWD/a"
}

run_cases "$@"
