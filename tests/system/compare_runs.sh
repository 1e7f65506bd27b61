#!/usr/bin/env bash
# Tests `rondo diff --summary` and `rondo report A B`: they must name what the two jobs were told to do differently.
# The cases on times and findings import strace logs, whose times are written here and so have no noise.
# shellcheck disable=SC2016 # variables of jq
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# write_with TRACE RANKS FILE ROUNDS WRITE_BYTES MESSAGE_BYTES [KEY VALUE]...
write_with() {
    mkdir -p "$(dirname "$3")"
    RONDO_OUTPUT=$1 launch "$2" "$shared/tuned_writer" "${@:3}"
}

# import_writes TRACE: each line of the input is "PATH CALLS BYTES SECONDS", for that many writes of that size and time.
import_writes() {
    awk '{ for (i = 0; i < $2; i++) {
        printf "1 %.6f write(3<%s>, \"\"..., %d) = %d <%.6f>\n", 1700000000 + now, $1, $3, $3, $4; now += $4 } }' |
        rondo import strace - -o "$1"
}

# compare STATUS ARGUMENT...: leaves the JSON in ./stdout.
compare() {
    expect_status "$1" rondo diff --summary --json "${@:2}"
}

setup() {
    compile tests/programs/tuned_writer.c
    write_with base.rondo 2 monday/data 5 4096 64 colour red
}

test_the_same_job_in_another_directory_has_no_changes() {
    write_with same.rondo 2 tuesday/data 5 4096 64 colour red
    compare 0 "$shared/base.rondo" same.rondo
    expect_json '.equal and .hints == [] and .sizes == [] and .calls.MPI_Bcast.b.count == 10 and
        (.a.command | contains("monday/data")) and (.b.command | contains("tuesday/data"))' stdout
}

test_a_hint_that_the_program_sets() {
    use_romio
    write_with a.rondo 2 data 5 4096 64 romio_cb_write enable old 1
    write_with b.rondo 2 data 5 4096 64 romio_cb_write disable new 2
    compare 1 a.rondo b.rondo
    expect_json '.hints | map(select(.source == "info") | [.name, .status, .a, .b]) | sort ==
        [["new", "added", [], ["2"]], ["old", "removed", ["1"], []],
         ["romio_cb_write", "changed", ["enable"], ["disable"]]]' stdout
    expect_json --arg file "$PWD/data" '.hints | map(select(.source == "mpiio" and .name == "romio_cb_write") |
        [.a, .b, .targets[].files.b]) == [[["enable"], ["disable"], $file]]' stdout
    expect_status 1 rondo diff --summary a.rondo b.rondo
    grep -A 1 -x '  romio_cb_write: enable -> disable' stdout | grep -qxF "    MPI-IO hint in effect on $PWD/data"
    rondo report a.rondo b.rondo -o page.html
    grep -qF '>romio_cb_write</td><td class="t">enable</td><td class="t">disable<' page.html
    compare 1 --layer mpi a.rondo b.rondo
    expect_json '.hints | map(.source) == ["info", "info", "info"]' stdout
    compare 0 --file /no/such/file a.rondo b.rondo
}

# Open MPI reports only the hints that the program has set.
! is_open_mpi || leave_out a_hint_from_a_file_is_the_only_difference
test_a_hint_from_a_file_is_the_only_difference() {
    write_with a.rondo 2 data 5 4096 64
    echo 'romio_cb_read disable' >hints
    ROMIO_HINTS=$PWD/hints write_with b.rondo 2 data 5 4096 64
    compare 1 --layer mpi,mpiio a.rondo b.rondo
    expect_json '(.equal | not) and all(.calls[]; .equal) and .sizes == [] and
        (.hints | map([.source, .name, .a, .b])) == [["mpiio", "romio_cb_read", ["automatic"], ["disable"]]]' stdout
    expect_status 1 rondo diff --summary --layer mpi,mpiio a.rondo b.rondo
    grep -qF 'Changes: 1 hint (romio_cb_read)' stdout
}

