#!/usr/bin/env bash
# Checks `rondo export --format darshan` with tests/tools/read_darshan_log.py, a reader that is not Rondo's.
# shellcheck disable=SC2016 # variables of jq
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

golden=$root/tests/golden

setup() {
    mkdir out
    compile examples/stencil.c
    compile tests/programs/tuned_writer.c
    # shellcheck disable=SC2046 # the flags are a list
    compile examples/h5checkpoint.c $(parallel_hdf5)
    RONDO_TIMING=exact record exact.rondo 3 ./stencil 20 out
    record hdf5.rondo 2 ./h5checkpoint 1 out
    RONDO_TIMING=none record untimed.rondo 2 ./stencil 10 out
}

# export_log ARGUMENT...: writes ./log.
export_log() {
    rondo export --format darshan "$@" -o log
}

# read_log PART: writes that part of ./log to a file of that name.
read_log() {
    local part=$1
    python3 "$root/tests/tools/read_darshan_log.py" log "$part" >"$1"
}

# expect_counters_of ARGUMENT...: the log of a trace has the rows of `rondo counters`.
expect_counters_of() {
    export_log "$@"
    read_log counters
    rondo counters "$@" | grep -v '^\(#\|$\)' | cut -f 1-3,5,6 >expected
    expect_same expected counters
}

# import_calls: makes job.rondo from lines of strace on standard input, which say exactly when each call ran.
import_calls() {
    cat >job.strace
    rondo import strace job.strace -o job.rondo
}

