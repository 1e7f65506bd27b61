# shellcheck shell=bash disable=SC2016,SC2154 # the tasks expand their own variables, and lib.sh sets the others
# Checks that must hold under every launcher. Source it after lib.sh. They start their tasks with `launch`, which a test
# file may replace, and a task finds its rank in $(rank).

rank() {
    echo "${PMIX_RANK-${PMI_RANK-$SLURM_PROCID}}"
}
export -f rank

# Leaves traces of one rank, of two ranks and of a process tree in $shared, and their counters.
record_samples() {
    local ranks trace
    way=relinked compile examples/stencil.c
    for ranks in 1 2; do
        mkdir "out$ranks"
        RONDO_OUTPUT=$ranks.rondo launch "$ranks" ./stencil 10 "out$ranks"
    done
    rondo run -o tree.rondo -- sh -c 'echo text >>appended'
    for trace in 1 2 tree; do rondo counters "$trace.rondo" >"$trace.counters"; done
}

copy_samples() {
    cp "$shared"/{stencil,*.rondo,*.counters} .
    mkdir -p out
}

# expect_one_command [WRAPPER...]: two tasks give one output, and have nothing to say about it.
expect_one_command() {
    expect_status 0 launch 2 "$@" rondo counters 2.rondo
    expect_same 2.counters stdout
    expect_equal '' "$(<stderr)"
}

check_one_command_through_wrappers() {
    printf '#!/bin/sh\n# sets up\nexport A=1\n"$@" 2>&1\n' >plain
    printf '#!/bin/bash\nif true; then export A=$(hostname); fi\nexec "$@"\n' >executing
    printf '#!/bin/bash\nif true; then "$@"; fi\ntrue\n' >involved
    chmod +x plain executing involved
    expect_one_command
    expect_one_command env A=1 time -o /dev/null timeout 200 ./plain ./executing sh -c 'cd . && "$@"' sh
    launch 2 ./involved rondo replay 2.rondo --dir replayed --no-delay --json >summary
    expect_json '.differed == 0' summary
}

# The MPI program must still find the launcher, and the commands after it must not look for it.
check_commands_in_a_shell_of_one_task() {
    launch 1 bash -ec 'rondo counters 2.rondo >before
        rondo analyze --plugin count 2.rondo >analysis
        rondo replay 1.rondo --dir first --no-delay --json >first.json
        RONDO_OUTPUT=new.rondo ./stencil 10 out
        rondo recover missing.spool 2>recovery || echo $? >status
        rondo replay 2.rondo --dir wide 2>wide.log || echo $? >>status
        rondo counters 2.rondo >after
        rondo replay new.rondo --dir second --no-delay --json >second.json'
    expect_same 2.counters before
    expect_same 2.counters after
    rondo analyze --plugin count 2.rondo | expect_same analysis -
    expect_equal $'2\n2' "$(<status)"
    grep -q 'has 2 ranks but this run has 1' wide.log
    expect_json '.differed == 0' first.json
    expect_json '.differed == 0' second.json
}

check_a_script_on_every_task() {
    expect_status 0 launch 2 bash -ec 'rondo counters 2.rondo >before.$(rank)
        if (($(rank) == 0)); then
            rondo waits 2.rondo >waits
            rondo replay tree.rondo --dir replayed
        fi
        RONDO_OUTPUT=new.rondo ./stencil 10 out
        rondo counters 2.rondo >after.$(rank)
        true'
    local file
    for file in {before,after}.{0,1}; do expect_same 2.counters "$file"; done
    rondo waits 2.rondo | expect_same waits -
    expect_equal 5 "$(stat -c %s "replayed$shared/appended")"
    grep -q 'a script started this command' stderr
    expect_json '.ranks == 2' <(rondo info --json new.rondo)
}

# bash executes its last command in its own place, so that command looks like the task.
check_a_command_after_an_mpi_program() {
    launch 2 bash -c 'RONDO_OUTPUT=new.rondo ./stencil 10 out; rondo counters -o after 2.rondo'
    expect_same 2.counters after
}

check_a_trace_for_each_task() {
    launch 2 bash -c 'exec rondo counters $(($(rank) + 1)).rondo >own.$(rank)'
    expect_same 1.counters own.0
    expect_same 2.counters own.1
}

# launch_in_turn FIRST COMMAND...: two tasks run the command, the second only when the task FIRST has finished it.
launch_in_turn() {
    rm -rf job*.rondo out finished
    mkdir out
    mkfifo finished
    launch 2 bash -ec '(($(rank) == $0)) || read -r <finished; "$@"; (($(rank) != $0)) || echo >finished' "$@"
}

check_a_late_task_replaces_no_trace() {
    local first
    for first in 0 1; do
        launch_in_turn "$first" \
            bash -c 'exec rondo run -o job.rondo -- dd if=/dev/zero of=out/$(rank) count=3 status=none'
        expect_all_written job.rondo job.*.rondo
        expect_equal '0 1536' "$(bytes_written out job.rondo)"
        expect_json '.complete | not' <(rondo info --json job.rondo)
    done
}

check_a_command_that_one_task_executes() {
    expect_status 0 launch 2 bash -c '(($(rank) > 0)) || exec rondo counters 2.rondo'
    expect_same 2.counters stdout
    grep -q 'not all tasks' stderr
}
