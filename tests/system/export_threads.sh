#!/usr/bin/env bash
# The text exports on traces that fill many batches of rows: their content and order for any number of processors, and
# how they end when the output fails.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    $CC -D_GNU_SOURCE -shared -fPIC -o claim_cpus.so "$root/tests/programs/claim_cpus.c"
    compile_serial tests/programs/changing_calls.c
    compile examples/stencil.c
    mkdir out
    RONDO_TIMING=exact record_serial changing.rondo ./changing_calls 40000 "$PWD/out" | cat >account
    record stencil.rondo 4 ./stencil 1000 out
}

# on_cpus COUNT COMMAND...
on_cpus() {
    CPUS=$1 LD_PRELOAD=$shared/claim_cpus.so timeout 100 "${@:2}"
}

test_csv_is_the_programs_account() {
    on_cpus 4 rondo export --format csv "$shared/changing.rondo" | grep -E '^0,0,0,posix,(pwrite|access),' >rows
    cut -d , -f 5,9,11,12,14-16 rows >actual
    expect_same "$shared/account" actual
    sed -nE 's/.*"call":"(pwrite|access)".*"start":(.*),"seconds":([^,]*),.*}/\2,\3,0/p' "$shared/changing.rondo.jsonl" >expected
    cut -d , -f 6-8 rows >actual
    expect_same expected actual
}

test_perfetto_is_the_programs_account() {
    awk -F , -v OFS=, '{ print $1, $2, $3, $4, $6 != "" ? "true" : "" }' "$shared/account" >expected
    on_cpus 4 rondo export --format perfetto "$shared/changing.rondo" |
        jq -r '.traceEvents[] | select(.name == "pwrite" or .name == "access") |
            [.name, (.args | .file, .offset, .bytes, .failed)] | join(",")' >actual
    expect_same expected actual
}

test_dxt_is_the_programs_account() {
    grep ^pwrite "$shared/account" | sort -s -t , -k 2,2 |
        awk -F , '{ printf "%s X_POSIX %7d  write %8d %15d %15d\n", $2, 0, count[$2]++, $3, $4 }' >expected
    on_cpus 4 rondo export --format dxt "$shared/changing.rondo" |
        awk '/file_name/ { file = $NF } /^ X_/ { print file substr($0, 1, 64) }' >actual
    expect_same expected actual
}

test_any_number_of_processors_gives_the_same_bytes() {
    local trace format cpus
    for trace in "$shared"/*.rondo; do
        for format in csv dxt perfetto; do
            on_cpus 1 rondo export --format $format "$trace" >expected
            for cpus in 2 3 64; do
                on_cpus $cpus rondo export --format $format "$trace" | cat >actual
                expect_same expected actual
            done
        done
    done
}

# threads_started COMMAND...: runs an export under the command, and counts the threads that it starts.
threads_started() {
    "$@" strace -o calls -e trace=clone,clone3 rondo export --format csv "$shared/stencil.rondo" >/dev/null
    grep -c 'CLONE_THREAD.* = [1-9]' calls || true
}

test_threads_follow_the_affinity_mask() {
    expect_equal 0 "$(threads_started taskset -c "$(taskset -pc $$ | grep -oP ': \K\d+')")"
    expect_equal 1 "$(threads_started on_cpus 2)"
    expect_equal 3 "$(threads_started on_cpus 64)"
}

test_a_full_disk_leaves_the_old_file() {
    local format cpus
    mkdir made
    echo old >made/export
    for format in csv dxt perfetto; do
        for cpus in 1 4; do
            expect_status 2 on_cpus $cpus rondo export --format $format "$shared/stencil.rondo" -o /dev/full
            expect_equal 'rondo: cannot write the export: No space left on device' "$(cat stderr)"
            (ulimit -f 1000 && expect_status 2 on_cpus $cpus env --ignore-signal=XFSZ \
                rondo export --format $format "$shared/stencil.rondo" -o made/export)
            expect_equal 'rondo: cannot write the export: File too large' "$(cat stderr)"
            expect_equal 'export old' "$(ls -A made) $(cat made/export)"
        done
    done
}

# status_on_a_closed_pipe CPUS OPTION_OF_ENV
status_on_a_closed_pipe() {
    local status=0
    on_cpus "$1" env "$2" rondo export --format csv "$shared/changing.rondo" 2>stderr > >(head -n 3000 >/dev/null) || status=$?
    echo $status
}

test_a_closed_pipe_ends_the_export() {
    local cpus
    for cpus in 1 4; do
        expect_equal "$((128 + $(kill -l PIPE)))" "$(status_on_a_closed_pipe $cpus --default-signal=PIPE)"
        expect_equal '' "$(cat stderr)"
        expect_equal 2 "$(status_on_a_closed_pipe $cpus --ignore-signal=PIPE)"
        expect_equal 'rondo: cannot write the export: Broken pipe' "$(cat stderr)"
    done
}

run_cases "$@"
