# shellcheck shell=bash disable=SC2154 # bench/run sets the variables
# Measures the time that Rondo and Pilgrim add to the MPI calls of real applications: those with requests, datatypes,
# windows and polls. Darshan does not record them. Rondo's runs alternate with untraced ones.

# time_workload PROGRAM ARGUMENT...: sets `cells` to the untraced time of a call, the floor, and what Rondo adds in
# nanoseconds and in floors. Leaves Rondo's trace in ./log.
time_workload() {
    local run plain floor
    rm -f ./*.times
    for ((run = 0; run < REPEATS; run++)); do
        must_run plain 1 "$@"
        plain=$(reported .ns)
        echo "$plain" >>plain.times
        must_run preloaded 1 "$@"
        has_reported_calls preloaded
        reported ".ns - $plain" >>rondo.times
        reported .floor_ns >>floor.times
    done
    floor=$(median <floor.times)
    cells=("$(calculate %.0f "$(median <plain.times)")" "$(calculate %.1f "$floor")"
        "$(calculate %.0f "$(median <rondo.times)")" "$(calculate %.1f "$(median <rondo.times) / $floor")")
}

# pilgrim_time PROGRAM ARGUMENT...: the nanoseconds that one run adds to a call of the last time_workload.
pilgrim_time() {
    [[ -n ${libraries[pilgrim]-} ]] || return 0
    if ! under pilgrim 1 "$@"; then
        echo failed
    elif ! has_reported_calls pilgrim; then
        echo 'lost calls'
    else
        calculate %.0f "$(reported .ns) - $(median <plain.times)"
    fi
}

# compare_calls TARGET PROGRAM MODE STEPS: Pilgrim and its reader are slow, so it gets a tenth of the steps.
compare_calls() {
    time_workload "${@:2}"
    row "\`$2 $3\`" "${cells[@]}" "$1" "$(pilgrim_time "$2" "$3" $(($4 / 10)))"
}

headings=('Untraced, ns' 'Floor, ns' 'Rondo, ns' 'Rondo, floors')
table 'Time added to an MPI call' Workload "${headings[@]}" 'Target, floors' 'Pilgrim, ns'
compare_calls 2.5 halo regular 100000
compare_calls 4 halo varied 100000
compare_calls 5 halo drain 10000
for mode in contiguous vector subarray flush flush-local-all queries test testany iprobe; do
    compare_calls 2 cheap_calls "$mode" 50000
done
say '' 'A floor is two reads of the cycle counter. Each figure is a mean over all calls of the loop.'

receives=32768
table "Draining N requests, with $receives receives in all" Workload N "${headings[@]}" 'Bytes a receive' \
    'Its entropy' 'Pilgrim, ns'
for mode in drain drain-{testany,waitsome,testsome}; do
    for requests in 8 64 512; do
        time_workload halo "$mode" $((receives / requests)) "$requests"
        row "\`halo $mode\`" "$requests" "${cells[@]}" "$(calculate %.2f "$(trace_bytes) / $receives")" \
            "$(calculate %.2f "$(reported .entropy_bytes) / $receives")" \
            "$(pilgrim_time halo "$mode" $((receives / requests / 16)) "$requests")"
    done
done
