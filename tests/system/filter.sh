#!/usr/bin/env bash
# rondo filter, with and without --anonymize.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    mkdir -p out/secret
    compile examples/stencil.c
    compile tests/programs/numbered_names.c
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
    for pair in '--rank=1,3;.rank % 2 == 1' '--layer=posix;.layer == "posix"' '--file=plot_;.file // "" | test("plot_")' \
        '--file=plot_0+20;.file // "" | test("plot_0+20")' '--file=\.r2$;.file // "" | endswith(".r2")'; do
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

test_parts_of_old_and_irregular_traces_have_the_chosen_calls() {
    local trace pair
    for trace in "$root"/tests/golden/*.rondo; do
        rondo dump --json "$trace" >all
        for pair in '--layer=posix;.layer == "posix"' '--file=[13579][^/]*$;.file // "" | test("[13579][^/]*$")'; do
            jq -c "select(${pair#*;}) | del(.depth)" all >expected
            [[ -s expected ]] || continue
            rondo filter "${pair%;*}" "$trace" -o part.rondo
            rondo dump --json part.rondo | jq -c 'del(.depth)' >actual
            expect_same expected actual
        done
    done
}

test_a_part_holds_nothing_of_the_rest() {
    rondo filter --file 'restart_0+20' --rank 1 "$shared/job.rondo" -o part.rondo
    "$build/tests/fuzz/repack_trace" unpack <part.rondo >open
    grep -qa restart_ open
    expect_equal 0 "$(grep -caE 'plot_|MPI_' open)"
}

test_a_part_replays() {
    rondo filter --file restart_ "$shared/job.rondo" -o part.rondo
    launch 4 rondo replay part.rondo --dir replayed --no-delay
    expect_equal "$(file_sizes "$shared/out" | grep restart_)" "$(file_sizes "replayed$shared/out")"
}

test_anonymize_hides_names_and_keeps_the_job() {
    rondo filter --anonymize "$shared/job.rondo" -o public.rondo
    "$build/tests/fuzz/repack_trace" unpack <public.rondo >open
    "$build/tests/fuzz/repack_trace" unpack <"$shared/job.rondo" >original
    grep -qa secret original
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

# anonymous_job NAME FIRST STRIDE STEPS: leaves NAME.rondo, NAME.public, and that one's calls in NAME.calls.
anonymous_job() {
    rm -rf out && mkdir out
    RONDO_OUTPUT=$1.rondo launch 3 "$shared/numbered_names" "${@:2}"
    rondo filter --anonymize "$1.rondo" -o "$1.public"
    rondo dump --json "$1.public" >"$1.calls"
}

# If other numbers give the same trace, nothing about them can be worked out from it.
test_an_anonymous_trace_does_not_depend_on_the_numbers() {
    anonymous_job first 918273645 5647382 12
    anonymous_job second 0 7 12
    expect_same first.calls second.calls
    "$build/tests/fuzz/repack_trace" unpack <first.public >open
    expect_equal 0 "$(cat open first.calls | grep -caE '918273645|5647382')"
    expect_json -s 'any(.args.key == "cb_buffer_size" and .args.value == "65536")' first.calls
}

test_anonymous_dates_do_not_show_where_a_month_ends() {
    local start
    for start in 2024-03-05 2023-12-28; do
        # shellcheck disable=SC2046 # a name for each day
        rondo run -o job.rondo -- touch $(seq -f "$start + %g days" 40 | date -f - +visit_%F.dat)
        rondo filter --anonymize job.rondo -o public.rondo
        rondo dump --file '\.dat$' public.rondo >$start
    done
    expect_same 2024-03-05 2023-12-28
}

test_anonymous_names_fold_and_replay() {
    anonymous_job job 99000 25 400
    rondo info --json job.public >info.json
    expect_json --argjson original "$(rondo info --json job.rondo | jq .bytes.calls)" '.bytes.calls < 1.1 * $original' info.json
    launch 3 rondo replay job.public --dir replayed --no-delay --json >summary
    expect_json '.differed == 0' summary
    expect_equal "$(find -L out -type f -printf '%s\n' | sort)" "$(find -L replayed -type f -printf '%s\n' | sort)"
}

run_cases "$@"
