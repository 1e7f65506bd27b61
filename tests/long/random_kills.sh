#!/usr/bin/env bash
# Kills random programs at random moments. `rondo recover` must return every call that a program had logged, and the
# partial trace must replay. KILLS (10) sets how many programs are killed, and LOOKS (2) how many are recovered while
# they still run.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/random_calls_lib.sh
. "$root/tests/random_calls_lib.sh"

setup() {
    compile_random
}

# start SEED RANKS: an endless job in the background, which has made some calls. With 0 ranks it has no MPI.
start() {
    local named=(sh -c 'echo $$ >"pid.${PMI_RANK-${PMIX_RANK-0}}"; exec "$@"' sh
        env "LD_PRELOAD=$way_preload:$build/yield.so"
        RONDO_OUTPUT=job.rondo "$shared/random_calls" "$1" 1000000000)
    if (($2 > 0)); then
        launch "$2" "${named[@]}" >/dev/null 2>&1 &
    else
        timeout 200 "${named[@]}" serial &
    fi
    job=$!
    until [[ -s log.0 ]]; do
        kill -0 "$job"
        sleep 0.01
    done
}

kill_rank() {
    kill -KILL "$(cat "pid.$1")"
    wait "$job" 2>/dev/null || true
}

# expect_partial_replay RANKS: it makes a leading part of the recovered calls, and says how many it leaves.
expect_partial_replay() {
    launch "$1" rondo replay job.rondo --dir replayed --no-delay --json --record again.rondo >summary
    expect_json '.differed == 0 and .left_out == 0' summary
    as_logged again.rondo "$PWD/replayed$PWD" >replayed.calls || true
    expect_leading replayed.calls actual
    # A rank can be far ahead of the others only by messages that MPI buffers.
    (($(wc -l <replayed.calls) >= $(wc -l <actual) / 2 - 200 * $1)) || fail "the replay stopped early: $(cat summary)"
}

kill_and_recover() {
    local ranks=$(($1 % 5))
    RANDOM=$1
    start "$1" "$ranks"
    sleep "0.0$((RANDOM % 60 + 100))"
    ranks=$((ranks > 0 ? ranks : 1))
    kill_rank $((RANDOM % ranks))
    rondo recover job.rondo.spool -o job.rondo --json >info.json
    expect_json ".partial and .complete == false and .lost_calls == 0 and .ranks == $ranks" info.json
    logged "$ranks" >expected
    as_logged job.rondo >actual
    expect_leading expected actual 1
    expect_partial_replay "$ranks"
}

test_every_logged_call_is_recovered() {
    each_seed kill_and_recover "${KILLS:-10}"
}

look_while_running() {
    local look
    start "$1" 2
    for look in 1 2 3; do
        logged 2 >"before.$look"
        rondo recover job.rondo.spool -o "look.$look.rondo" >/dev/null
    done
    kill_rank 0
    logged 2 >expected
    for look in 1 2 3; do
        as_logged "look.$look.rondo" >actual
        expect_leading "before.$look" actual
        expect_leading actual expected
    done
    mv look.3.rondo job.rondo
    launch 2 rondo replay job.rondo --dir replayed --no-delay --json >summary
    expect_json '.differed == 0 and .calls > 0' summary
}

test_a_running_job_is_recovered_as_far_as_it_has_got() {
    each_seed look_while_running "${LOOKS:-2}"
}

once=(test_a_running_job_is_recovered_as_far_as_it_has_got)
for_each_way run_cases "$@"