test_sizes_of_writes_and_messages() {
    RONDO_TIMING=exact write_with b.rondo 2 tuesday/data 20 1024 128 colour red
    compare 1 "$shared/base.rondo" b.rondo
    expect_json --arg a "$shared/monday/data" --arg b "$PWD/tuesday/data" '.hints == [] and
        (.sizes | map(select(.layer != "posix") | [.call, .files.a, .files.b, (.a, .b | [.count, .min, .mean, .max])]) |
            sort) == [["MPI_Bcast", null, null, [10, 64, 64, 64], [40, 128, 128, 128]],
                      ["MPI_File_write_at_all", $a, $b, [10, 4096, 4096, 4096], [40, 1024, 1024, 1024]]]' stdout
    compare 1 --rank 1 --layer mpiio "$shared/base.rondo" b.rondo
    expect_json '.sizes | map([.call, .a.count, .b.count]) == [["MPI_File_write_at_all", 5, 20]]' stdout
}

test_more_ranks_and_no_times() {
    RONDO_TIMING=none write_with b.rondo 3 data 5 4096 64 colour red
    compare 1 --layer mpi,mpiio "$shared/base.rondo" b.rondo
    expect_json '[.a, .b | .ranks, .nodes] == [2, 1, 3, 1] and .hints == [] and .sizes == [] and .findings == null and
        .a.breakdown != null and .b.breakdown == null' stdout
    expect_status 0 rondo diff --summary --rank 0-1 --layer mpiio "$shared/base.rondo" b.rondo
    grep -qF 'Changes: 2 to 3 ranks, the command line.' stdout
    rondo report b.rondo "$shared/base.rondo" -o page.html
    grep -qF 'Changes: 3 to 2 ranks' page.html
    if grep -aE '[>" +-](nan|inf)\b' stdout page.html; then return 1; fi
}

test_hdf5_properties() {
    # shellcheck disable=SC2046 # the flags are a list
    compile tests/programs/h5_tuned_writer.c $(parallel_hdf5)
    RONDO_OUTPUT=a.rondo launch 1 "$shared/h5_tuned_writer" old.h5 1 0 independent
    RONDO_OUTPUT=b.rondo launch 1 "$shared/h5_tuned_writer" new.h5 4096 32 collective
    compare 1 a.rondo b.rondo
    expect_json '.hints | map(select(.source == "hdf5" and .name != "actual") |
        [.name, .a[], .b[], .targets[].dataset]) ==
        [["alignment", "1", "4096", null], ["chunk", "none", "[32]", "/step#"],
         ["layout", "H5D_CONTIGUOUS", "H5D_CHUNKED", "/step#"],
         ["transfer", "H5FD_MPIO_INDEPENDENT", "H5FD_MPIO_COLLECTIVE", "/step#"]]' stdout
}

test_findings_with_the_time_that_they_lose() {
    printf '%s\n' '/a/fixed 1000 8 0.004' '/a/kept 1000 8 0.002' '/a/broken 1 8000 0.001' | import_writes a.rondo
    printf '%s\n' '/b/fixed 1 8000 0.001' '/b/kept 1000 8 0.002' '/b/broken 1 8000 0.001' | import_writes b.rondo
    compare 1 a.rondo b.rondo
    expect_json '[.a, .b | .seconds, .breakdown.io | round] == [6, 6, 2, 2] and
        (.sizes | map([.files.b, .a.mean, .b.mean, (.a.seconds | round)])) == [["/b/fixed", 8, 8000, 4]] and
        (.findings | map(select(.rule == "small-writes") | [.status, (.a.seconds, .b.seconds | round)])) ==
            [["remains", 6, 2]]' stdout
    expect_status 1 rondo diff --summary a.rondo b.rondo
    grep -qF 'The run time went from 6 s to 2 s (-67%); I/O changed most (-4 s).' stdout
}

