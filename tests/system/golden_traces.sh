#!/usr/bin/env bash
# The traces in tests/golden were written by earlier releases. They must still dump the same calls, and replay.
# NAME.sha256 holds the SHA-256 of `rondo dump --json NAME.rondo`.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

test_golden_traces_dump_as_they_did() {
    local trace
    for trace in "$root"/tests/golden/*.rondo; do
        expect_equal "$(<"${trace%.rondo}.sha256")" "$(rondo dump --json "$trace" | sha256sum | cut -c -64)"
    done
}

# tests/decoder was written from docs/format.md alone. A change of the format must change that page and the decoder.
test_a_decoder_written_from_the_specification_agrees() {
    python3 -B "$root/tests/decoder/compare.py" "$build/bin/rondo" "$root"/tests/golden/*.rondo
}

test_a_golden_partial_trace_keeps_its_stops() {
    rondo info --json "$root/tests/golden/v1-partial.rondo" >info.json
    expect_json '.partial and (.stops | map([.ranks, .call])) == [["2", "open"], ["0-1", "MPI_Allreduce"]]' info.json
}

test_a_golden_trace_keeps_what_was_unseen() {
    rondo info --json "$root/tests/golden/v2-unseen.rondo" >info.json
    expect_json '.complete == false and (.unseen | map([.kind, (.files | length)])) == [["descriptors", 2]]' info.json
}

test_a_golden_trace_keeps_its_processes() {
    rondo flow --json "$root/tests/golden/v2-processes.rondo" >flow.json
    expect_json '.steps | map([.command, .parent, .exit_status, .signal]) | .[1:] == [["seq 1000", 1, 0, null],
        ["tac numbers missing", 1, 1, null], ["tee part1", 1, 0, null], ["head -c 10 part1", 1, 0, null],
        ["head -c 20 part2", 1, 0, null], ["cat pipe", 1, null, 15]]' flow.json
    expect_json '[.steps[] | select(.piped_from) | [.piped_from, .id]] == [[3, 4]]' flow.json
}

test_golden_traces_replay() {
    local name trace names=(posix stencil taskfarm hdf5 exact children)
    ! mpi_has MPI_Isendrecv || names+=(mpi)
    for name in "${names[@]}"; do
        for trace in "$root"/tests/golden/*-"$name".rondo; do
            rm -rf replayed
            launch "$(rondo info --json "$trace" | jq .ranks)" rondo replay "$trace" --dir replayed --json >summary.json
            expect_json '.calls > 0 and .layers.posix.replay_bytes == .layers.posix.original_bytes' summary.json
        done
    done
}

test_golden_trees_replay_in_order() {
    local trace
    for trace in "$root"/tests/golden/*-{tree,pipeline,aarch64,processes}.rondo; do
        rondo replay "$trace" --dir "${trace##*/}" --no-delay --json >summary.json
        expect_json '.calls > 0 and .differed == 0' summary.json
    done
}

run_cases "$@"
