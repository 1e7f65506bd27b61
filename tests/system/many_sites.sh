#!/usr/bin/env bash
# Traces a program with enough call sites for the coded layout and for minor timers.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    compile tests/programs/many_sites.c
    RONDO_LAYERS=mpi record job.rondo 2 "$shared/many_sites" >expected
}

test_every_call_and_site_is_kept_in_few_bytes() {
    jq -r 'select(.rank == 1).call' "$shared/job.rondo.jsonl" | grep -v -e Init -e Finalize | sort | uniq -c |
        awk '{ print $2, $1 }' >actual
    expect_same "$shared/expected" actual
    rondo info --json "$shared/job.rondo" >info.json
    expect_json '.bytes.calls < 550 and .bytes.timing < 1800' info.json
}

test_the_second_reader_agrees() {
    python3 -B "$root/tests/decoder/compare.py" "$build/bin/rondo" "$shared/job.rondo"
}

test_it_replays() {
    launch 2 rondo replay "$shared/job.rondo" --dir replayed
}

run_cases "$@"
