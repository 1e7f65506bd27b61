# shellcheck shell=bash disable=SC2154 # bench/run sets the variables
# Times the analysis commands. Those that work on loops run on a short and a long trace, and should take equally long.
# Those that visit each call are measured in calls per second.

# seconds_of COMMAND...
seconds_of() {
    local run start
    for ((run = 0; run < REPEATS; run++)); do
        start=$EPOCHREALTIME
        "$@" >/dev/null
        calculate '%.5f\n' "$EPOCHREALTIME - $start"
    done | median
}

# keep_trace NAME FUNCTION COUNT RANKS PROGRAM ARGUMENT...
keep_trace() {
    must_run rondo "${@:4}"
    has_all rondo "$3" "$2"
    cp log/job.rondo "$1.rondo"
}

keep_trace short MPI_Send 100000 1 percall mpi 200000 out/data
keep_trace long MPI_Send 100000000 1 percall mpi 200000000 out/data
table 'Milliseconds for analyses that work on loops' Command '200 thousand calls' '200 million calls' Ratio
for command in stats 'stats --by site' 'analyze --plugin aggregate' 'analyze --plugin matrix'; do
    # shellcheck disable=SC2086 # words
    short=$(seconds_of rondo $command short.rondo) long=$(seconds_of rondo $command long.rondo)
    row "\`$command\`" "$(calculate %.1f "1e3 * $short")" "$(calculate %.1f "1e3 * $long")" "$(calculate %.2f "$long / $short")"
done

keep_trace writes pwrite 10000000 1 percall pwrite 10000000 out/data
keep_trace steps MPI_Allreduce 400000 2 stencil 200000 out
table 'Millions of calls in a second, for analyses that visit each' Command "\`percall pwrite\`" "\`stencil\`"
for command in counters 'stats --by region' 'filter -o copy.rondo' 'export --format '{csv,dxt,perfetto}; do
    rates=()
    for trace in writes.rondo steps.rondo; do
        # shellcheck disable=SC2086
        rates+=("$(calculate %.0f "$(rondo info --json $trace | jq .calls) / 1e6 / $(seconds_of rondo $command $trace)")")
    done
    row "\`$command\`" "${rates[@]}"
done
