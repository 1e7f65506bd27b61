#!/usr/bin/env bash
# Waiting and imbalance: the breakdown, the rules, `rondo profile` and `rondo waits`, on programs that each contain
# (plant) one fault and keep their own account of their time.
# Runs alone: another test would take the processors from a rank, and so add a fault.
# shellcheck source=tests/lib.sh disable=SC2016 # variables of jq
. "$(dirname "$0")/../lib.sh"

source_file=tests/programs/bottlenecks/waiting.c

# run_plant NAME HEALTH RANKS: leaves HEALTH.rondo, its diagnosis in HEALTH.json, and the ranks' accounts in HEALTH.own.
run_plant() {
    without_stalls record_plant "$2.rondo" "$3" "$shared/waiting" "$1" "$2"
    rondo diagnose --json "$2.rondo" >"$2.json"
    jq -s '(map(.end) | max) as $last | map(.waiting += $last - .end)' out/account.* >"$2.own"
}

# place MARK: prints the start of the site of the line that ends in this comment.
place() {
    echo "waiting.c:$(line_of "/* $1 */" "$source_file") "
}

# expect_found NAME RULE [RANKS]: the fault ranks first with its line, and the twin raises nothing.
expect_found() {
    run_plant "$1" faulty "${3:-4}"
    expect_json --arg rule "$2" --arg place "$(place "$1")" \
        '.findings[0] | .rule == $rule and (.site | startswith($place)) and .advice != "" and .start <= .end' faulty.json
    expect_json '(.breakdown | add) / .seconds - 1 | fabs < 1e-6' faulty.json
    run_plant "$1" healthy "${3:-4}"
    expect_json '.findings == []' healthy.json
}

expect_waiting_as_accounted() {
    expect_json --slurpfile own faulty.own '.breakdown.waiting / ($own[0] | map(.waiting) | add / length) - 1 | fabs < 0.1' faulty.json
}

# expect_blamed NAME RULE FROM TO [RANKS]: with both kinds of times, rank 1 is late in the stretch between the marked
# lines, no other rank is blamed, and the waiting is that of the program's clock.
expect_blamed() {
    for RONDO_TIMING in histogram exact; do
        export RONDO_TIMING
        expect_found "$1" "$2" "${5:-4}"
        expect_json --arg from "$(place "$3")" --arg to "$(place "$4")" '([.findings[].culprits[]] | unique) == [1] and
            (.findings[0] | all(.ranks[]; . != 1) and (.stretches[0] | (.from | startswith($from)) and (.to | startswith($to))))' faulty.json
        expect_waiting_as_accounted
    done
}

setup() {
    compile "$source_file"
    RONDO_TIMING=exact run_plant load-imbalance faulty 4
    rename_all exact
    run_plant load-imbalance faulty 4
    rename_all default
}

rename_all() {
    local kind
    for kind in rondo json own; do mv "faulty.$kind" "$1.$kind"; done
}

test_load_imbalance() { expect_blamed load-imbalance load-imbalance 'from load-imbalance' load-imbalance; }
test_imbalance_in_a_halo_exchange() { expect_blamed halo load-imbalance halo 'to halo'; }
test_late_to_a_nonblocking_collective() { expect_blamed nonblocking load-imbalance nonblocking 'to nonblocking'; }
test_late_to_a_collective_write() { expect_blamed collective-io load-imbalance collective-io collective-io; }
test_serial_section() { expect_blamed serial-section serial-section 'from serial-section' serial-section; }
test_late_sender() { expect_blamed late-sender late-sender 'to late-sender' 'to late-sender'; }
test_late_receiver() { expect_blamed late-receiver late-receiver 'to late-receiver' 'to late-receiver'; }
test_busy_polling() { expect_blamed busy-polling busy-polling 'to busy-polling' 'to busy-polling' 2; }
test_small_messages() { expect_found small-messages small-messages 2; }
test_datatype_churn() { expect_found datatype-churn handle-churn 2; }
test_communicator_churn() { expect_found handle-churn handle-churn 2; }

