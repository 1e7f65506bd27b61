#!/usr/bin/env bash
# Runs jobs and commands under a real Slurm. A job that is cancelled or reaches its time limit must keep every call,
# although the epilog deletes the node's spool as soon as the job ends. The cluster is one node on the loopback
# interface, with its own key and state.
# shellcheck disable=SC2016 # the tasks expand their own variables
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/random_calls_lib.sh
. "$root/tests/random_calls_lib.sh"
# shellcheck source=tests/launcher_lib.sh
. "$root/tests/launcher_lib.sh"

way=preloaded
PATH=$PATH:/usr/sbin

setup() {
    compile_random
    record_samples
}

free_port() {
    python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

is_idle() {
    [[ $(sinfo -h -o %t 2>/dev/null) == idle ]]
}

start_cluster() {
    local cluster=$PWD/cluster
    mkdir -p "$cluster"/{state,spool}
    (umask 077 && head -c 128 /dev/urandom >"$cluster/key")
    # The epilog wipes this job's spools, and no other's.
    printf '#!/bin/sh\ngrep -ls %q /dev/shm/rondo.*.spool/head | sed "s,/head$,," | xargs rm -rf\ntouch %q\n' \
        "$PWD/job.rondo" "$PWD/wiped" >"$cluster/epilog"
    chmod +x "$cluster/epilog"
    export SLURM_CONF=$cluster/slurm.conf
    cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=$(free_port)
SlurmdPort=$(free_port)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$cluster/munge
StateSaveLocation=$cluster/state
SlurmdSpoolDir=$cluster/spool
SlurmctldPidFile=$cluster/controller.pid
SlurmdPidFile=$cluster/node.pid
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
MpiDefault=pmi2
KillWait=3
SchedulerParameters=batch_sched_delay=0,sched_interval=1
Epilog=$cluster/epilog
NodeName=node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=node Default=YES State=UP
END
    munged -F -f --socket="$cluster/munge" --key-file="$cluster/key" --pid-file="$cluster/munge.pid" \
        --seed-file="$cluster/seed" 2>"$cluster/munge.log" &
    daemons=($!)
    trap 'scancel --me; kill "${daemons[@]}"; wait' EXIT
    await test -S "$cluster/munge"
    slurmctld -D >"$cluster/controller.log" 2>&1 &
    daemons+=($!)
    slurmd -D -N node >"$cluster/node.log" 2>&1 &
    daemons+=($!)
    await is_idle
}

submit() {
    mkdir out
    job=$(sbatch --parsable -n 2 -t 5 -o job.log --wrap \
        "LD_PRELOAD=$build/yield.so srun rondo run -o job.rondo -- $shared/random_calls 11 1000000000")
    await test -s log.1
}

expect_every_call() {
    AWAIT_SECONDS=120 await test -e wiped
    grep -q "$1" job.log
    expect_equal '' "$(live_spools)"
    rm -rf "$XDG_STATE_HOME"
    rondo recover job.rondo.spool --json >info.json
    expect_json '.partial and .ranks == 2 and .copy_time == null' info.json
    logged 2 >expected
    as_logged job.rondo >actual
    expect_leading expected actual 1
}

test_a_job_that_is_cancelled() {
    start_cluster
    submit
    scancel "$job"
    expect_every_call CANCELLED
}

# Slurm looks at time limits every 30 seconds. The ranks are held until then, or their logs would be huge.
test_a_job_that_meets_its_time_limit() {
    start_cluster
    submit
    scancel --signal=STOP "$job"
    scontrol update JobId="$job" EndTime=now+1
    expect_every_call 'TIME LIMIT'
}

# allocate PMI: from here on, `launch` starts the steps of one job.
allocate() {
    start_cluster
    copy_samples
    salloc --quiet --no-shell -n 4
    SLURM_JOB_ID=$(squeue -h -o %i)
    export SLURM_JOB_ID SLURM_MPI_TYPE=$1
    # shellcheck disable=SC2317 # it replaces the one in lib.sh
    launch() {
        timeout -k 5 200 srun --quiet -n "$1" env "LD_PRELOAD=$build/yield.so" "${@:2}" </dev/null
    }
}

check_that_the_first_task_works_alone() {
    expect_status 0 launch 3 rondo counters 2.rondo
    expect_same 2.counters stdout
    expect_equal 1 "$(grep -c 'srun gave its tasks no PMI.*--mpi=pmi2' stderr)"
    expect_status 2 launch 2 rondo replay 2.rondo --dir replayed
    grep -q 'srun gave its tasks no PMI' stderr
    [[ ! -e replayed ]]
    launch 3 rondo replay tree.rondo --dir replayed --json >summary
    expect_json -s 'map(.differed) == [0]' summary
    rm -r replayed
}

test_steps_without_pmi() {
    allocate none
    check_that_the_first_task_works_alone
    check_a_trace_for_each_task
    check_a_late_task_replaces_no_trace
    check_a_command_that_one_task_executes
    launch 2 bash -c 'name=own.$(rank); env -u SLURM_PROCID rondo run -o "$name.rondo" -- cp 2.counters "out/$name"'
    [[ -s own.0.rondo && -s own.1.rondo ]]
    # Open MPI 4 refuses to start in such a step. Under MPICH, each task is a job of one rank.
    is_open_mpi && return
    local first
    for first in 0 1; do
        launch_in_turn "$first" bash -c 'mkdir out/$(rank) && RONDO_OUTPUT=job.rondo exec ./stencil 10 out/$(rank)'
        expect_equal 0 "$(bytes_written out job.rondo | cut -c 1 | uniq)"
        expect_equal 1 "$(bytes_written out job.*.rondo | cut -c 1 | uniq)"
    done
    SLURM_MPI_TYPE=pmix RONDO_MPI=$MPI check_that_the_first_task_works_alone
}

# script gives srun a terminal. The variables of the step still say that it has four tasks.
check_an_interactive_shell() {
    rm -rf replayed wide job*.rondo
    timeout -k 5 200 script -qec 'srun -n 4 --pty bash --norc' /dev/null <<'END'
rondo counters 2.rondo >counters; rondo replay 1.rondo --dir replayed --no-delay --json >summary
rondo replay 2.rondo --dir wide 2>wide.log; rondo run -o job.rondo -- cp 2.counters out/copy
srun --overlap -n 2 rondo counters 2.rondo >inner </dev/null; exit
END
    expect_same 2.counters counters
    expect_same 2.counters inner
    expect_json '.differed == 0' summary
    grep -q 'has 2 ranks but this run has 1' wide.log
    expect_json '.complete' <(rondo info --json job.rondo)
}

# check_steps_with PMI MPI: the traced program is built for that MPI, and the commands must choose it by themselves.
check_steps_with() {
    [[ " $MPIS" == *" $2"* ]] || skip "Rondo was not built for $2"
    allocate "$1"
    unset RONDO_MPI
    RONDO_MPI=$2 rondo-mpicc -o stencil "$root/examples/stencil.c"
    check_one_command_through_wrappers
    check_commands_in_a_shell_of_one_task
    check_a_script_on_every_task
    check_a_command_after_an_mpi_program
    check_an_interactive_shell
}

test_steps_with_pmi2() {
    check_steps_with pmi2 mpich
}

test_steps_with_pmix() {
    check_steps_with pmix openmpi
}

# The tasks of srun are no children of the script, and know it only through their environment.
test_a_workflow_of_steps() {
    allocate "$(is_open_mpi && echo pmix || echo pmi2)"
    compiler mpicc -o solver "$root/examples/stencil.c"
    mkdir traces run
    (cd run && LD_PRELOAD=$build/yield.so rondo run -o ../traces/job.rondo -- bash -c \
        'srun -n 2 ../solver 10 .; srun --mpi=none -n 1 cp plot_000010.dat copy; tar cf all.tar copy; true' </dev/null)
    rondo flow --json traces >flow.json
    expect_json '.caveats == [] and (.steps | map([.program, .ranks, .exit_status])) ==
        [["solver", 2, 0], ["cp", 1, 0], ["tar", 1, 0]] and
        [.files[] | select(.readers != [] and .writers != []) | .writers + .readers] == [[1, 2], [2, 3]]' flow.json
    LD_PRELOAD=$build/yield.so rondo replay traces --dir replayed --no-delay --launcher 'srun -n %n' --json >summary
    expect_json '.differed == 0' summary
    find run -type f -printf '%P %s\n' | sort >expected
    find "replayed$PWD/run" -type f -printf '%P %s\n' | sort >actual
    expect_same expected actual
}

# The script is no task, although Slurm gives it a rank. Here mpiexec starts its daemon as a step.
test_a_batch_script() {
    start_cluster
    copy_samples
    cat >script <<END
#!/bin/bash -e
trap 'echo \$? >status' EXIT
rondo counters 2.rondo >alone
rondo run -o job.rondo -- cp 2.counters out/copy
$MPIEXEC -n 2 rondo counters 2.rondo >together 2>stderr
$MPIEXEC -n 2 rondo run -o tasks.rondo -- bash -c 'echo >out/\$(rank)'
srun --mpi=none -n 2 rondo run -o step.rondo -- bash -c 'echo >out/step\$(rank)'
END
    sbatch -n 4 -o job.log script
    AWAIT_SECONDS=200 await test -s status
    expect_equal 0 "$(<status)" || { cat job.log stderr && false; }
    expect_same 2.counters alone
    expect_same 2.counters together
    expect_equal '' "$(<stderr)"
    expect_json '.complete' <(rondo info --json job.rondo)
    expect_equal $'0 1\nstep0 1' "$(bytes_written out tasks.rondo step.rondo)"
    expect_equal $'1 1\nstep1 1' "$(bytes_written out tasks.*.rondo step.*.rondo)"
}

run_cases "$@"
