#!/usr/bin/env bash
# Tests the identities of communicators, collective calls and messages, against programs that put a serial into each
# message and log who got what. SEEDS (4) sets the number of random programs, and FIRST_SEED (1) the first seed.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/random_calls_lib.sh
. "$root/tests/random_calls_lib.sh"

setup() {
    compile tests/programs/serial_messages/random_traffic.c
    compile tests/programs/serial_messages/rare_traffic.c -pthread
    $CC -shared -fPIC -I"$root/include" "$root/tests/programs/serial_messages/identities_plugin.c" -o identities.so
}

identities() {
    rondo analyze --plugin "$shared/identities.so" "$@"
}

# expect_identities_as_logged FILE: the plugin's lines are those of the logs, with one identity for each serial and one
# for each communicator, and with a "?" in the same places.
expect_identities_as_logged() {
    awk '{ split(FILENAME, name, "."); print name[2], name[3], $0 }' log.* >logged
    grep -E '^[0-9]+ [0-9]+ [a-z]+ ' "$1" | sort -s -k 1,2 | paste -d ' ' logged - | awk '
        function pair(kind, name, identity) {
            if ((name == "?") != (identity == "?") || ((kind, name) in identity_of && identity_of[kind, name] != identity) ||
                ((kind, identity) in name_of && name_of[kind, identity] != name)) wrong = 1
            identity_of[kind, name] = identity
            name_of[kind, identity] = name
        }
        { wrong = $1 != $6 || $2 != $7 || $3 != $8; pair("message", $4, $9); pair("communicator", $5, $10) }
        wrong { print "line " NR ": " $0; exit }
        END { exit wrong || NR == 0 }'
}

# expect_pairs FILE: each send has exactly one receive, of the same size.
expect_pairs() {
    awk '$3 == "sent" { print $4, $6 }' "$1" | sort >sent
    awk '$3 == "received" { print $4, $6 }' "$1" | sort >received
    expect_same sent received
    expect_equal '' "$(cut -d ' ' -f 1 sent | uniq -d | head -n 3; sed -n '/?/{p;q}' sent)"
}

trace_random_traffic() {
    local ranks=$((4 + $1 % 3))
    RONDO_OUTPUT=job.rondo launch_traced "$ranks" "$shared/random_traffic" "$1" 200
    identities job.rondo >found
    expect_identities_as_logged found
    expect_pairs found
}

test_random_traffic() {
    each_seed trace_random_traffic "${SEEDS:-4}"
}

test_rare_traffic() {
    RONDO_OUTPUT=job.rondo launch_traced 2 "$shared/rare_traffic" single
    identities job.rondo >found
    expect_identities_as_logged found
}

test_threads() {
    RONDO_OUTPUT=job.rondo launch_traced 2 "$shared/rare_traffic" threads
    identities job.rondo >found
    expect_identities_as_logged found
    launch 2 rondo replay job.rondo --dir replayed --no-delay --plugin "$shared/identities.so" >replayed.found
    expect_identities_as_logged replayed.found
}

test_a_trace_that_lacks_calls_has_no_numbers() {
    RONDO_OUTPUT=job.rondo launch_traced 2 "$shared/rare_traffic" single
    rondo filter job.rondo --file data -o part.rondo
    identities part.rondo >found
    expect_equal '?' "$(cut -d ' ' -f 4 found | sort -u)"
}

# The trace lacks the arguments of a call that never returned, which may have used another thread's channel.
test_a_thread_that_stopped_in_mpi_leaves_its_rank_without_numbers() {
    RONDO_OUTPUT=job.rondo launch_traced 2 "$shared/rare_traffic" killed >/dev/null 2>&1 || true
    rondo recover job.rondo.spool -o job.rondo
    identities job.rondo >found
    expect_identities_as_logged found
}

test_released_traces_have_pairs() {
    local name
    for name in v1-{converge,taskfarm} v2-{irregular,stencil,taskfarm}; do
        identities "$root/tests/golden/$name.rondo" >found
        expect_pairs found
    done
    # Version 1 does not record the members of the stencil's Cartesian communicator.
    expect_equal '?' "$(identities "$root/tests/golden/v1-stencil.rondo" | awk '$3 == "sent" { print $4 }' | sort -u)"
}

barriers_in() {
    rondo stats --json "$1" | jq .calls.MPI_Barrier.count
}

kill_random_traffic() {
    local ranks=$((4 + $1 % 3))
    launch "$ranks" sh -c 'echo $$ >"pid.${PMI_RANK-$PMIX_RANK}"; exec "$@"' sh env RONDO_OUTPUT=job.rondo \
        "$shared/random_traffic" "$1" 1000000000 >/dev/null 2>&1 &
    await sh -c "[ \$(cat log.*.0 2>/dev/null | wc -c) -gt 40000 ]"
    kill -KILL "$(<pid.1)"
    wait "$!" || true
    rondo recover job.rondo.spool -o job.rondo
    launch "$ranks" rondo replay job.rondo --dir replayed --no-delay --record again.rondo
    (($(barriers_in again.rondo) > $(barriers_in job.rondo) * 2 / 3)) || fail 'the replay stopped early'
}

test_a_partial_replay_follows_the_same_channels() {
    each_seed kill_random_traffic "${SEEDS:-4}"
}

run_cases "$@"
