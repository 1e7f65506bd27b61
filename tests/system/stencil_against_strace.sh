#!/usr/bin/env bash
# Compares the trace of examples/stencil.c with what strace sees in the same run.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    compile examples/stencil.c
}

# "RANK CALL FILE OFFSET BYTES" for the reads and writes in ./out. Any but a pread or pwrite stays as strace wrote it.
transfers_by_strace() {
    local rank
    for ((rank = 0; rank < $1; rank++)); do
        cat "strace.$rank".* | grep -F "<$PWD/out/" |
            sed -E "s/^(pread|pwrite)64\([0-9]+<(.*)>, .*, ([0-9]+)\) += ([0-9]+)$/$rank \1 \2 \3 \4/"
    done
}

compare_with_strace() {
    mkdir out
    record job.rondo "$1" sh -c 'exec strace -ff --seccomp-bpf -y -s 0 -o "strace.${PMI_RANK-$PMIX_RANK}" "$@"' sh \
        -e trace=read,write,pread64,pwrite64,readv,writev,preadv,pwritev,preadv2,pwritev2 "$shared/stencil" 30 out
    transfers_by_strace "$1" >expected
    jq -r 'select(.layer == "posix" and has("bytes")) | "\(.rank) \(.call) \(.file) \(.offset) \(.bytes)"' \
        job.rondo.jsonl >actual
    expect_same expected actual

    # MPI's transport and start-up use files too, but none of the job's.
    expect_json -s --arg out "$PWD/out" 'map(select(.layer == "posix")) | all(.file | startswith($out))' job.rondo.jsonl
    expect_equal job.rondo "$(find . -name '*.rondo*' ! -name '*.jsonl' -printf '%P\n')"
}

test_1_rank_equals_strace() { compare_with_strace 1; }
test_2_ranks_equal_strace() { compare_with_strace 2; }
test_5_ranks_equal_strace() { compare_with_strace 5; }
test_16_ranks_equal_strace() { compare_with_strace 16; }

test_romio_writes_are_beneath_the_collective_once() {
    mkdir out
    record job.rondo 4 "$shared/stencil" 20 out
    jq -c 'select(.call == "pwrite" and (.file | test("/plot_")))' job.rondo.jsonl >beneath
    expect_json -s --argjson size "$(cat out/plot_* | wc -c)" \
        'all(.depth == 1) and (map(.bytes) | add) == $size' beneath
    jq -rn 'foreach inputs as $call (null; if $call.depth == 0 then $call.call else . end;
        select($call.depth > 0 and $call.call == "pwrite"))' job.rondo.jsonl | uniq >callers
    expect_equal MPI_File_write_all "$(cat callers)"
}

test_peers_are_the_grid_neighbours() {
    mkdir out
    record job.rondo 6 "$shared/stencil" 1 out
    expect_equal '0:2 0:1 1:3 1:0 2:0 2:4 2:3 3:1 3:5 3:2 4:2 4:5 5:3 5:4' \
        "$(jq -rs 'map(select(.call == "MPI_Isend") | "\(.rank):\(.args.dest)") | join(" ")' job.rondo.jsonl)"
}

run_cases "$@"