test_the_neighbour_in_a_chain_is_innocent() {
    expect_blamed chain late-sender 'to chain' 'to chain'
    rondo waits --each --json --rank 0 faulty.rondo | jq -s 'map(select(.call == "MPI_Recv" and .seconds > 0.005))' >each.json
    expect_json 'length > 30 and all(.kind == "late sender" and .late_rank == 3) and
        (map(select(.root_rank == 1)) | length) > 0.5 * length' each.json
}

test_a_rank_that_sleeps_between_polls() {
    run_plant polled-chain faulty 4
    expect_json '[.findings[].culprits[]] | unique == [1]' faulty.json
    RONDO_TIMING=exact run_plant polled-chain faulty 4
    expect_json '.findings != [] and all(.findings[]; .culprits == [1] or (.advice | test("only sleeps")))' faulty.json
}

test_a_late_rank_in_one_of_several_groups() {
    expect_blamed groups load-imbalance 'to groups' 'to groups' 6
    expect_json '.findings[0].seconds > 0.85 * .breakdown.waiting' faulty.json
    rondo waits --json --estimate faulty.rondo >estimate.json
    expect_json '.sites[0] | .call == "MPI_Barrier" and .culprit == 1' estimate.json
}

test_a_gather_for_one_writer() {
    run_plant gathered faulty 2
    expect_json --arg place "$(place gathered)" '.findings | .[0].rule == "single-writer" and (.[1] | .rule == "funnelled-io" and
        .explained_by == "single-writer" and (.site | startswith($place)) and (.summary | startswith("128 MiB go to rank 0")))' faulty.json
    run_plant gathered healthy 2
    expect_json '.findings == []' healthy.json
}

test_ranks_that_share_a_core() {
    local core
    core=$(taskset -cp $$ | grep -oE '[0-9]+$')
    for RONDO_TIMING in histogram exact; do
        export RONDO_TIMING
        rm -rf out && mkdir out
        OMPI_MCA_mpi_yield_when_idle=0 RONDO_OUTPUT=job.rondo timeout 200 taskset -c "$core" "$MPIEXEC" -n 2 \
            taskset -c "$core" "$shared/waiting" stalled faulty </dev/null
        rondo diagnose --json job.rondo >job.json
        expect_json --arg place "$(place stalled)" '.findings[0] | .rule == "stalled-mpi" and (.site | startswith($place))' job.json
    done
    run_plant stalled healthy 2
    expect_json '.findings == []' healthy.json
}

test_lock_wait() {
    expect_blamed lock-wait lock-wait 'from lock-wait' 'to lock-wait'
    expect_json '.findings[0].files[0] | endswith("/out/locked")' faulty.json
}

test_funnelled_io() {
    expect_found funnelled-io funnelled-io
    expect_json '.findings[0] | .culprits == [1] and .ranks == [0, 2, 3] and (.files[0] | endswith("/out/all.dat"))' faulty.json
    expect_json '.findings[1] | .rule == "single-writer" and .explained_by == "funnelled-io"' faulty.json
}

test_a_late_rank_that_changes() {
    expect_found changing load-imbalance
    expect_waiting_as_accounted
    expect_json '.efficiency | .load_balance > 0.85 and .communication < 0.6' faulty.json
}

test_each_phase_has_its_own_culprit() {
    expect_found two-phases load-imbalance
    expect_json '[.findings[].culprits] == [[1], [0]]' faulty.json
}

test_ranks_that_finish_early_wait_in_finalize() {
    run_plant uneven-end faulty 4
    expect_json '.findings[0] | .rule == "load-imbalance" and .call == "MPI_Finalize" and .culprits == [1]' faulty.json
    expect_waiting_as_accounted
}

