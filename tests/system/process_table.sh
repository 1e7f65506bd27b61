#!/usr/bin/env bash
# A trace keeps each process's program, arguments, parent and ending. The traced scripts say what those must be.
# shellcheck disable=SC2016 source=tests/lib.sh # variables of jq and of the traced shells
. "$(dirname "$0")/../lib.sh"

way=preloaded

# processes TRACE: prints "COMMAND < PARENT'S PROGRAM: ENDING" for each.
processes() {
    rondo info --json "$1" | jq -r '.processes as $all | $all[] |
        "\(.command) < \(if .parent then $all[.parent].program else "" end): \(.exit_status // (.signal | values | -.) // "?")"'
}

expect_decoder_agrees() {
    python3 -B "$root/tests/decoder/compare.py" "$build/bin/rondo" "$@"
}

has_process() {
    processes "$1" | grep -F "$2"
}

test_commands_parents_and_endings() {
    local shell
    echo 'seq 3 >a; sleep 0; sh -c "exit 7"; sh -c "kill -9 \$\$"; env cat a >b; exit 3' >script
    for shell in sh bash; do
        expect_status 3 rondo run -o job.rondo -- $shell script
        printf '%s\n' "$shell script < : 3" "seq 3 < $shell: 0" "sleep 0 < $shell: 0" "sh -c exit 7 < $shell: 7" \
            "sh -c kill -9 \$\$ < $shell: -9" "env cat a < $shell: ?" "cat a < $shell: 0" >expected
        processes job.rondo >actual
        expect_same expected actual
        rondo dump --json job.rondo | jq -r 'select(.bytes > 0 and (.file | test("/[ab]$"))) | .program' | uniq >actual
        expect_equal $'seq\ncat' "$(<actual)"
        expect_decoder_agrees job.rondo
    done
}

test_one_process_has_its_exit_status() {
    expect_status 1 rondo run -o job.rondo -- cat missing
    expect_equal 'cat missing < : 1' "$(processes job.rondo)"
}

test_every_output_names_the_program() {
    rondo run -o job.rondo -- sh -c 'dd if=/dev/zero of=a bs=1 count=50000 status=none; cat a >b; true'
    local rank
    rank=$(rondo info --json job.rondo | jq '.processes[] | select(.program == "dd") | .rank')
    rondo info job.rondo | grep -F "rank $rank, exit 0: dd if="
    rondo stats --by rank job.rondo | grep -F "$rank (dd)"
    rondo diagnose --view process job.rondo | grep -F "rank $rank (dd)"
    rondo dump --rank "$rank" job.rondo | grep -F '  # dd if='
    rondo dump --loops job.rondo | grep -F "rank $rank (dd)"
    rondo counters job.rondo | grep -Fx "# program of rank $rank: dd"
    rondo export --format csv --rank "$rank" job.rondo | sed -n '1p;$p' | sed 's/.*,//' | paste -s | grep -x $'program\tdd'
    rondo export --format perfetto job.rondo | grep -F "rank $rank (dd, "
    rondo report job.rondo | grep -cF "rank $rank (dd)"
}

test_like_processes_fold() {
    local count sizes=()
    for count in 100 1100; do
        rondo run -o $count.rondo -- sh -c 'echo >a; for i in $(seq $0); do /bin/true --input "part_$i.dat" --seed $((7 * i)); done' $count
        rondo info --json $count.rondo >info.json
        expect_json --argjson n $count '[.processes[] | select(.program == "true") | .command] ==
            [range(1; $n + 1) | "/bin/true --input part_\(.).dat --seed \(7 * .)"]' info.json
        sizes+=("$(jq '.bytes | .total - .calls - .timing' info.json)")
    done
    # Only their times are left, and those take two bytes each even on a busy machine.
    (((sizes[1] - sizes[0]) < 1000 * 4)) || fail "1,000 processes took $((sizes[1] - sizes[0])) bytes"
    rondo info 1100.rondo | grep -F '1,100 like /bin/true'
}

test_secrets_and_excluded_arguments_are_not_kept() {
    RONDO_APP_EXCLUDE='basename' rondo run -o job.rondo -- sh -c 'echo >a; /bin/true --password=$0; basename $0 >b; true' hunter2
    processes job.rondo | tail -n +2 >actual
    printf '%s\n' '/bin/true --password=*** < sh: 0' 'basename < sh: 0' >expected
    expect_same expected actual
}

test_a_filter_keeps_the_processes_and_anonymizing_renames_them() {
    rondo run -o job.rondo -- sh -c 'seq 4711 >a; tac a >b; tac b >c; true'
    rondo filter --file '/b$' job.rondo -o b.rondo
    expect_equal "$(processes job.rondo)" "$(processes b.rondo)"
    rondo filter --anonymize job.rondo -o public.rondo
    rondo info --json public.rondo >info.json
    expect_json '.workflow == null and (.processes | map(.command) | .[2] == .[3] and .[1] != .[2] and
        all(test("seq|tac|4711") | not))' info.json
}

test_a_process_that_outlives_the_first() {
    mkfifo gate
    rondo run -o job.rondo -- sh -c 'echo >a; sh -c "read x <gate; echo >b; exit 5" & true'
    echo >gate
    await has_process job.rondo 'exit 5 < sh: 5'
    rondo dump --json --file '/b$' job.rondo | jq -e '.program == "sh"'
    expect_decoder_agrees job.rondo
}

test_a_killed_script_is_recovered_with_its_processes() {
    expect_status 137 rondo run -o job.rondo -- sh -c 'echo >a; tac a >b; kill -9 $$'
    await compgen -G 'job.rondo.spool/*.1.copy'
    rondo recover job.rondo.spool >/dev/null
    expect_equal 'tac a < sh: 0' "$(processes job.rondo | tail -n 1)"
    rondo stats --by program job.rondo | grep -c ' tac$'
}

test_ranks_with_other_commands_and_their_children() {
    compile tests/programs/runs_command.c
    cp "$shared/runs_command" second
    LD_PRELOAD=$build/yield.so "$MPIEXEC" -n 2 rondo run -o job.rondo -- "$shared/runs_command" : \
        -n 2 rondo run -o job.rondo -- ./second : -n 1 rondo run -o job.rondo -- ./second 'exec seq 9 >a' </dev/null
    rondo info job.rondo >text
    grep -F "ranks 0..1: $shared/runs_command" text
    grep -F 'ranks 2..3: ./second' text
    grep -F 'child of rank 4, exit 0: seq 9' text
    rondo stats --json --by rank,program job.rondo >stats.json
    expect_json '[.groups[] | select(.program != "sh") | [.rank, .program]] | sort ==
        [[0, "runs_command"], [1, "runs_command"], [2, "second"], [3, "second"], [4, "second"], [4, "seq"]]' stats.json
    expect_decoder_agrees job.rondo
}

test_an_strace_log_names_its_processes() {
    strace -f -tt -T -y -o log sh -c 'seq 3 >a; tac a missing >b; true' 2>/dev/null
    rondo import strace log -o job.rondo >/dev/null 2>&1
    expect_equal $'seq 3 < sh: 0\ntac a missing < sh: 1' "$(processes job.rondo | tail -n +2)"
    rondo flow --json job.rondo >flow.json
    expect_json '.files[] | select(.path | endswith("/a")) | [.writers, .readers] == [[2], [3]]' flow.json
}

run_cases "$@"
