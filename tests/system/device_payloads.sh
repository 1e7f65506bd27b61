#!/usr/bin/env bash
# The tracer must never read or write a payload, which may be on a GPU. Here each payload is in pages that cannot be
# accessed, and a tool beneath the tracer gives the real call an accessible copy.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    compile tests/programs/device_payloads.c -U_FORTIFY_SOURCE -ldl
    grep -oP '(CALL|AWAIT)\(\KMPI_\w+' "$root/tests/programs/device_payloads.c" | sort -u |
        sed 's/.*/FORWARD_MPI(&)/' >forwarded.h
    $CC -O2 -D_GNU_SOURCE -I. -shared -fPIC -o device_memory.so "$root/tests/programs/device_memory.c" -ldl
}

test_touching_a_payload_is_fatal() {
    ulimit -c 0
    PRELOAD=$shared/device_memory.so expect_status 139 traced "$shared/device_payloads" touch
}

test_payloads_are_never_touched() {
    local rank
    for RONDO_TIMING in histogram exact; do
        export RONDO_TIMING
        PRELOAD=$shared/device_memory.so record job.rondo 2 "$shared/device_payloads"
        for rank in 0 1; do
            jq -r "select(.rank == $rank and .depth == 0 and (.file // \"\" | test(\"/calls[.]\") | not)).call" job.rondo.jsonl |
                grep -xFf "calls.$rank" >actual
            expect_same "calls.$rank" actual
        done
    done
}

for_each_way run_cases "$@"
