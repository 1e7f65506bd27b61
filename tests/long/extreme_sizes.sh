#!/usr/bin/env bash
# Tests jobs with very many files, requests or arguments, with values past 32 bits, and with uneven work on the ranks.
# Counts, values and totals must stay exact.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    compile tests/programs/extreme_sizes.c -pthread
}

# run RANKS ARGUMENT...
run() {
    mkdir -p out
    RONDO_OUTPUT=job.rondo launch_traced "$1" "$shared/extreme_sizes" "${@:2}"
    rondo stats --json job.rondo >stats.json
    rondo info --json job.rondo >info.json
    expect_json .complete info.json
}

test_100000_files() {
    run 1 files
    expect_json '.calls | .open.count == 100000 and .write.bytes == 300000 and .unlink.count == 100000' stats.json
    seq 0 40503 $((99999 * 40503)) | xargs printf "$PWD/out/%x\n" >expected
    rondo dump --json job.rondo | sed -n 's/.*"call":"write".*"file":"\([^"]*\)".*/\1/p' >actual
    expect_same expected actual
}

test_10000_pending_requests() {
    run 2 requests
    expect_json '.calls | .MPI_Irecv.count == 20000 and .MPI_Isend.bytes == 80000' stats.json
    rondo dump --json job.rondo | grep MPI_Waitall >waits
    expect_json -s 'map(.args.requests | unique | length) == [20000, 20000]' waits
    launch 2 rondo replay job.rondo --dir replayed --no-delay --json >summary
    expect_json '.differed == 0 and .left_out == 0' summary
}

test_500_arguments() {
    run 2 uneven {1..499}
    expect_equal "$shared/extreme_sizes uneven $(echo {1..499})" "$(jq -r .command info.json)"
    run 2 uneven /a/long/path/to/input/file/{1..499}
    expect_json '.command | test("extreme_sizes uneven /a/long/path/to/input/file/1 .*[.]{3}$")' info.json
}

test_values_past_32_bits() {
    run 1 values
    expect_json ".calls.MPI_Send.bytes == $((6 << 30))" stats.json
    rondo dump --json job.rondo >calls
    expect_json -s "map(select(.call | test(\"write\")).offset) == [$((5 << 30 | 1)), $((5 << 30 | 1))]" calls
}

test_overlapping_threads_are_busy_no_longer_than_the_job() {
    run 1 threads
    expect_json '.most_io.seconds > 0 and .most_io.seconds <= .seconds' info.json
    expect_json '.calls.pwrite.count == 80000 and all(.calls[]; .seconds >= 0 and .seconds < infinite)' stats.json
}

test_totals_equal_the_sums_over_uneven_ranks() {
    local ranks rank
    for ranks in 2 3 5; do
        rm -rf out
        run "$ranks" uneven
        expect_all_written job.rondo
        expect_equal "$(cat out/* | wc -c)" "$(jq .calls.write.bytes stats.json)"
        for ((rank = 0; rank < ranks; rank++)); do
            expect_equal $((rank % 2 == 0 && rank > 0 ? 0 : 10 * rank + 10)) \
                "$(rondo stats --json --rank "$rank" job.rondo | jq '.calls.write.bytes // 0')"
        done
    done
}

run_cases "$@"
