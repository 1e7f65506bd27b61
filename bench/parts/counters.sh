# shellcheck shell=bash disable=SC2154 # bench/run sets the variables
# Compares the integer counters of `rondo counters` with Darshan's, from two runs of the same job. Counters that differ
# are listed in counters.tsv among the results.

# integer_rows: of the files in ./out, from darshan-parser's columns.
integer_rows() {
    awk -F '\t' -v out="$PWD/out" 'index($6, out) == 1 && $4 !~ /_F_/ && $1 ~ /^(POSIX|STDIO|MPI-IO|H5.)$/ {
        print $1 " " $2 " " $3 " " $4 " " $6 "\t" $5 }'
}

# compare_counters NAME RANKS PROGRAM ARGUMENT...
compare_counters() {
    must_run darshan "${@:2}"
    "${readers[darshan]}" log/job.darshan | integer_rows >theirs
    [[ -s theirs ]] || fail "bench: Darshan has no counters for $1"
    must_run preloaded "${@:2}"
    rondo counters log/job.rondo | integer_rows >ours
    # shellcheck disable=SC2046 # numbers
    row "$1" $(awk -F '\t' -v name="$1" -v log_file="$results/counters.tsv" '
        function judge(key, darshan, rondo) {
            rows++
            if (darshan "" == rondo "") equal++
            else if (key ~ /_(FASTEST|SLOWEST)_RANK|_TIME_SIZE /) timed++
            else if (key ~ /POSIX_(MMAPS|STATS) /) unseen++
            else print name, key, darshan, rondo >>log_file
        }
        NR == FNR { theirs[$1] = $2; next }
        { judge($1, $1 in theirs ? theirs[$1] : "absent", $2); delete theirs[$1] }
        END {
            for (key in theirs) judge(key, theirs[key], "absent")
            print rows, equal + 0, timed + 0, unseen + 0, rows - equal - timed - unseen
        }' theirs ours)
}

if [[ -n ${DARSHAN-} ]]; then
    : >"$results/counters.tsv"
    table "Integer counters beside Darshan's" Job Compared Equal 'Chosen by time' 'Stats and maps' Other
    compare_counters stencil 4 stencil 30 out
    compare_counters converge 4 converge 100 out
    if [[ $(nm -D "$DARSHAN") == *' T H5Dwrite'* ]]; then
        # shellcheck disable=SC2046 # the flags are a list
        build_both_ways examples/h5checkpoint.c $(parallel_hdf5)
        compare_counters h5checkpoint 4 h5checkpoint 2 out
        compare_counters 'h5checkpoint, independent' 4 h5checkpoint 2 out independent
    fi
    if [[ -n ${IOR-} ]]; then
        ln -sf "$IOR" "$programs/ior.plain"
        ln -sf "${IOR%/*}/mdtest" "$programs/mdtest.plain"
        compare_counters 'IOR, POSIX' 4 ior -a POSIX -t 64k -b 1m -s 3 -e -o "$PWD/out/f"
        compare_counters 'IOR, POSIX, random, a file each' 4 ior -a POSIX -F -z --random-offset-seed=7 -t 4k -b 256k -o "$PWD/out/f"
        compare_counters 'IOR, MPIIO' 4 ior -a MPIIO -t 64k -b 1m -s 3 -o "$PWD/out/f"
        compare_counters 'IOR, MPIIO, collective' 4 ior -a MPIIO -c -t 64k -b 64k -s 8 -o "$PWD/out/f"
        compare_counters mdtest 4 mdtest -n 40 -w 100 -e 100 -d "$PWD/out"
    fi
else
    echo "bench: the part 'counters' needs DARSHAN" >&2
fi
