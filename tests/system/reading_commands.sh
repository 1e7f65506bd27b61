#!/usr/bin/env bash
# The reading commands, on traces of examples/stencil.c whose contents follow from its source.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    compile examples/stencil.c
    mkdir out other
    record job.rondo 4 ./stencil 50 out
    record elsewhere.rondo 4 ./stencil 50 other
    # ROMIO reads before it writes, so each run must start without the files.
    rm out/*
    record longer.rondo 4 ./stencil 51 out
    rm out/*
    record again.rondo 4 ./stencil 50 out 100
}

test_info() {
    rondo info --json "$shared/job.rondo" >info.json
    expect_json --argjson calls "$(wc -l <"$shared/job.rondo.jsonl")" \
        --argjson size "$(stat -c %s "$shared/job.rondo")" \
        '.format_version == 2 and .ranks == 4 and .complete and .calls == $calls and
         (.bytes | .total == $size and .calls > 0 and .timing > 0 and .calls + .timing < .total)' info.json
    rondo info "$shared/job.rondo" >info.txt
    grep -q 'stencil 50 out' info.txt
}

test_a_dump_shows_a_short_receive() {
    rondo dump "$root/tests/golden/v1-mpi.rondo" | grep '<received' >short
    grep -q 'MPI_Recv_c(count=256, .* <received 12 bytes>$' short
    expect_equal 0 "$(grep -c _init short)"
}

test_stats_equal_the_program() {
    rondo stats --json "$shared/job.rondo" >stats.json
    expect_json '.calls | .MPI_Allreduce.count == 200 and .MPI_Isend.count == 400 and .MPI_Isend.bytes == 400 * 256 and
        .MPI_File_write_all.bytes == 20 * 8192 and .pwrite.bytes == 40 * 8192 and .MPI_Finalize.count == 4' stats.json
}

test_stats_equal_the_sums_of_the_dump() {
    local filter
    for filter in '' '--rank 3' '--layer mpiio' '--file restart_0+20'; do
        # shellcheck disable=SC2086 # an option and its value
        rondo dump --json $filter "$shared/job.rondo" |
            jq -rs 'group_by(.call)[] | "\(.[0].call) \(length) \(map(.bytes // 0) | add)"' | sort >expected
        # shellcheck disable=SC2086
        rondo stats --json $filter "$shared/job.rondo" |
            jq -r '.calls | to_entries[] | "\(.key) \(.value.count) \(.value.bytes)"' | sort >actual
        expect_same expected actual
    done
}

# expect_filter CONDITION OPTION...
expect_filter() {
    jq -c "select($1)" "$shared/job.rondo.jsonl" >expected
    rondo dump --json "${@:2}" "$shared/job.rondo" | jq -c . >actual
    expect_same expected actual
}

test_dump_filters() {
    expect_filter '.rank == 2' --rank 2
    expect_filter '.layer == "posix"' --layer posix
    expect_filter '.file // "" | test("plot_0+30")' --file 'plot_0+30'
}

test_text_has_a_line_for_each_call() {
    jq -r .call "$shared/job.rondo.jsonl" >expected
    rondo dump "$shared/job.rondo" | sed -E 's/^[^ ]+ +([A-Za-z_0-9]+)\(.*/\1/' >actual
    expect_same expected actual
}

test_loops_stay_folded() {
    mkdir out
    RONDO_OUTPUT=long.rondo launch 4 "$shared/stencil" 1000 out
    rondo dump --loops long.rondo >loops
    (($(wc -l <loops) < 300)) || fail "$(wc -l <loops) lines"
    grep -q 'restart_' loops
    grep -qE 'pwrite.*512' loops || fail "no stride for the offsets: $(grep pwrite loops)"
}

test_diff_ignores_time() {
    expect_status 0 rondo diff "$shared/job.rondo" "$shared/again.rondo"
}

test_diff_finds_an_extra_step() {
    expect_status 1 rondo diff "$shared/job.rondo" "$shared/longer.rondo"
    grep -q MPI_Irecv stdout
}

test_diff_maps_paths() {
    expect_status 1 rondo diff "$shared/job.rondo" "$shared/elsewhere.rondo"
    grep -q other/restart_ stdout
    expect_status 0 rondo diff --map "$shared/out=$shared/other" "$shared/job.rondo" "$shared/elsewhere.rondo"
}

test_help_and_bad_usage() {
    local name
    for name in info dump stats diff functions config replay; do
        expect_status 0 rondo "$name" --help
        grep -q "rondo $name" stdout
        expect_status 2 rondo "$name" --no-such-option
        grep -q no-such-option stderr
    done
    expect_status 2 rondo no-such-command
    expect_status 2 rondo dump --file '(' "$shared/job.rondo"
}

