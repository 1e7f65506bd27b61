#!/usr/bin/env bash
# Runs jobs under a real Slurm. A job that is cancelled or reaches its time limit must keep every call, although the
# epilog deletes the node's spool as soon as the job ends. The cluster is one node on the loopback interface, with its
# own key and state.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/random_calls_lib.sh
. "$root/tests/random_calls_lib.sh"

way=preloaded
PATH=$PATH:/usr/sbin

setup() {
    compile_random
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

run_cases "$@"
