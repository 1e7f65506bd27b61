# shellcheck shell=bash disable=SC2154 # bench/run sets the variables
# Measures how fast the reader's cursor returns calls, and how long it takes to reach one rank of a simulated job with
# many ranks.

# read_median TRACE KEY
read_median() {
    local run
    for ((run = 0; run < REPEATS; run++)); do "$build/bench/time_reader" "$1" | jq ".$2"; done | median
}

# read_calls RANKS PROGRAM ARGUMENT...
read_calls() {
    must_run rondo "$@"
    row "\`${*:2:$# - 2}\`" "$(calculate %.0f "$(read_median log/job.rondo calls_per_second) / 1e6")"
}

table 'Millions of calls that the cursor reads in a second' Trace Rate
for mode in mpi fwrite pwrite random; do read_calls 1 percall "$mode" 1000000 out/data; done
read_calls 4 stencil 5000 out
read_calls 4 converge 5000 out
read_calls 4 taskfarm 5000 out

for ranks in 1024 8192; do
    [[ -e stencil.$ranks.rondo ]] || "$build/bench/simulate" stencil $ranks stencil.$ranks.rondo >output
done
table 'Microseconds for a new cursor to reach a rank of the simulated stencil' Ranks Time
for ranks in $(printf '%s\n' stencil.*.rondo | cut -d . -f 2 | sort -n); do
    row "$ranks" "$(calculate %.0f "1e6 * $("$build/bench/time_reader" "stencil.$ranks.rondo" | jq .seek_seconds)")"
done