test_a_finding_alone_is_no_difference() {
    printf '%s\n' '/log 1000 8 0.002' '/data 1 8000000 1' | import_writes slow.rondo
    printf '%s\n' '/log 1000 8 0.000001' '/data 1 8000000 1' | import_writes fast.rondo
    compare 0 slow.rondo fast.rondo
    expect_json '.findings[0] | [.rule, .status, (.a.seconds | round), .b] == ["small-writes", "gone", 2, null]' stdout
    compare 0 fast.rondo slow.rondo
    expect_json '.findings[0] | [.rule, .status, .a, .b.pattern] == ["small-writes", "new", null, "/log"]' stdout
    rondo report fast.rondo slow.rondo -o page.html
    grep -qF '<li class="new"><h3>small-writes' page.html
    compare 0 --threshold small=4 slow.rondo fast.rondo
    expect_json 'all(.findings[]; .rule != "small-writes")' stdout
}

test_files_are_paired_by_the_ends_of_their_paths_or_by_a_map() {
    printf '%s 1 %s 0.1\n' /mon/in/x 10 /mon/out/x 20 /mon/tmpAbc 30 /mon/tmpDef 40 | import_writes a.rondo
    printf '%s 1 %s 0.1\n' /tue/out/x 20 /tue/in/x 10 /tue/tmpGhi 40 /tue/tmpJkl 30 | import_writes b.rondo
    compare 0 a.rondo b.rondo
    compare 1 --map /mon/in=/tue/out --map /mon/out=/tue/in a.rondo b.rondo
    expect_json '.sizes | map([.files.a, .files.b, .a.mean, .b.mean]) | sort ==
        [["/mon/in/x", "/tue/out/x", 10, 20], ["/mon/out/x", "/tue/in/x", 20, 10]]' stdout
}

test_more_records_or_a_longer_log_line_change_no_size() {
    printf '%s %s %s 0.1\n' /data 1 16 /data 1 4096 /log 10 80 /log 1 41 /block 1 5000 | import_writes a.rondo
    printf '%s %s %s 0.1\n' /data 1 16 /data 9 4096 /log 10 80 /log 1 42 /block 1 5001 | import_writes b.rondo
    expect_status 1 rondo diff --summary a.rondo b.rondo
    expect_equal $'  write on /block\n    A: 1 call of 5,000 B in 100 ms\n    B: 1 call of 5,001 B in 100 ms' \
        "$(sed -n '/^Transfer sizes/,/^$/ { /^ /p }' stdout)"
}

test_names_stay_text() {
    local name=$'<b>"\e[2J\xff'
    write_with "$name.rondo" 1 "$name" 1 100 64 '<i>' "$name"
    expect_status 1 rondo diff --summary "$shared/base.rondo" "$name.rondo"
    grep -qxF '  <i>: (not set) -> <b>"\x1b[2J\xff' stdout
    rondo report "$shared/base.rondo" "$name.rondo" -o page.html
    grep -qF '>&lt;i&gt;</td><td class="t">(not set)</td><td class="t">&lt;b&gt;&quot;\x1b[2J\xff<' page.html
    if grep -aE $'\e|\xff|<b>"' page.html || grep -aE $'\e|\xff' stdout; then return 1; fi
    compare 1 "$shared/base.rondo" "$name.rondo"
    expect_json 'any(.hints[]; .name == "<i>" and (.b[0] | startswith("<b>\"\u001b[2J")))' stdout
}

test_loops_and_ranks_taken_whole_give_what_single_calls_do() {
    local golden=$root/tests/golden how
    for how in --json --each-call; do
        compare 1 "$how" "$golden/v1-stencil.rondo" "$golden/v1-hdf5.rondo"
        jq -c '.hints[], (.sizes | del(.[] | .a.seconds?, .b.seconds?) | sort[])' stdout >"changes$how"
    done
    expect_same changes--each-call changes--json
}

test_every_released_trace_equals_itself() {
    local trace
    for trace in "$root"/tests/golden/*.rondo; do
        compare 0 "$trace" "$trace"
        expect_json '.hints == [] and .sizes == [] and all(.findings[]?; .status == "remains")' stdout
    done
}

run_cases "$@"
