#!/usr/bin/env bash
# Runs commands and traced programs under mpiexec, and in the environments that other launchers document.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/launcher_lib.sh
. "$root/tests/launcher_lib.sh"

setup() {
    record_samples
}

test_one_command_through_wrappers() {
    copy_samples
    check_one_command_through_wrappers
}

test_commands_in_a_shell_of_one_task() {
    copy_samples
    check_commands_in_a_shell_of_one_task
}

test_a_script_on_every_task() {
    copy_samples
    check_a_script_on_every_task
}

test_a_command_after_an_mpi_program() {
    copy_samples
    check_a_command_after_an_mpi_program
}

test_a_trace_for_each_task() {
    copy_samples
    check_a_trace_for_each_task
}

# Hydra starts a daemon for each host, so the tasks can only compare their commands through MPI.
test_a_trace_for_each_node() {
    copy_samples
    printf 'localhost\n127.0.0.1\n' >hosts
    HYDRA_LAUNCHER=fork HYDRA_HOST_FILE=$PWD/hosts check_a_trace_for_each_task
}

test_a_late_task_replaces_no_trace() {
    check_a_late_task_replaces_no_trace
}

# Each line has the role of a process, its job's id, the name of its parent, and its environment. The role is "first" of
# several tasks, a "later" task, or "alone", as is a first task that the launcher does not tell of the others.
environments() {
    local step='SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS'
    cat <<END
first  7   slurmstepd      $step=4 SLURM_PROCID=0
later  7   slurmstepd      $step=4 SLURM_PROCID=3
later  7   unknown         $step=4 SLURM_PROCID=3
alone  7   slurmstepd      $step=1 SLURM_PROCID=0 SLURM_NTASKS=4
alone  7   slurmstepd      SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_NTASKS=4
alone  7   slurm_script    $step=4 SLURM_PROCID=0 PMI_RANK=3 PMI_SIZE=4
later  7   slurmstepd      $step=4 SLURM_PROCID=3 PMI_RANK=0 PMI_SIZE=4
later  7   unknown         $step=4 SLURM_PROCID=3 PMI_RANK=0 PMI_SIZE=1
later  7   hydra_pmi_proxy $step=1 SLURM_PROCID=0 PMI_RANK=3 PMI_SIZE=4
alone  7   hydra_pmi_proxy $step=4 SLURM_PROCID=3 PMI_RANK=0 PMI_SIZE=1
later  -   hydra_pmi_proxy PMI_ID=3 PMI_PORT=node:1
first  7   orted           $step=2 SLURM_PROCID=1 OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=4 PMIX_RANK=0
later  -   prte            PMIX_RANK=3
first  f2X flux-shell      FLUX_JOB_ID=f2X FLUX_TASK_RANK=0 FLUX_JOB_SIZE=4
later  f2X flux-shell      FLUX_JOB_ID=f2X FLUX_TASK_RANK=3 FLUX_JOB_SIZE=4 PMI_RANK=3 PMI_SIZE=4
later  7   flux-shell      $step=2 SLURM_PROCID=0 FLUX_JOB_ID=f2X FLUX_TASK_RANK=3 FLUX_JOB_SIZE=4
alone  -   flux-broker-0   FLUX_URI=local:///run/flux
alone  8.a pbs_mom         PBS_JOBID=8.a PBS_TASKNUM=1 PBS_NODENUM=0
later  8.a pbs_mom         PBS_JOBID=8.a PBS_TASKNUM=0000000A PBS_NODENUM=0
alone  8.a pbs_mom         PBS_JOBID=8.a PBS_TASKNUM=1 PBS_VNODENUM=0
alone  8.a pbs_mom         PBS_JOBID=8.a PBS_TASKNUM=2 PBS_VNODENUM=0
later  8.a pbs_mom         PBS_JOBID=8.a PBS_TASKNUM=5 PBS_VNODENUM=3
first  8.a palsd           PBS_JOBID=8.a PBS_TASKNUM=1 PALS_RANKID=0 PMI_RANK=0 PMI_SIZE=4
first  8.a palsd           PBS_JOBID=8.a PBS_TASKNUM=1 PALS_RANKID=0 PALS_LOCAL_SIZE=4 PMIX_RANK=0
later  8.a unknown         PBS_JOBID=8.a PBS_TASKNUM=1 PALS_RANKID=3 PALS_LOCAL_SIZE=4 PMIX_RANK=3
later  -   apinit          ALPS_APP_PE=3
first  9   jsmd            LSB_JOBID=9 JSM_NAMESPACE_RANK=0 JSM_NAMESPACE_SIZE=4 PMIX_RANK=0
later  9   jsmd            LSB_JOBID=9 JSM_NAMESPACE_RANK=3 JSM_NAMESPACE_SIZE=4 PMIX_RANK=3
first  -   mpispawn        PMI_ID=0 MPIRUN_NPROCS=4
later  -   mpispawn        PMI_ID=3 MPIRUN_NPROCS=4
alone  -   slurmstepd      SLURM_PROCID=many SLURM_STEP_NUM_TASKS=-4 PMI_RANK=
END
}

# A copy of timeout stands in for the daemon.
test_the_environments_of_other_launchers() {
    local role job parent variables traces
    copy_samples
    while read -r role job parent variables; do
        echo "$parent: $variables"
        rm -f job*.rondo
        ln -sf "$(command -v timeout)" "$parent"
        # shellcheck disable=SC2206 # a list of words
        local task=(env -i "PATH=$PATH" "./$parent" 200 env $variables)
        "${task[@]}" rondo run -o job.rondo -- cp 2.counters out/copy
        traces=(job*.rondo)
        expect_equal 1 "${#traces[@]}"
        [[ $role == later && ! -e job.rondo || $role != later && -e job.rondo ]]
        rondo info --json "${traces[0]}" >info.json
        # shellcheck disable=SC2016 # variables of jq
        expect_json --arg role "$role" --arg job "${job#-}" \
            '.complete == ($role != "first") and (.job_id // "") == $job' info.json
        "${task[@]}" sh -c 'true; rondo counters 2.rondo; true' >counters
        expect_same 2.counters counters
    done < <(environments)
}

run_cases "$@"
