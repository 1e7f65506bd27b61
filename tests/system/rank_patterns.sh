#!/usr/bin/env bash
# Traces programs whose peers, offsets and file names are formulas in the rank and the step. The trace stores the
# formulas, and must give back the exact values, which jq computes again here.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    compile tests/programs/rank_patterns.c
}

# check_pattern PATTERN EXPECTED ACTUAL: runs 5 steps on 8 ranks, then the replay.
check_pattern() {
    mkdir out
    record job.rondo 8 "$shared/rank_patterns" 5 out "$1"
    jq -cn --arg out "$PWD/out" "range(8) as \$rank | range(5) as \$step | $2" >expected
    jq -c "$3" job.rondo.jsonl >actual
    expect_same expected actual
}

test_subcommunicator_peers() {
    check_pattern subcommunicators '(3 - ($rank / 2 | floor)) as $place |
        [$rank, ($rank + 1) % 2, ($rank + 1) % 2], [$rank, ($place + 1) % 4, ($place + 3) % 4]' \
        'select(.call == "MPI_Sendrecv") | [.rank, .args.dest, .args.source]'
    launch 8 rondo replay job.rondo --dir replayed
}

test_butterfly_partners() {
    check_pattern butterfly '(1, 2, 4) as $bit |
        [$rank, if $rank % (2 * $bit) < $bit then $rank + $bit else $rank - $bit end, $step]' \
        'select(.call == "MPI_Sendrecv") | [.rank, .args.dest, .args.sendtag]'
    launch 8 rondo replay job.rondo --dir replayed
}

test_3d_offsets() {
    check_pattern strides 'range(4) as $z | range(4) as $y | [$rank, 512 * $step +
        64 * (4 * ($rank / 4 | floor) + $z) + 8 * (4 * (($rank / 2 | floor) % 2) + $y) + 4 * ($rank % 2)]' \
        'select(.call == "pwrite") | [.rank, .offset]'
    expect_faithful_replay job.rondo 8
}

test_grouped_names() {
    check_pattern names '[$rank, "\($out)/group00\($rank / 4 | floor).\($step)", 64 * ($rank % 4)]' \
        'select(.call == "pwrite") | [.rank, .file, .offset]'
    expect_faithful_replay job.rondo 8
}

run_cases "$@"