test_a_rank_that_hands_out_work_is_no_fault() {
    for RONDO_TIMING in histogram exact; do
        export RONDO_TIMING
        run_plant task-farm healthy 4
        expect_json '.findings == [] and .breakdown.waiting > 0.1 * .seconds' healthy.json
    done
    rondo diagnose healthy.rondo >text
    grep -q '^No findings. Of the MPI calls, MPI_Recv at waiting.c' text
    grep -q '^  waiting' text
}

test_the_efficiencies_and_the_gain_follow_the_programs_clock() {
    local kind
    for kind in default exact; do
        expect_json --slurpfile own "$shared/$kind.own" '($own[0] | map(.work)) as $work | ($work | add / length) as $mean |
            (.efficiency | (.load_balance - $mean / ($work | max) | fabs < 0.03) and
                (.parallel - .load_balance * .communication | fabs < 1e-6) and
                (.parallel - $mean / ($own[0][0] | .work + .waiting) | fabs < 0.05)) and
            (.findings[0].seconds / (($work | max) - $mean) - 1 | fabs < 0.15)' "$shared/$kind.json"
    done
}

# The error in the estimate of the start-up is about as long as the work.
test_a_long_start_up_leaves_a_short_job_its_time() {
    local run
    compile tests/programs/slow_start.c
    for run in {1..8}; do
        RONDO_OUTPUT=$run.rondo launch 4 "$shared/slow_start"
        rondo diagnose --json "$run.rondo" >short.json
        expect_json '.breakdown.computation > 0.0024 and .efficiency.parallel > 0' short.json
    done
}

test_the_estimate_agrees_with_the_wait_states_of_the_same_run() {
    rondo waits --json "$shared/exact.rondo" >exact.json
    rondo waits --json --estimate "$shared/exact.rondo" >estimate.json
    expect_json --slurpfile exact exact.json '$exact[0].matched and (.matched | not) and .estimated and
        (.sites[0] | .site == $exact[0].sites[0].site and .culprit == 1 and .cause == $exact[0].sites[0].cause and
            (.waiting / $exact[0].sites[0].waiting - 1 | fabs < 0.1))' estimate.json
}

test_each_wait_ends_when_the_last_rank_enters() {
    rondo dump --json "$shared/exact.rondo" | jq -s 'map(select(.call == "MPI_Allreduce")) | group_by(.rank) | transpose |
        map(max_by(.start) as $last | .[] | select(.start < $last.start) |
            {rank, start, late: $last.rank, seconds: ([$last.start - .start, .seconds] | min)}) | sort_by(.rank, .start)' >expected.json
    rondo waits --each --json "$shared/exact.rondo" | jq -s 'map(select(.call == "MPI_Allreduce"))' >actual.json
    expect_json --slurpfile expected expected.json 'length >= 36 and length == ($expected[0] | length) and ([., $expected[0]] | transpose |
        all(.[0].rank == .[1].rank and .[0].late_rank == .[1].late and (.[0].seconds - .[1].seconds | fabs < 1e-6)))' actual.json
}

test_the_critical_path_runs_through_the_late_rank() {
    expect_json --slurpfile own "$shared/exact.own" --arg place "$(place load-imbalance | tr -d ' ')" '.seconds as $run | .critical_path |
        (.seconds / $run - 1 | fabs < 0.02) and .ranks[0].rank == 1 and .ranks[0].seconds > 0.8 * $own[0][1].work and
        (.places[0].place | contains($place))' "$shared/exact.json"
    expect_json '.critical_path == null' "$shared/default.json"
}

test_under_mpiexec_the_results_are_the_same() {
    local command kind
    for kind in exact default; do
        for command in diagnose profile waits; do
            rondo "$command" --json "$shared/$kind.rondo" >alone
            launch 3 rondo "$command" --json "$shared/$kind.rondo" >together
            expect_same alone together
        done
    done
    PMI_RANK=0 PMI_SIZE=1 SLURM_STEP_ID=0 rondo waits --json "$shared/default.rondo" >in_a_shell
    expect_same alone in_a_shell
}