test_options_have_the_usual_spellings() {
    rondo counters --rank 1 --total "$shared/job.rondo" >expected
    POSIXLY_CORRECT=1 rondo counters "$shared/job.rondo" --rank=1 --total -o after
    expect_same expected after
    cp "$shared/job.rondo" ./--json
    rondo counters --output=dashes --rank 1 --total -- --json
    expect_same expected dashes
    expect_equal '-h -o x' "$(rondo run -o job.rondo echo -h -o x)"
    rondo run -o$'students\xe2\x80\x99' touch file
    rondo info $'students\xe2\x80\x99'
}

# expect_usage_error MESSAGE WORD...
expect_usage_error() {
    expect_status 2 rondo "${@:2}"
    grep -qF "rondo: $1" stderr || fail "$(cat stderr)"
}

test_errors_name_the_option() {
    expect_usage_error '--by needs a value' stats job.rondo --by
    expect_usage_error '--by needs a value' stats --by= job.rondo
    expect_usage_error '-o needs a value' recover job.rondo -o
    expect_usage_error '--json takes no value' info --json=1 job.rondo
    expect_usage_error "unknown option '-o'" info -o out job.rondo
    expect_usage_error "unknown option '--f'" export --f csv job.rondo
    expect_usage_error "unknown option '-otf2'" export --format csv -otf2 job.rondo
    expect_usage_error '-o needs a value' filter job.rondo -o --anonymize
    expect_status 2 rondo replay "$shared/job.rondo" --dir --dry-run
    grep -q -e '--dir needs a value' stderr
    expect_usage_error "unexpected argument 'b'" info a b
}

test_secrets_are_not_recorded() {
    rondo run -o job.rondo -- sh -c 'TOKEN=hunter2 true >file' job --password=hunter2 --keys 100
    rondo info --json job.rondo >info.json
    expect_json '.command == "sh -c TOKEN=*** true >file job --password=*** --keys 100"' info.json
    rondo run -o long.rondo -- sh -c 'true >file' job "db://me:$(printf 'hunter2%.0s' {1..999})@host"
    rondo info --json long.rondo >info.json
    expect_json '.command == "sh -c true >file job db://me:***..."' info.json
    strace -f -o log sh -c 'true >file' job --token hunter2
    rondo import strace log -o imported.rondo
    rondo info --json imported.rondo >info.json
    expect_json '.command | endswith("job --token ***")' info.json
}

test_all_json_has_the_names_of_the_file_system() {
    local command names=($'caf\351' $'caf\350' café 'caf\udce9' $'caf\302\205"\177' $'caf\355\263\251')
    mkdir out
    # shellcheck disable=SC2016 # for the inner shell
    rondo run -o job.rondo -- sh -c 'for name; do echo >"$name"; done' sh "${names[@]/#/$PWD/out/}"
    for command in 'dump --json' 'stats --by file --json' 'counters --json' 'dfg --components 99 --json' \
        'diagnose --view file --json' 'export --format perfetto' 'info --json'; do
        # shellcheck disable=SC2086 # several words
        rondo $command job.rondo >output
        python3 - "$command" <<'END'
import json, os, re, sys
strings = [json.loads(text) for text in re.findall(r'"(?:[^"\\]|\\.)*"', open("output", encoding="utf-8").read())]
found = {os.fsencode(name) for text in strings for name in re.findall("/out/(caf[^ ]*)", text)}
assert found == set(os.listdir(b"out")), (sys.argv[1], found)
END
    done
}

test_patterns_match_as_those_of_grep() {
    local locale pattern
    mkdir out
    localedef -i de_DE -f UTF-8 ./de_DE.UTF-8
    rondo run -o job.rondo -- touch out/{grün,grun,Ärger,Берг}.dat
    rondo stats --json job.rondo >numbers
    for locale in C C.UTF-8 de_DE.UTF-8; do
        for pattern in '/gr.n\.dat' '/gr[uü]n\.dat' '/[[:upper:]][^/]*dat' '/gr[a-z]n\.dat'; do
            in_locale() { LOCPATH=$PWD:/usr/lib/locale env LC_ALL=$locale "$@"; }
            printf '%s\n' "$PWD"/out/* | { in_locale grep -E "/out$pattern" || true; } | sort >expected
            in_locale rondo dump --json --file "/out$pattern" job.rondo | jq -r .file | sort -u >actual
            diff expected actual
            in_locale rondo dfg --json --regex "/out$pattern=hit" job.rondo >graph.json
            expect_json --argjson n "$(wc -l <expected)" \
                '[.nodes[] | select(.activity == "open+hit").count, 0] | add // 0 | . == $n' graph.json
        done
        in_locale rondo stats --json job.rondo | cmp - numbers
    done
}

run_cases "$@"
