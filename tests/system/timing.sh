#!/usr/bin/env bash
# Recorded and replayed seconds against outside clocks. The bounds allow for a busy machine.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    compile tests/programs/late_rank.c
    local start=$EPOCHREALTIME
    record job.rondo 2 ./late_rank 20 100 0 >waited
    jq -n "$EPOCHREALTIME - $start" >wall
}

test_call_seconds_agree_with_the_programs_clock() {
    rondo stats --json "$shared/job.rondo" >stats.json
    expect_json --slurpfile waited "$shared/waited" \
        '.calls.MPI_Barrier.seconds / ($waited | add) | . > 0.85 and . < 1.05' stats.json
}

test_the_replay_takes_the_recorded_time() {
    local start=$EPOCHREALTIME
    launch 2 rondo replay "$shared/job.rondo" --dir replayed --json >result.json
    expect_json --slurpfile wall "$shared/wall" "($EPOCHREALTIME - $start) as \$took |
        .original_seconds >= 1.95 and .original_seconds <= \$wall[0] and
        .replay_seconds >= 1.6 and .replay_seconds <= \$took and .replay_seconds <= 2 * \$wall[0]" result.json
}

test_delays_can_be_scaled_or_dropped() {
    launch 2 rondo replay "$shared/job.rondo" --dir replayed --json --speed 4 >scaled.json
    expect_json '.replay_seconds > 0.4 and .replay_seconds < 0.75 * .original_seconds' scaled.json
    launch 2 rondo replay "$shared/job.rondo" --dir replayed --json --no-delay >dropped.json
    expect_json '.replay_seconds < 0.5 * .original_seconds' dropped.json
}

run_cases "$@"