test_the_drift_between_clocks_is_corrected() {
    unshare --time --fork true || skip 'this machine refuses time namespaces'
    $CC -D_GNU_SOURCE -O2 -shared -fPIC -o drift.so "$root/tests/programs/drifting_clock.c"
    mkdir out
    RONDO_TIMING=exact RONDO_OUTPUT=job.rondo launch 1 "$shared/waiting" two-phases faulty : \
        -n 1 unshare --time --fork env LD_PRELOAD="$PWD/drift.so:$build/yield.so" "$shared/waiting" two-phases faulty
    # Nobody leaves a barrier before the other has entered. Without the correction, the error reaches 30 ms.
    rondo dump --json job.rondo >calls.jsonl
    expect_json -s 'map(select(.call | IN("MPI_Barrier", "MPI_Allreduce"))) | group_by(.rank) | transpose |
        length == 24 and all((map(.start) | max) - (map(.start + .seconds) | min) < 0.005)' calls.jsonl
}

test_the_profile_charges_computation_to_its_lines() {
    local kind
    for kind in default exact; do
        rondo profile --json "$shared/$kind.rondo" >profile.json
        expect_json --slurpfile own "$shared/$kind.own" --argjson from "$(line_of '/* from load-imbalance */' "$source_file")" \
            --argjson to "$(line_of '/* load-imbalance */' "$source_file")" '[.tree | recurse(.children[])] as $nodes |
            (.tree.seconds / .seconds - 1 | fabs < 1e-3) and
            all($nodes[] | select(.kind == "function"); .seconds - ([.children[].seconds] | add) | fabs < 1e-6) and
            all($nodes[]; .min <= .seconds + 1e-9 and .seconds <= .max + 1e-9) and
            ($nodes[] | select(.name == "load_imbalance") |
                (.computation / ($own[0] | map(.work) | add / length) - 1 | fabs < 0.1) and
                (.children[] | select(.source.line == $from and .until.line == $to) | .max_rank == 1 and .max > 3 * .min) and
                (.children[] | select(.name == "MPI_Allreduce") | .calls == 12 and .source.line == $to))' profile.json
    done
    rondo profile "$shared/exact.rondo" | grep -q '^ *[0-9]*%.* computation between MPI_Bcast (waiting.c:[0-9]*) and MPI_Allreduce'
    rondo profile --folded "$shared/exact.rondo" >folded
    grep -qE '^job;.*;load_imbalance;MPI_Allreduce;waiting [0-9]+$' folded
    expect_json --argjson sum "$(awk '{ sum += $NF } END { print sum }' folded)" '$sum / 1e6 / .tree.seconds - 1 | fabs < 1e-3' profile.json
}

test_filters_choose_what_is_shown_and_not_who_is_late() {
    rondo profile --json --rank 1 "$shared/default.rondo" >late.json
    expect_json --slurpfile own "$shared/default.own" '.breakdown.computation / $own[0][1].work - 1 | fabs < 0.1' late.json
    rondo diagnose --json --rank 0,2 "$shared/default.rondo" >others.json
    expect_json '.findings[0].culprits == [1]' others.json
    rondo diagnose --json --layer posix,stdio,mpiio "$shared/default.rondo" >io.json
    expect_json '.findings == []' io.json
    rondo profile --json --layer stdio "$shared/default.rondo" >stdio.json
    expect_json '[.tree | recurse(.children[]) | select(.kind != "function").name] | sort == ["fclose", "fopen", "fprintf"]' stdio.json
}

