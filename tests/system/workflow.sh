#!/usr/bin/env bash
# Scripts of several programs: the names of their processes, their traces taken together, and their replay. What each
# script is written to do, and the files that it leaves, are the oracle.
# shellcheck disable=SC2016 source=tests/lib.sh # variables of jq and of the traced shells
. "$(dirname "$0")/../lib.sh"

way=preloaded

setup() {
    compile examples/stencil.c
    compile tests/programs/runs_command.c
    mkdir run traces bin
    # A version manager's python3 is a script of many steps.
    ln -s "$(python3 -c 'import sys; print(sys.executable)')" bin/python3
    (cd run && PATH=$shared/bin:$PATH LD_PRELOAD=$build/yield.so rondo run -o ../traces/job.rondo -- \
        "$root/tests/programs/workflow.sh" "$MPIEXEC" "$shared/stencil") 2>said
    rondo flow --json traces >flow.json
}

# run_script SHELL TEXT: traces a script in ./run, with its traces in ./traces and its flow in flow.json.
run_script() {
    mkdir -p run traces
    printf '%s\n' "$2" >script
    (cd run && MPIEXEC=$MPIEXEC STENCIL=$shared/stencil LD_PRELOAD=$build/yield.so \
        rondo run -o ../traces/job.rondo -- "$1" ../script </dev/null) 2>said
    rondo flow --json traces >flow.json
}

# users FLOW_JSON DIRECTORY: prints "NAME: WRITERS > READERS" for each file in the directory, with the steps' programs.
users() {
    jq -r --arg dir "$2/" '(.steps | map({key: (.id | tostring), value: .program}) | from_entries) as $names |
        .files[] | select(.path | startswith($dir)) |
        "\(.path | ltrimstr($dir)): \([.writers[] | $names[tostring]] | join(",")) > \([.readers[] | $names[tostring]] | join(","))"' "$1"
}

# expect_users LINE...: the files in ./run, in the order of their first use.
expect_users() {
    printf '%s\n' "$@" >users.expected
    users flow.json "$PWD/run" >users.actual
    expect_same users.expected users.actual
}

all_entries() {
    find "$1" -mindepth 1 \( -type f -printf '%P %s\n' \) -o -printf '%P %y\n' | sort
}

# expect_replay_of TRACES RUN_DIRECTORY [OPTION...]
expect_replay_of() {
    rm -rf replayed
    LD_PRELOAD=$build/yield.so rondo replay "$1" --dir replayed --no-delay --json "${@:3}" >summary.json
    expect_json '.differed == 0 and .calls > 0' summary.json
    all_entries "$2" >entries.expected
    all_entries "replayed$2" >entries.actual
    expect_same entries.expected entries.actual
}

test_the_steps_are_the_commands_of_the_script() {
    expect_json '(.steps | map([.program, .ranks, .exit_status])) == [["sh", 1, 0], ["mkdir", 1, 0], ["stencil", 2, 0],
        ["python3", 1, 0], ["ln", 1, 0], ["tar", 1, 0], ["rm", 1, 0]] and all(.steps[1:][]; .parent == 1) and
        (.steps[1:] | . as $all | all(range(1; length); $all[.].start >= $all[. - 1].start + $all[. - 1].seconds - 2e-4))' \
        "$shared/flow.json"
    expect_json '.findings[-1] | .rule == "critical-chain" and .steps == [2, 3, 4, 5, 6, 7]' "$shared/flow.json"
}

test_files_have_their_writers_readers_and_sizes() {
    users "$shared/flow.json" "$shared/run" | sed -E 's/[0-9]{6}/N/; s/\.r[0-9]//' | sort -u >actual
    printf '%s\n' 'converted/plot_N.dat.hex: python3 > tar' 'out/plot_N.dat: stencil > python3' \
        'out/restart_N: stencil > ' 'results.tar.gz: tar > ' 'settings: sh > tar' >expected
    expect_same expected actual
    file_sizes "$shared/run" >sizes.expected
    jq -r --arg dir "$shared/run/" '.files[] | select(.removed | not) | select(.path | startswith($dir)) |
        "\(.path | ltrimstr($dir)) \(.bytes)"' "$shared/flow.json" | sort >sizes.actual
    expect_same sizes.expected sizes.actual
}