test_records_equal_the_counters() {
    local trace
    for trace in "$shared"/*.rondo "$golden"/v1-{hdf5,partial,rare,stdio,threads}.rondo "$golden/v2-tree.rondo"; do
        expect_counters_of "$trace"
    done
}

# A log names no counter, so their order is part of its format. The sum is that of the output of darshan-parser 3.5.0.
test_counters_have_darshans_order() {
    { rondo counters "$golden/v1-hdf5.rondo" && rondo counters "$golden/v1-stdio.rondo"; } |
        awk -F '\t' 'NF == 8 && !/^#/ && !seen[$4]++ { print $1, $4 }' | sort -s -k 1,1 >names
    expect_equal '1979196936 8307' "$(cksum <names)"
}

test_the_job() {
    local before=$EPOCHSECONDS
    mkdir out
    SLURM_JOB_ID=4711.head rondo run -o job.rondo -- cp "$shared/stencil" out/copy
    export_log job.rondo
    read_log job
    expect_json --argjson info "$(rondo info --json job.rondo)" --arg command "cp $shared/stencil out/copy" \
        ".uid == $UID and .start >= $before - 1 and .start <= $EPOCHSECONDS"' and .ranks == 1 and .job_id == 4711 and
        .command == $command and (.seconds - $info.seconds | fabs) < 1e-6 and .partial == [] and .metadata ==
        {lib_ver: "3.5.0+rondo", source: "Rondo", times: "estimates from histograms", full_jobid: "4711.head"}' job
    expect_equal "$(df --output=fstype . | tail -n 1)" \
        "$(jq -r --arg point "$(df --output=target . | tail -n 1)" '.mounts[$point]' job)"
}

test_the_metadata_has_the_number_of_aggregators() {
    RONDO_OUTPUT=job.rondo launch 3 "$shared/tuned_writer" data 1 4096 64 cb_config_list '*:*' cb_nodes 2
    export_log job.rondo
    read_log job
    expect_json '.metadata.h == "cb_nodes=2"' job
}

test_dxt_has_each_transfer_only_on_request() {
    export_log "$shared/exact.rondo"
    read_log job
    expect_json '.ranks == 3 and .metadata.times == "exact" and all(.modules[]; startswith("X_") | not)' job
    export_log --dxt "$shared/exact.rondo"
    read_log segments
    expect_json -n --slurpfile actual segments --arg host "$(uname -n)" '
        def in_order: sort_by(."module", .rank, .file, .is_write, .start);
        [inputs | select(.offset != null and (.layer == "posix" or .layer == "mpiio")) |
            {"module": "X_\(.layer | ascii_upcase)", rank, host: $host[:63], file, offset, bytes, start,
             is_write: (.call | test("write")), "end": (.start + .seconds)}] |
        in_order | [., ($actual | in_order)] | transpose |
        length > 100 and all(.[]; (map(del(.start, ."end")) | .[0] == .[1]) and
            (.[0].start - .[1].start | fabs) < 1e-6 and (.[0]."end" - .[1]."end" | fabs) < 1e-6)' \
        "$shared/exact.rondo.jsonl"
}

# More segments than fit in one block in memory, with the reads among the writes.
test_dxt_lists_writes_and_then_reads_in_order() {
    rondo run -o job.rondo -- python3 -c 'import os
fd = os.open("data", os.O_RDWR | os.O_CREAT)
for i in range(3000):
    os.pwrite(fd, b"abc", 3 * i), os.pread(fd, 2, i)'
    export_log --dxt --file '/data$' job.rondo
    read_log segments
    expect_json -s 'map([.is_write, .offset, .bytes]) ==
        [range(3000) | [true, 3 * ., 3]] + [range(3000) | [false, ., 2]]' segments
}

test_heat_maps_hold_each_ranks_bytes() {
    local trace
    for trace in "$shared"/{exact,hdf5}.rondo "$golden"/v1-{late,stdio,stencil}.rondo; do
        export_log "$trace"
        read_log heatmaps
        expect_json -s 'map([.width, (.read, .written | length)]) | unique | length == 1' heatmaps
        jq -r '"\(.name) \(.rank) \(.read | add) \(.written | add)"' heatmaps | sort >actual
        rondo counters --per-rank "$trace" | awk -F '\t' '$4 ~ /^(POSIX|MPIIO|STDIO)_BYTES_/ && $5 > 0 {
                split($4, words, "_"); key = "heatmap:" words[1] " " $2; keys[key]; bytes[key, words[3]] += $5 }
            END { for (key in keys) printf "%s %.0f %.0f\n", key, bytes[key, "READ"], bytes[key, "WRITTEN"] }' |
            sort >expected
        expect_same expected actual
    done
}

test_a_heat_map_divides_a_call_among_its_bins() {
    import_calls <<'END'
7 10:00:00.000000 openat(AT_FDCWD, "/data", O_RDWR) = 3</data> <0.000010>
7 10:00:00.050000 write(3</data>, ""..., 1000) = 1000 <0.200000>
7 10:00:00.310000 pread64(3</data>, ""..., 70, 0) = 70 <0.001000>
7 10:00:00.450000 close(3</data>) = 0 <0.000010>
END
    export_log job.rondo
    read_log heatmaps
    # PyDarshan knows a heat map by its id.
    expect_json '. == {id: "16592106915301738621", name: "heatmap:POSIX", rank: 0, width: 0.1,
        written: [250, 500, 250, 0, 0], read: [0, 0, 0, 70, 0]}' heatmaps
}

test_bins_widen_to_cover_a_long_run() {
    import_calls <<'END'
7 10:00:00.000000 openat(AT_FDCWD, "/data", O_RDWR) = 3</data> <0.000010>
7 10:01:39.900000 write(3</data>, ""..., 9) = 9 <0.000010>
END
    export_log job.rondo
    read_log heatmaps
    expect_json '.width == 0.8 and .written == [range(124) | 0] + [9]' heatmaps
}

test_filters() {
    local filter
    for filter in --rank=1 --layer=mpiio --file=restart; do
        expect_counters_of "$filter" "$shared/exact.rondo"
        read_log job
        expect_json '.ranks == 3 and .partial == [] and .metadata.filtered == "yes"' job
    done
    export_log --dxt --rank 1 --layer posix --file restart "$shared/exact.rondo"
    read_log segments
    read_log heatmaps
    expect_json -s --slurpfile maps heatmaps 'all(.rank == 1 and (.file | test("restart"))) and
        ($maps | map([.name, .rank, (.written | add)])) == [["heatmap:POSIX", 1, (map(.bytes) | add)]]' segments
}

test_a_script_that_launches_a_job_is_not_marked() {
    mkdir out
    LD_PRELOAD=$build/yield.so rondo run -o job.rondo -- \
        sh -c 'seq 9 >a; "$0" -n 2 "$1" 10 out; true' "$MPIEXEC" "$shared/stencil" </dev/null 2>said
    export_log job.*.rondo
    read_log job
    expect_json '.partial == [] and (.metadata.unseen | test("children"))' job
}

test_an_incomplete_trace_is_marked() {
    export_log --dxt "$golden/v1-partial.rondo"
    read_log job
    expect_json '.partial == .modules and any(.modules[]; . == "POSIX")' job
    export_log --file 'no such file' "$golden/v1-partial.rondo"
    read_log job
    expect_json '.modules == [] and .partial == ["POSIX"]' job
}

test_a_job_without_io() {
    rondo run -o job.rondo -- true
    export_log --dxt job.rondo
    read_log job
    expect_json '.modules == [] and .partial == [] and .command == "true"' job
}

test_a_trace_without_times() {
    export_log "$shared/untimed.rondo"
    read_log job
    expect_json '.metadata.times == "not recorded" and any(.modules[]; . == "MPI-IO") and
        all(.modules[]; . != "HEATMAP")' job
    expect_status 2 rondo export --format darshan --dxt "$shared/untimed.rondo" -o refused
    grep -q 'no times' stderr
    [[ ! -e refused ]]
}

test_odd_names_and_a_long_command() {
    rondo run -o job.rondo -- touch $'bad\xff' $'two\tparts\n' "$(printf '\377%.0s' {1..250})"{1,2,3,4}
    expect_counters_of job.rondo
    grep -qF '/bad\xff' counters
    grep -qF '/two\x09parts\x0a' counters
    read_log job
    expect_json '(.command | startswith("touch bad\\xff") and endswith("<TRUNCATED>")) and (.mounts | has("/"))' job
}

test_the_log_goes_to_a_pipe_but_not_to_a_terminal() {
    export_log --dxt "$shared/hdf5.rondo"
    rondo export --format darshan --dxt "$shared/hdf5.rondo" | cmp - log
    expect_status 2 python3 -c 'import os, subprocess, sys
sys.exit(subprocess.call(sys.argv[1:], stdout=os.openpty()[1]))' rondo export --format darshan "$shared/hdf5.rondo"
    grep -q 'is binary' stderr
}

test_failures_keep_the_old_file() {
    echo old >log
    TMPDIR=$PWD/absent expect_status 2 export_log "$shared/hdf5.rondo"
    grep -q TMPDIR stderr
    expect_status 2 rondo export --format csv --dxt "$shared/hdf5.rondo" -o log
    expect_equal old "$(<log)"
    expect_status 2 rondo export --format darshan "$shared/hdf5.rondo" -o /dev/full
}

# Darshan's dxt_analyzer.py refuses any other first line.
test_dxt_text_begins_with_the_log_version() {
    rondo export --format dxt "$shared/exact.rondo" -o text
    expect_equal '# darshan log version: 3.41' "$(head -n 1 text)"
}

run_cases "$@"
