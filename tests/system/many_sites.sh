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
    expect_json '.bytes.calls < 550' info.json
}

# The size of all the times depends on the machine's noise, which decides how many timers are not minor. Those can be
# at most 200 of the 290 sites' timers, since each holds 0.5% of the time.
test_a_minor_timer_takes_few_bytes() {
    PYTHONPATH=$root/tests/decoder python3 -B -c '
import decode, json, sys
timing = decode.Trace(sys.argv[1]).timings[0]
print(json.dumps({"timers": len(timing.minor), "bytes": timing.minor_bytes}))' "$shared/job.rondo" >minor.json
    expect_json '.timers >= 90 and .bytes / .timers < 3.5' minor.json
}

test_the_second_reader_agrees() {
    python3 -B "$root/tests/decoder/compare.py" "$build/bin/rondo" "$shared/job.rondo"
}

test_it_replays() {
    launch 2 rondo replay "$shared/job.rondo" --dir replayed
}

run_cases "$@"