test_loops_taken_whole_give_what_single_calls_do() {
    rondo flow --json --each-call "$shared/traces" >each.json
    local shape='.files | map([.path, .bytes, .writers, .readers, [.writes[].bytes], [.reads[].bytes]]) | sort'
    expect_equal "$(jq -c "$shape" each.json)" "$(jq -c "$shape" "$shared/flow.json")"
}

test_the_traces_know_each_other() {
    local script
    script=$(cd "$shared/traces" && echo job.*.rondo)
    grep -F "this run wrote 2 traces in $shared/traces/: $script, job.rondo" "$shared/said"
    mkdir moved && cp "$shared"/traces/* moved
    rondo run -o moved/other.rondo -- sh -c 'echo >other; cat other' 2>stderr
    [[ ! -s stderr ]] || fail "one trace needs no message"
    rondo info moved/job.rondo | grep -x "same run  moved/$script"
    rondo info --json "moved/$script" >info.json
    expect_json '.same_run == ["moved/job.rondo"]' info.json
    expect_status 0 rondo flow --json "moved/$script"
    grep -F 'the run has 1 more trace, moved/job.rondo' stderr
    expect_json '[.steps[] | select(.traced | not)] | length == 1' stdout
    expect_json 'all(.findings[]; .rule != "unread-data")' stdout
}

test_the_replay_leaves_the_same_files() {
    printf '#!/bin/sh\necho "$1" >>%q\nexec %q -n "$@"\n' "$PWD/launched" "$MPIEXEC" >launcher && chmod +x launcher
    expect_replay_of "$shared/traces" "$shared/run" --launcher './launcher %n'
    expect_equal 2 "$(<launched)"
    expect_json '.stages | map(.ranks)[1] == 2 and length == 3' summary.json
    expect_status 2 rondo replay "$shared/traces" --dir replayed --launcher ./launcher
    grep -F 'exists and would be changed' stderr
    expect_equal 2 "$(<launched)"
    expect_status 2 rondo replay "$shared/traces" --dir other --launcher false
    grep -F "stage 2 (stencil, of job.rondo) failed, and no later one was started; its launcher was 'false'" stderr
    [[ -e other$shared/run/settings && ! -e other$shared/run/results.tar.gz ]]
    rondo replay "$shared/traces" --dir dry --dry-run | grep -F 'stencil (job.rondo)'
    [[ ! -e dry ]]
}

test_a_dry_run_has_no_replay_times() {
    rondo replay --dry-run --json "$shared/traces" >needs.json
    expect_json '.bytes > 0 and (.stages | length > 1 and all(has("original_start") and (has("replay_start") | not)))' needs.json
}

test_each_job_of_a_loop_has_its_own_inputs_and_outputs() {
    run_script bash 'exec 3>log
        for i in 1 2 3; do
            mkdir out; echo "round $i" >&3; printf "%${i}s" >note
            "$MPIEXEC" -n 2 "$STENCIL" 10 out
            cat note out/plot_* >"all.$i"; mv out "kept.$i"
        done'
    expect_json '[.steps[] | select(.mpi) | .id] as $jobs | [.steps[] | select(.program == "cat") | .id] as $cats |
        ($jobs | length) == 3 and
        [.files[] | select(.path | test("kept.*plot")) | [.writers[0], .readers[0]]] == ([$jobs, $cats] | transpose) and
        [.files[] | select(.path | endswith("/note")) | [.bytes, .readers[0]]] == ([[1, 2, 3], $cats] | transpose)' flow.json
    expect_replay_of traces "$PWD/run"
}

test_a_script_that_ends_by_becoming_its_launcher() {
    run_script sh 'mkdir out; exec "$MPIEXEC" -n 2 "$STENCIL" 10 out'
    grep -F 'this run wrote 2 traces' said
    expect_json '(.steps | map(.program)) == ["sh", "mkdir", "stencil"] and all(.steps[]; .traced)' flow.json
    expect_replay_of traces "$PWD/run"
    rm -r run traces
    run_script sh '"$MPIEXEC" -n 2 "$STENCIL" 10 .; exec "$MPIEXEC" -n 2 "$STENCIL" 20 .'
    expect_json '(.steps | map(.program)) == ["sh", "stencil", "stencil"] and .caveats == []' flow.json
}

test_a_job_with_its_own_trace_in_another_directory() {
    mkdir elsewhere
    run_script sh 'mkdir out; "$MPIEXEC" -n 2 rondo run -o ../elsewhere/mpi.rondo -- "$STENCIL" 10 out; cat out/plot_* >all'
    rondo flow --json traces elsewhere >flow.json
    expect_json '(.steps | map([.program, .parent])) == [["sh", null], ["mkdir", 1], ["stencil", 1], ["cat", 1]]' flow.json
}

test_a_script_that_becomes_another_program_after_a_job() {
    run_script bash 'seq 9 >a; "$MPIEXEC" -n 2 "$STENCIL" 10 .; exec wc a >b'
    expect_replay_of traces "$PWD/run"
}

test_a_job_is_the_writer_of_its_redirected_output() {
    local shell
    cp "$shared/runs_command" .
    for shell in sh bash; do
        rm -rf run traces
        run_script $shell 'seq 3 >a; "$MPIEXEC" -n 2 ../runs_command "seq 50" >printed; wc -l printed >/dev/null'
        expect_users 'a: seq > ' 'printed: runs_command > wc'
        expect_json ".files[] | select(.path | endswith(\"/printed\")) | .writes[0] | .inferred and .bytes == $(wc -c <run/printed)" flow.json
    done
}

test_a_job_without_a_launcher_is_one_step() {
    run_script sh '"$STENCIL" 10 .; seq 9 >a'
    expect_json '(.steps[1:] | map([.program, .mpi, .exit_status])) == [["stencil", true, 0], ["seq", false, 0]] and
        .caveats == []' flow.json
}

test_a_log_of_both_outputs_has_its_size() {
    echo '#include <stdio.h>
        int main(void) { for (int i = 0; i < 300; i++) { fprintf(stderr, "%050d", i); printf("%021d", i); } }' >both.c
    $CC -o both both.c
    run_script bash '../both >own 2>&1; { ../both; ../both; } >inherited 2>&1; true'
    expect_json '[.files[] | select(.writers != []) | .bytes] == [21300, 42600]' flow.json
    expect_replay_of traces "$PWD/run"
}

test_what_the_traces_lack_is_said() {
    mkdir traces
    cp "$shared"/traces/job.*.rondo traces
    rondo flow --json traces >flow.json
    expect_json '.caveats | length == 1 and (.[0] | test("step [0-9]+ .* has no trace here"))' flow.json
    expect_status 0 rondo replay --dry-run traces
    grep -F '1 job has no trace here' stderr
    expect_status 137 rondo run -o traces/killed.rondo -- sh -c 'echo >a; kill -9 $$'
    await_saver
    rondo flow --json traces >flow.json 2>said
    grep -F 'killed.rondo.spool is the spool of a job that died' said
    expect_json '.caveats | length == 2' flow.json
    rondo recover traces/killed.rondo.spool -o traces/killed.rondo 2>said >&2
    rondo flow --json traces >flow.json 2>said
    expect_json 'all(.caveats[]; test("is the spool") | not)' flow.json
}

test_a_wrapper_script_for_each_rank() {
    mkdir -p run/out traces
    (cd run && launch 2 rondo run -o ../traces/job.rondo -- sh -c \
        'r=${PMI_RANK-$PMIX_RANK}; echo a >before.$r; "$0" 10 out; cat out/restart_*.r$r >after.$r' "$shared/stencil") 2>said
    grep -F 'each task of this run writes a trace of its own' said
    rondo info --json traces/job.rondo >info.json
    expect_json '.same_run | length == 2' info.json
    expect_replay_of traces "$PWD/run"
}

test_separate_jobs_are_linked_only_by_their_files() {
    mkdir -p run/out traces && cd run
    launch 2 rondo run -o ../traces/simulate.rondo -- "$shared/stencil" 10 out
    rondo run -o ../traces/other.rondo -- dd if=/dev/zero of=other bs=100 count=1 status=none
    rondo run -o ../traces/copy.rondo -- cp --reflink=never out/plot_000010.dat copy
    cd ..
    rondo flow --json traces traces/copy.rondo >flow.json
    expect_json '(.steps | map(.program)) == ["stencil", "dd", "cp"] and .findings[-1].steps == [1, 3]' flow.json
    expect_replay_of traces "$PWD/run"
    rondo report traces/simulate.rondo traces/copy.rondo | grep -c 'id="flow"'
    rondo report traces/simulate.rondo traces/other.rondo >compared.html
    expect_equal 0 "$(grep -c 'id="flow"' compared.html)"
    rondo report --together traces/simulate.rondo traces/other.rondo | grep -c 'id="flow"'
}

test_files_are_followed_through_their_names() {
    mkdir -p run/real && ln -s real run/old_link
    run_script sh 'seq 100 >a; ln a hard; rm a; wc -l hard >/dev/null
        mkdir d; seq 200 >d/f; mv d e; ln -s ../e/f real/link; head -n 1 real/link >/dev/null
        seq 300 >real/g; tac "$PWD/old_link/g" >/dev/null
        seq 10 >again; sort again >/dev/null; yes | head -n 5 >again; uniq again >/dev/null'
    expect_users 'hard: seq > wc' 'e/f: seq > head' 'real/g: seq > tac' 'again: seq > sort' 'again: head > uniq'
}

test_a_program_that_is_built_and_run_is_read() {
    run_script sh 'cp --reflink=never "$(command -v cat)" tool; ./tool ../script >/dev/null'
    expect_users 'tool: cp > tool'
}

test_the_findings_name_what_was_planted() {
    local healthy='make() { dd if=/dev/zero of=$1 bs=100k count=1 status=none; }; make scratch; md5sum scratch >sum'
    run_script sh "$healthy"
    rondo flow --json --shared "$PWD/run" traces >flow.json
    expect_json '(.findings | map(.rule)) == ["critical-chain"]' flow.json
    rm -r run traces
    run_script sh "$healthy"'; make waste; rm waste scratch; make input; for i in 1 2 3; do cksum input >>sum; done'
    expect_json '(.findings | map(.rule) | sort) == ["critical-chain", "repeated-input", "unread-data"]' flow.json
    rondo diagnose --json --shared "$PWD/run" traces/job.rondo "$root/tests/golden/v2-stencil.rondo" >findings.json
    expect_json '[.findings[] | select(.steps) | select(.rule != "critical-chain") | [.rule, (.files[] | split("/")[-1])]] | sort ==
        [["repeated-input", "input"], ["shared-temporary", "scratch"], ["unread-data", "waste"]]' findings.json
}

test_the_chain_takes_the_branch_that_ends_last() {
    run_script sh 'mkfifo gate; cat gate & seq 5 >a; sleep 0.3; tee gate </dev/null; wait; wc -l a >b'
    expect_json '(.steps | map({key: (.id | tostring), value: .program}) | from_entries) as $names |
        [.findings[-1].steps[] | $names[tostring]] | . == ["mkfifo", "cat", "wc"] or . == ["mkfifo", "seq", "sleep", "tee", "wc"]' flow.json
}

test_the_chain_follows_a_pipe_to_its_writer() {
    echo 'sleep 0.3; exec seq 5' >producer
    run_script sh 'sh ../producer | sort | tac >a; "$MPIEXEC" -n 2 "$STENCIL" 10 . | tee log >/dev/null'
    expect_json '(.steps | map({key: (.id | tostring), value: .program}) | from_entries) as $names |
        [.steps[] | select(.piped_from) | [$names[.piped_from | tostring], .program]] ==
            [["sh", "sort"], ["sort", "tac"], ["stencil", "tee"]]' flow.json
    rm -r run traces
    run_script sh 'sleep 0.5 | sort'
    expect_json '.findings[-1] | .steps == [2, 3] and (.advice | test("^Begin with step 2.*pipe for step 3"))' flow.json
}

test_the_chain_ignores_what_a_step_leaves_running() {
    echo 'flock lock cat gate >/dev/null & sleep 0.3' >starter
    echo 'exec dash ../starter' >wrapper
    run_script sh 'mkfifo gate; sh ../wrapper; seq 5 >a; tee gate </dev/null; flock lock true'
    expect_json '(.steps | map({key: (.id | tostring), value: .program}) | from_entries) as $names |
        [.findings[-1].steps[] | $names[tostring] | select(test("sh$") | not)][:4] == ["mkfifo", "sleep", "seq", "tee"]' flow.json
}

test_stats_and_the_graph_add_up_the_traces() {
    local trace
    for trace in "$shared"/traces/*; do rondo dump --json "$trace"; done >calls.jsonl
    jq -sc 'group_by(.program // "stencil")[] | [.[0].program // "stencil", length]' calls.jsonl >expected
    rondo stats --json --by program "$shared/traces" | jq -c '.groups[] | [.name, ([.calls[].count] | add)]' | sort >actual
    expect_same expected actual
    rondo stats --by rank "$shared/traces" | grep -E 'job\.[0-9]+\.rondo:[0-9]+ \(tar\)$' >/dev/null
    rondo dfg --json "$shared/traces" >graph.json
    expect_json --slurpfile calls calls.jsonl '([.nodes[].count] | add) == ($calls | map(select(.file != null and .layer != "mpi")) | length)' graph.json
    rondo dfg --json --together "$shared"/traces/* | cmp - graph.json
}

test_perfetto_has_all_traces_on_one_clock() {
    rondo export --format perfetto "$shared/traces" -o all.json
    expect_json --slurpfile flow "$shared/flow.json" '.traceEvents | ($flow[0].steps[2] | [.start, .start + .seconds]) as [$from, $to] |
        (map(select(.name == "process_name")) | (map(.pid) | length == (unique | length)) and
            any(.args.name | startswith("job.rondo: rank 1 (stencil, "))) and
        (map(select(.name == "MPI_Allreduce") | .ts / 1e6) | length > 0 and min > $from and min < $to)' all.json
    expect_status 2 rondo export --format csv "$shared/traces"
    grep -F 'holds one trace, and 2 were given' stderr
}

test_names_stay_text() {
    run_script sh 'cp "$(command -v seq)" "<b>&\"x"; "./<b>&\"x" 99 >"$(printf "<i>\033\377\\\\\"")"; cat ./"<i>"* >/dev/null'
    rondo report traces -o page.html
    rondo flow traces >text
    rondo flow traces -o flow.svg
    rondo info traces/job.rondo >>text
    rondo stats --by rank,program traces >>text
    grep -F '&lt;b&gt;&amp;&quot;x' page.html flow.svg >/dev/null
    expect_equal 0 "$(cat page.html flow.svg text | grep -c -a -e $'\033' -e $'\377')"
    expect_equal 0 "$(cat page.html flow.svg | grep -c -e '<b>&' -e '<i>[\]')"
}

test_bad_input_is_named() {
    mkdir empty mixed && cp "$shared"/traces/* mixed && echo text >mixed/bad.rondo
    expect_status 2 rondo flow empty
    grep -F 'holds no file that ends in .rondo' stderr
    expect_status 2 rondo stats mixed
    grep -F 'mixed/bad.rondo: not a Rondo trace' stderr
    rm mixed/bad.rondo
    expect_status 2 rondo flow mixed -o mixed/job.rondo
    grep -F 'would replace the input' stderr
    expect_status 2 rondo replay mixed --dir replayed --record again.rondo
    expect_status 2 rondo diagnose --view time mixed
    expect_status 2 rondo replay mixed --dir replayed --launcher 'srunx -n %n'
    grep -F "cannot find the launcher 'srunx'" stderr
    [[ ! -e replayed ]]
}

run_cases "$@"
