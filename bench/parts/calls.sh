# shellcheck shell=bash disable=SC2154 # bench/run sets the variables
# Measures the time that each tracer adds to one call. The tracers' runs alternate, so that noise affects all alike.

tracers=(rondo preloaded untimed "${peers[@]}")

# time_calls TRACER MODE THREADS: appends to TRACER.times what the calls took beyond the unwatched ones.
time_calls() {
    local calls=500000 functions=("${2/random/pwrite}") share=1
    [[ $2 != mpi ]] || functions=(MPI_Send MPI_Recv) share=2
    [[ $2 == pwrite || $2 == random ]] || calls=4000000
    [[ $1 != recorder && $1 != pilgrim ]] || calls=200000
    [[ $1 == plain ]] || sees "$1" "${functions[0]}" || return 0
    [[ ! -e $1.failed ]] || return 0
    if [[ -z ${libraries[$1]-} ]]; then
        must_run "$1" 1 percall_interleaved "$2" "$calls" "$PWD/out/data" "$3"
    elif ! under "$1" 1 percall_interleaved "$2" "$calls" "$PWD/out/data" "$3"; then
        echo crashed >"$1.failed"
        return
    fi
    [[ $1 == plain ]] || has_all "$1" $((calls * $3 / share)) "${functions[@]}" || echo 'lost calls' >"$1.failed"
    awk '/^[0-9. ]+$/ && NF == 3 { print $1 - $2 >>"'"$1"'.times"; print $3 >>"floor.times" }' output
}

# added TRACER
added() {
    if [[ -e $1.failed ]]; then
        cat "$1.failed"
    elif [[ -e $1.times ]]; then
        calculate %.0f "$(median <"$1.times") - ($(median <plain.times))"
    fi
}

labels_of "${tracers[@]}"
table 'Nanoseconds added to a call' Mode Threads 'Two counter reads' "${headings[@]}"
tab_separated mode "${headings[@]}" >calls.tsv
for threads in 1 2; do
    for mode in mpi fwrite pwrite random; do
        rm -f ./*.times ./*.failed
        for ((run = 0; run < REPEATS; run++)); do
            for tracer in plain "${tracers[@]}"; do
                time_calls "$tracer" "$mode" "$threads"
            done
        done
        cells=()
        for tracer in "${tracers[@]}"; do cells+=("$(added "$tracer")"); done
        row "\`$mode\`" "$threads" "$(calculate %.0f "$(median <floor.times)")" "${cells[@]}"
        ((threads > 1)) || tab_separated "$mode" "${cells[@]}" >>calls.tsv
    done
done

plot overhead 'Time added to a call' <<END
set style data histograms; set style histogram clustered gap 2; set style fill solid; set logscale y; set yrange [10:]
set ylabel 'nanoseconds'
plot for [c=2:$((${#tracers[@]} + 1))] 'calls.tsv' using c:xtic(1) title columnheader(c)
END
