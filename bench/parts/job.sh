# shellcheck shell=bash disable=SC2154 # bench/run sets the variables
# Measures the time that each tracer adds to a whole job, from launch to exit. Each traced run is compared with the
# untraced runs just before and after it.

steps=2000
tracers=(rondo preloaded "${peers[@]}")
rm -f ./*.ratios
must_run rondo 2 stencil "$steps" "$PWD/out"
writes=$(recorded rondo pwrite)
must_run plain 2 stencil "$steps" "$PWD/out" 1000
for ((run = 0; run < REPEATS; run++)); do
    for tracer in "${tracers[@]}"; do
        before=$(<seconds)
        must_run "$tracer" 2 stencil "$steps" "$PWD/out" 1000
        traced=$(<seconds)
        if sees "$tracer" MPI_Allreduce; then
            has_all "$tracer" $((2 * steps)) MPI_Allreduce
        else
            has_all "$tracer" "$writes" pwrite
        fi || touch "$tracer.lost"
        must_run plain 2 stencil "$steps" "$PWD/out" 1000
        calculate '%.3f\n' "200 * $traced / ($before + $(<seconds)) - 100" >>"$tracer.ratios"
    done
done

table "Percent added to \`stencil $steps\` with 1 ms of computation a step, on 2 ranks" Tracer Median 'Lower quartile' \
    'Upper quartile'
for tracer in "${tracers[@]}"; do
    cells=()
    for share in 0.5 0.25 0.75; do cells+=("$(calculate %.1f "$(quantile "$share" <"$tracer.ratios")")"); done
    row "${labels[$tracer]}$([[ ! -e $tracer.lost ]] || echo ', which lost calls')" "${cells[@]}"
done
