#!/usr/bin/env bash
# rondo filter, with and without --anonymize.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    mkdir -p out/secret
    compile examples/stencil.c
    record job.rondo 4 ./stencil 20 out/secret
}

test_a_copy_has_every_call() {
    local trace
    for trace in "$root"/tests/golden/*.rondo; do
        rondo filter "$trace" -o copy.rondo
        rondo dump --json "$trace" >expected
        rondo dump --json copy.rondo >actual
        expect_same expected actual
        expect_equal "$(rondo info --json "$trace" | jq -c '[.partial, .stops]')" \
            "$(rondo info --json copy.rondo | jq -c '[.partial, .stops]')"
    done
}

test_each_filter_keeps_what_it_says() {
    local pair
    for pair in '--rank=1,3;.rank % 2 == 1' '--layer=posix;.layer == "posix"' '--file=plot_;.file // "" | test("plot_")'; do
        rondo filter "${pair%;*}" "$shared/job.rondo" -o part.rondo
        jq -c "select(${pair#*;}) | del(.depth)" "$shared/job.rondo.jsonl" >expected
        rondo dump --json part.rondo | jq -c 'del(.depth)' >actual
        expect_same expected actual
        for reader in info stats counters 'dump --loops' 'analyze --plugin matrix' 'export --format perfetto'; do
            # shellcheck disable=SC2086
            expect_status 0 rondo $reader part.rondo
        done
    done
}

test_a_part_replays() {
    rondo filter --file restart_ "$shared/job.rondo" -o part.rondo
    launch 4 rondo replay part.rondo --dir replayed --no-delay
    expect_equal "$(file_sizes "$shared/out" | grep restart_)" "$(file_sizes "replayed$shared/out")"
}

test_anonymize_hides_names_and_keeps_the_job() {
    rondo filter --anonymize "$shared/job.rondo" -o public.rondo
    "$build/tests/fuzz/forge" unpack <public.rondo >open
    "$build/tests/fuzz/forge" unpack <"$shared/job.rondo" | grep -qa secret
    expect_equal 0 "$(grep -caE "secret|restart|stencil|$(basename "$work")" open)"
    rondo info --json public.rondo >info.json
    expect_json '.user == "anonymous"' info.json
    rondo stats --by node --json public.rondo >nodes.json
    expect_json --arg host "$(hostname)" '.groups | length == 1 and .[0].name != $host' nodes.json
    rondo diff --summary "$shared/job.rondo" public.rondo
    launch 4 rondo replay public.rondo --dir replayed --no-delay
    expect_equal "$(find "$shared/out" -type f -printf '%s\n' | sort)" "$(find replayed -type f -printf '%s\n' | sort)"
}

test_nothing_is_lost_to_a_mistake() {
    cp "$shared/job.rondo" .
    expect_status 2 rondo filter --rank 0 job.rondo -o ./job.rondo
    expect_status 2 rondo filter --file nothing-has-this-name "$shared/job.rondo" -o job.rondo
    cmp job.rondo "$shared/job.rondo"
}

run_cases "$@"