test_whole_loops_give_the_profile_of_single_calls() {
    compile examples/stencil.c
    mkdir out
    RONDO_OUTPUT=job.rondo launch 9 "$shared/stencil" 200 out
    local flag
    for flag in --progress --each-call; do
        rondo profile --json "$flag" job.rondo 2>/dev/null | jq '[.tree | recurse(.children[]) | select(.kind == "call")] |
            group_by([.name, .site]) | map({name: .[0].name, calls: (map(.calls) | add), seconds: (map(.seconds) | add)})' >"./$flag.json"
    done
    expect_json --slurpfile each ./--each-call.json --argjson run "$(rondo info --json job.rondo | jq .seconds)" '[., $each[0]] | transpose | length > 10 and
        all(.[0].name == .[1].name and (.[0].calls - .[1].calls | fabs < 1e-6) and (.[0].seconds - .[1].seconds | fabs < 0.01 * $run))' ./--progress.json
}

test_a_job_without_mpi_has_a_breakdown_and_no_efficiency() {
    rondo run -o job.rondo -- python3 -c 'import time; open("a", "w").write("x"); time.sleep(0.5)'
    rondo diagnose --json job.rondo >job.json
    expect_json '.efficiency == null and ((.breakdown | add) / .seconds - 1 | fabs < 1e-6)' job.json
    rondo profile --json --rank 0 job.rondo >job.json
    expect_json '.breakdown.computation > 0.5 and .breakdown.unrecorded == 0' job.json
}

test_python_sites_name_the_extension_module() {
    mkdir -p site-packages/tools
    echo '#include <unistd.h>
        int save(int fd) { return (int)write(fd, "x", 1) + 1; }' >save.c
    $CC -O2 -s -shared -fPIC -o site-packages/tools/_save.abi3.so save.c
    rondo run -o job.rondo -- /usr/bin/python3 -c 'import ctypes, os
fd = os.open("data", os.O_CREAT | os.O_WRONLY)
ctypes.CDLL("site-packages/tools/_save.abi3.so").save(fd)'
    rondo stats --json --by site --file '/data$' job.rondo >job.json
    expect_json '.groups | any(.calls.write and (.name | startswith("tools._save+0x"))) and any(.calls.open and .name == "Python code")' job.json
}

test_stats_by_two_groupings() {
    rondo dump --json "$shared/default.rondo" | jq -sc 'map(select(.file)) | group_by([.rank, .file, .call])[] |
        [.[0].rank, .[0].file, .[0].call, length]' | sort >expected
    rondo stats --json --by 'Rank, file' "$shared/default.rondo" |
        jq -c '.groups[] | [.rank, .file] + (.calls | to_entries[] | [.key, .value.count])' | sort >actual
    expect_same expected actual
    rondo stats --json --by rank,site "$shared/default.rondo" >stats.json
    expect_json --arg place "$(place load-imbalance)" '.by == "rank,site" and ([.groups[].rank] | . == sort) and
        ([.groups[] | select(.site | startswith($place))] | map(.calls.MPI_Allreduce.count) == [12, 12, 12, 12] and
            min_by(.calls.MPI_Allreduce.seconds).rank == 1)' stats.json
    rondo stats --by site,rank "$shared/default.rondo" | sed -n 1p | grep -qE ' site +rank$'
    local bad
    for bad in rank,rank rank,site,file 'rank,' rank,line; do
        expect_status 2 rondo stats --by "$bad" "$shared/default.rondo"
        grep -qF -- "--by '" stderr
    done
}

test_what_cannot_be_answered_is_refused() {
    expect_status 2 rondo waits --each "$shared/default.rondo"
    grep -q RONDO_TIMING=exact stderr
    rondo filter --rank 0-1 "$shared/exact.rondo" -o half.rondo
    expect_status 2 rondo waits --each half.rondo
    grep -q 'lacks them' stderr
    rondo diagnose --json half.rondo >half.json
    expect_json '.efficiency == null and .findings == []' half.json
    expect_status 2 rondo profile --json --folded "$shared/default.rondo"
    RONDO_TIMING=none RONDO_OUTPUT=job.rondo rondo run -- sh -c 'echo x >file'
    expect_status 2 rondo profile job.rondo
    grep -q RONDO_TIMING stderr
}

run_cases "$@"
