# shellcheck shell=bash disable=SC2154 # bench/run sets the variables
# Measures how the trace of `stencil` grows with ranks and with steps, after each stage of compression.

# stages AXIS VALUE RANKS STEPS
stages() {
    local sizes
    must_run rondo "$3" stencil "$4" out
    has_all rondo $(($3 * $4)) MPI_Allreduce
    sizes=$("$build/bench/compression_stages" log/job.rondo | jq -r '[.flat, .intra, .inter] | @tsv')
    printf '%s\t%s\n' "$2" "$sizes" >>"$1.tsv"
    # shellcheck disable=SC2086 # three cells
    row "$3" "$4" $sizes
}

rm -f ranks.tsv steps.tsv
table "Bytes of the calls of \`stencil\`" Ranks Steps Flat Intra-node Inter-node
for ranks in 2 4 8 16 32 64 128; do stages ranks "$ranks" "$ranks" 100; done
for steps in 10 1000 10000 100000; do stages steps "$steps" 4 "$steps"; done
say '' 'Flat is every call as varints, intra-node each rank folded by itself, and inter-node the ranks merged.'

for axis in 'ranks 2 at 100 steps' 'steps 10 on 4 ranks'; do
    read -r name base condition <<<"$axis"
    plot "size-by-$name" "The calls of stencil $condition" <<END
set logscale x $base; set logscale y; set format y '%.0s %cB'; set xlabel '$name'; set style data linespoints
plot for [c=2:4] '$name.tsv' using 1:c linewidth 2 pointtype 7 pointsize 0.6 title word('flat intra-node inter-node', c - 1)
END
done
