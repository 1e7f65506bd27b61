# shellcheck shell=bash disable=SC2154 # bench/run sets the variables
# Measures the time of the merge and the size of the trace for up to a million simulated ranks, and checks the sizes
# against the same two jobs on real ranks.

# simulate JOB RANKS...
simulate() {
    local ranks
    for ranks in "${@:2}"; do
        ((ranks <= MOST_RANKS)) || continue
        "$build/bench/simulate" "$1" "$ranks" "$1.$ranks.rondo" >output
        row "$1" "$ranks" "$(jq .calls output)" "$(jq .bytes output)" "$(jq .bytes_calls output)" \
            "$(calculate %.1f "1000 * $(jq .path_seconds output)")" "$(calculate %.2f "$(jq .work_seconds output)")"
    done
}

table 'The merge on simulated ranks' Job Ranks Calls Bytes 'Of that, calls' 'Critical path, ms' 'All work, s'
simulate stencil 128 1024 8192 65536 1048576
simulate alltoallv 128 256 512 1024 2048 4096

table 'The same jobs on real ranks' Job Ranks Calls Bytes 'Of that, calls'
for job in 'stencil MPI_Allreduce 30' 'alltoallv MPI_Alltoallv 2'; do
    read -r name marker count <<<"$job"
    for ranks in 27 64 128; do
        must_run rondo "$ranks" wide_jobs "$name" out
        has_all rondo $((count * ranks)) "$marker"
        row "$name" "$ranks" "$(fact .calls)" "$(fact .bytes.total)" "$(fact .bytes.calls)"
    done
done
