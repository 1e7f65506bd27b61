# shellcheck shell=bash disable=SC2154 # bench/run sets the variables
# Times the analysis commands. Those that take loops whole run on a short and a long trace, and should take about equally
# long. Then come wide and irregular traces, and the commands that visit each call.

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

# seconds_and_megabytes COMMAND...: sets `cost` to both.
seconds_and_megabytes() {
    /usr/bin/time -o measured -f '%e %M' "$@" >/dev/null
    read -r -a cost <measured
    cost[1]=$(calculate %.0f "${cost[1]} * 1024 / 1e6")
}

keep_trace short.percall pwrite 100000 1 percall pwrite 100000 out/data
keep_trace long.percall pwrite 30000000 1 percall pwrite 30000000 out/data
keep_trace short.stencil MPI_Allreduce 2000 2 stencil 1000 out
keep_trace long.stencil MPI_Allreduce 600000 2 stencil 300000 out
find out -type f -delete
table 'Milliseconds for a short trace, and for one with 300 times the calls' Command \
    "\`percall pwrite 100000\`" '300 times' Ratio "\`stencil 1000\`" '300 times' Ratio
for command in counters 'counters --total' diagnose profile dfg 'report -o page.html' stats 'filter --layer posix -o copy.rondo' \
    'dump --loops' 'analyze --plugin matrix'; do
    cells=()
    for job in percall stencil; do
        # shellcheck disable=SC2086 # words
        short=$(seconds_of rondo $command short.$job.rondo) long=$(seconds_of rondo $command long.$job.rondo)
        cells+=("$(calculate %.1f "1e3 * $short")" "$(calculate %.1f "1e3 * $long")" "$(calculate %.1f "$long / $short")")
    done
    row "\`${command% -o *}\`" "${cells[@]}"
done

"$build/bench/simulate" stencil "$MOST_RANKS" wide.rondo >output
$CC -O2 -o "$programs/random_calls" "$root/bench/workloads/random_calls.c"
for calls in 600000 6000000; do
    rondo run -o "random.$calls.rondo" -- "$programs/random_calls" $calls out/data
    expect_equal $((calls + 1)) "$(rondo info --json "random.$calls.rondo" | jq .calls)"
done
table 'Seconds and megabytes for wide and for irregular traces' Command "$MOST_RANKS ranks" MB \
    "\`random_calls 600000\`" MB "\`random_calls 6000000\`" MB
for command in 'counters --total' diagnose 'report -o page.html' 'dump --loops --outline' 'dump --loops' \
    'filter --layer posix -o copy.rondo'; do
    cells=()
    for trace in wide random.600000 random.6000000; do
        # shellcheck disable=SC2086
        seconds_and_megabytes rondo $command $trace.rondo
        cells+=("${cost[@]}")
    done
    row "\`${command% -o *}\`" "${cells[@]}"
done

table 'Millions of calls in a second, when each call is read' Command "\`percall pwrite\`" "\`stencil\`"
for command in 'counters --total --each-call' 'diagnose --each-call' 'stats --by region'; do
    rates=()
    for trace in long.percall.rondo long.stencil.rondo; do
        # shellcheck disable=SC2086
        rates+=("$(calculate %.0f "$(rondo info --json $trace | jq .calls) / 1e6 / $(seconds_of rondo $command $trace)")")
    done
    row "\`$command\`" "${rates[@]}"
done
