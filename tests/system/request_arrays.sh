#!/usr/bin/env bash
# The arrays of MPI_Waitany and its relatives are stored as changes. The oracle is the program's own account of them.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

styles=(nulled swapped shifted refilled persistent copied shuffled)

setup() {
    compile tests/programs/request_arrays.c
}

# tags_in TRACE: prints the program's account from the trace, naming each request by the tag of its receive.
tags_in() {
    # shellcheck disable=SC2016 # variables of jq
    rondo dump --json "$1" | jq -nc 'foreach inputs as $call ({MPI_REQUEST_NULL: -1};
        if $call.call == "MPI_Irecv" or $call.call == "MPI_Recv_init" then .[$call.args.request] = $call.args.tag else . end;
        . as $tags | $call | select(.args.requests) |
            [.call, (.args.requests | map($tags[.])), (.args.status // .args.statuses | map($tags[.request]))])'
}

test_every_way_of_keeping_the_array_is_recorded() {
    local style
    for style in "${styles[@]}"; do
        RONDO_OUTPUT=$style.rondo launch 1 "$shared/request_arrays" "$style" 9 40 >expected
        tags_in "$style.rondo" >actual
        expect_same expected actual
        rondo filter --layer mpi "$style.rondo" -o filtered.rondo >/dev/null
        tags_in filtered.rondo >actual
        expect_same expected actual
        launch 1 rondo replay "$style.rondo" --dir replayed --no-delay --json >summary
        expect_json '.calls > 0 and .not_reached == 0' summary
    done
    python3 -B "$root/tests/decoder/compare.py" "$build/bin/rondo" "${styles[@]/%/.rondo}"
}

# The same 8,000 receives, in arrays that are 50 times as long. The order of each takes twice the bits.
test_the_size_does_not_grow_with_the_square_of_the_array() {
    local style
    for style in nulled swapped shifted refilled persistent; do
        RONDO_OUTPUT=short.rondo launch 1 "$shared/request_arrays" "$style" 40 200 quiet
        RONDO_OUTPUT=long.rondo launch 1 "$shared/request_arrays" "$style" 2000 4 quiet
        rondo info --json long.rondo >info.json
        expect_json ".complete and .bytes.calls < 3 * $(rondo info --json short.rondo | jq .bytes.calls)" info.json
    done
}

run_cases "$@"
