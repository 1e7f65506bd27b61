#!/usr/bin/env bash
# rondo diagnose, on programs that each contain (plant) one bottleneck, and on their healthy twins, which do not.
# Runs alone: another test would take the processors from a rank, and so add a fault.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

plants=tests/programs/bottlenecks

# diagnose_plant SOURCE NAME HEALTH RANKS: leaves HEALTH.rondo and HEALTH.json.
diagnose_plant() {
    without_stalls record_plant "$3.rondo" "$4" "$shared/${1%.*}" "$2" "$3"
    rondo diagnose --json "$3.rondo" >"$3.json"
}

# expect_counts_of_stats NAME: the first finding in NAME.json has the calls that stats gives for its lines.
expect_counts_of_stats() {
    rondo stats --json --by site "$1.rondo" >stats.json
    # shellcheck disable=SC2016 # variables of jq
    expect_json --slurpfile stats stats.json '.findings[0] | .sites as $sites | .functions as $functions |
        {count: .calls, bytes} == $functions[.call] and
        ($functions | to_entries | all(.key as $call | .value ==
            ([$stats[0].groups[] | select(.name | IN($sites[])).calls[$call] // empty] |
             {count: (map(.count) | add), bytes: (map(.bytes) | add)}))) and
        ([.summary | scan("([0-9,]+) (?:calls? )?of ([A-Za-z_0-9]+)") | select($stats[0].calls[.[1]])] |
            all($functions[.[1]].count == (.[0] | gsub(","; "") | tonumber)))' "$1.json"
}

# expect_found SOURCE NAME [RANKS [RULE]]: the fault ranks first with its line, and the twin raises nothing.
expect_found() {
    local line
    line=$(grep -nE "(/\*|//|!) $2( \*/)?\$" "$root/$plants/$1" | cut -d : -f 1)
    diagnose_plant "$1" "$2" faulty "${3:-2}"
    # shellcheck disable=SC2016 # variables of jq
    expect_json --arg rule "${4:-$2}" --arg place "$1:$line " '.findings[0] | .rule == $rule and
        (.site | startswith($place)) and (.files[0] | contains("/out/")) and .advice != "" and .start <= .end' faulty.json
    expect_counts_of_stats faulty
    diagnose_plant "$1" "$2" healthy "${3:-2}"
    expect_json '.findings == []' healthy.json
}

setup() {
    compile "$plants/posix.c"
    # shellcheck disable=SC2046 # flags
    compile "$plants/mpiio_and_hdf5.c" $(parallel_hdf5)
    compile_serial tests/programs/mixed_bottlenecks.c
    compiler mpifort -O2 -g -o "$shared/fortran_io" "$root/$plants/fortran_io.f90"
    compiler mpicxx -O2 -g -o "$shared/iostreams" "$root/$plants/iostreams.cpp"
    diagnose_plant posix.c small-writes faulty 2
}

for rule in small-{reads,writes} metadata-heavy random-access misaligned redundant-reads excess-{seeks,sync} stdio-bulk; do
    eval "test_${rule//-/_}() { expect_found posix.c $rule; }"
done
for rule in independent-mpiio hdf5-chunking; do
    eval "test_${rule//-/_}() { expect_found mpiio_and_hdf5.c $rule; }"
done

# Here and in the sparse collective, the fault is ROMIO's data sieving.
test_amplification() {
    use_romio
    expect_found mpiio_and_hdf5.c amplification
}

test_chunks_that_stay_in_the_cache_are_no_fault() {
    expect_found mpiio_and_hdf5.c chunk-cache 2 hdf5-chunking
    rondo diagnose --json --threshold min-share=0,min-seconds=0 healthy.rondo >all.json
    expect_json 'all(.findings[]; .rule != "hdf5-chunking")' all.json
}

test_a_collective_call_is_not_told_to_be_collective() {
    use_romio
    expect_found mpiio_and_hdf5.c sparse-collective 2 amplification
    expect_json '.findings[0].advice | startswith("Collective buffering")' faulty.json
}

test_single_writer() {
    expect_found posix.c single-writer 4
    expect_json '.findings[0].ranks == [0]' faulty.json
}

test_rank_imbalance() {
    expect_found posix.c rank-imbalance 4
    expect_json '.findings[0].ranks == [2]' faulty.json
}

test_file_per_process() {
    expect_found posix.c file-per-process 4
    expect_json '.findings[0] | (.pattern | endswith("/out/step#.#")) and .ranks == [0, 1, 2, 3] and .file_count == 8000' faulty.json
}

test_one_reader_for_all_is_no_fault() {
    expect_found posix.c all-read-all 4 redundant-reads
}

test_seeks_are_part_of_random_access() {
    expect_found posix.c random-stream 2 random-access
}

# expect_own_counts FAULT RULE: the rule's finding, left in job.json, names each function with the program's count.
expect_own_counts() {
    mkdir out
    RONDO_OUTPUT=job.rondo traced "$shared/mixed_bottlenecks" "$1" | cat >own.json
    rondo diagnose --json --threshold min-share=0,min-seconds=0 job.rondo |
        jq --arg rule "$2" '.findings |= map(select(.rule == $rule))' >job.json
    expect_counts_of_stats job
    # shellcheck disable=SC2016 # variables of jq
    expect_json --slurpfile own own.json '.findings[0] | (.functions | map_values(.count)) == $own[0] and
        (.summary | gsub(","; "") as $text | $own[0] | to_entries |
            all(. as $each | $text | test("\\b\($each.value) (calls )?of \($each.key)\\b")))' job.json
}

test_seeks_of_two_functions() { expect_own_counts seeks excess-seeks; }
test_a_needed_open_counts_with_the_rest() { expect_own_counts reopens metadata-heavy; }
test_writes_of_two_functions() { expect_own_counts writes small-writes; }
test_syncs_of_two_functions() { expect_own_counts syncs excess-sync; }

test_thousands_of_files_are_counted() {
    local all parts view
    expect_own_counts metadata metadata-heavy
    all=$(find out -type f | wc -l) parts=$(find out -name 'part*' | wc -l)
    expect_json ".findings[0] | .file_count == $all and (.pattern | contains(\"part#\") and contains(\"index#\"))" job.json
    rondo diagnose --json --view file job.rondo >view.json
    expect_json "[.groups[] | select(.group | test(\"/out/(part#)?\$\")).files] | sort == [$parts, $all]" view.json
    for view in process size; do
        rondo diagnose --json --view "$view" job.rondo >view.json
        expect_json "[.groups[].files] == [$all]" view.json
    done
}

test_a_missing_rank_is_not_an_idle_one() {
    compile tests/programs/crashing_job.c
    mkdir out
    RONDO_SPOOL=local RONDO_OUTPUT=job.rondo launch 2 "$shared/crashing_job" abort >/dev/null 2>&1 || true
    drop_last_copy
    rm local/*/*.1.0.0
    rondo recover local -o job.rondo | grep -q 'rank 1: calls are missing'
    expect_status 0 rondo diagnose --threshold min-share=0,min-seconds=0 job.rondo
    grep -q small-writes stdout
    grep -q partial stderr
    expect_equal 0 "$(grep -c single-writer stdout)"
}

test_fortran_has_the_users_line() {
    expect_found fortran_io.f90 small-writes
    expect_found fortran_io.f90 metadata-heavy
}

test_iostreams_have_the_users_line() {
    expect_found iostreams.cpp small-writes
    expect_found iostreams.cpp redundant-reads
}

test_late_small_writes_outrank_the_early_bulk() {
    for RONDO_TIMING in histogram exact; do
        export RONDO_TIMING
        expect_found posix.c cm1 4 small-writes
        expect_json '.findings[0].ranks == [0]' faulty.json
        rondo diagnose --json --view size faulty.rondo >sizes.json
        expect_json '.groups | max_by(.bytes).transfer_size == 8388608 and max_by(.score).transfer_size == 16' sizes.json
    done
    local first
    first=$(rondo dump --json --file history faulty.rondo | grep -m 1 pwrite | jq .start) || true
    expect_json "(.estimated | not) and .findings[0].start >= $first - 1e-5" faulty.json
}

test_each_view_accounts_for_every_byte() {
    local view
    for view in time process file size bandwidth; do
        rondo diagnose --json --view "$view" "$shared/faulty.rondo" >view.json
        expect_json '[.groups[] | select((.level // 1) == 1 and (.group | contains("#") | not)) | .bytes] | add |
            . - 16777216 | fabs < 4' view.json
        rondo diagnose --view "$view" "$shared/faulty.rondo" >view.txt
        expect_equal "$(jq '.groups | length + 1' view.json)" "$(wc -l <view.txt)"
    done
    rondo diagnose --json --view time "$shared/faulty.rondo" >view.json
    expect_json '[.groups[].level] | unique == [1, 2, 3, 4, 5]' view.json
}

test_thresholds_and_the_exit_status() {
    expect_status 1 rondo diagnose --fail-above 0.2 "$shared/faulty.rondo"
    grep -q '^1\. small-writes' stdout
    expect_status 0 rondo diagnose --fail-above 1 "$shared/faulty.rondo"
    expect_status 0 rondo diagnose --fail-above 0 --threshold 'Small = 64 B' "$shared/faulty.rondo"
    grep -q 'No findings' stdout
    expect_status 1 rondo diagnose --fail-above 0 --threshold small=1k,min_share=1% "$shared/faulty.rondo"
    local bad
    for bad in --threshold={small,small=,small=1x,tiny=1,random=2,min-calls=-1,small=nan,'small=1,'} --view=rows \
        --fail-above={high,50}; do
        expect_status 2 rondo diagnose "$bad" "$shared/faulty.rondo"
        grep -qF "'" stderr
    done
}

test_every_rule_and_threshold_is_documented() {
    local name rules thresholds
    rules=$(sed -nE 's/^    \{"([a-z0-9-]+)", blame_.*/\1/p' "$root/src/analyze/diagnose/rules.c")
    rules+=" $(grep -ohE '"[a-z]+(-[a-z]+)+"' "$root"/src/analyze/diagnose/{call_rules,funnel_rule,delay_rules}.c | tr -d '"' | xargs)"
    grep -qw late-sender <<<"$rules"
    thresholds=$(sed -nE 's/^    X\(([a-z0-9_]+),.*/\1/p' "$root/src/analyze/diagnose/thresholds.h" | tr _ -)
    grep -qw small-writes <<<"$rules"
    grep -qx min-share <<<"$thresholds"
    rondo diagnose --help >help.txt
    for name in $rules; do
        grep -qF "\`$name\`" "$root/docs/diagnosis.md"
    done
    for name in $thresholds; do
        grep -qF "\`$name=" "$root/docs/diagnosis.md"
        grep -qE "(^| )$name=" help.txt
    done
}

test_a_trace_without_times_is_refused() {
    mkdir out
    RONDO_TIMING=none RONDO_OUTPUT=job.rondo launch 1 "$shared/posix" small-writes healthy
    expect_status 2 rondo diagnose job.rondo
    grep -q RONDO_TIMING stderr
}

run_cases "$@"
