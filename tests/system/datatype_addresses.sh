#!/usr/bin/env bash
# Traces a program whose datatypes hold heap addresses and offsets in a file. The program's own account says what the
# trace must keep, and a separate PMPI tool says which blocks the job and its replay packed.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    compile tests/programs/scattered_blocks.c
    $MPICC -D_GNU_SOURCE -O2 -o plain "$root/tests/programs/scattered_blocks.c"
    $MPICC -O2 -shared -fPIC -o print_blocks.so "$root/tests/programs/print_blocks.c"
}

# run_job RANKS MODE: leaves the displacements of each datatype in ./expected and ./actual.
run_job() {
    rm -rf out
    mkdir out
    record job.rondo "$1" "$shared/scattered_blocks" out "$2"
    cat out/expected.* >expected
    jq -c 'select(.depth == 0).args.displacements | values' job.rondo.jsonl >actual
}

test_replay_packs_the_same_blocks_and_file_offsets_stay_exact() {
    local mode
    for mode in buffer bottom; do
        rm -rf replayed job.0* replay.0*
        run_job 2 "$mode"
        expect_equal 4 "$(wc -l <expected)"
        expect_equal "$(sed -n 'p;n' expected)" "$(sed -n 'p;n' actual)"
        expect_equal 1 "$(sed -n 'n;p' actual | sort -u | wc -l)"
        BLOCK_LOG=job PRELOAD=$shared/print_blocks.so launch 2 "$shared/plain" out "$mode"
        BLOCK_LOG=replay PRELOAD=$shared/print_blocks.so launch 2 rondo replay job.rondo --dir replayed
        expect_same job.00 replay.00
        expect_same job.01 replay.01
        expect_equal "$(stat -c %s out/data)" "$(stat -c %s "$(find replayed -name data)")"
    done
}

test_displacements_that_matter_stay_exact() {
    local mode
    for mode in view target extent nested; do
        run_job 2 "$mode"
        expect_same expected actual
    done
}

test_the_trace_hardly_grows_with_the_ranks() {
    local ranks sizes=()
    for ranks in 4 12; do
        RONDO_LAYERS=mpi,mpiio run_job "$ranks" buffer
        sizes+=("$(rondo info --json job.rondo | jq .bytes.calls)")
    done
    ((sizes[1] <= sizes[0] + 40)) || fail "the calls grew from ${sizes[0]} to ${sizes[1]} bytes"
}

run_cases "$@"
