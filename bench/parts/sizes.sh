# shellcheck shell=bash disable=SC2154 # bench/run sets the variables
# Compares the size of each tracer's trace. Another tracer is marked "lost calls" unless it recorded as many calls as
# Rondo of the job's main function, in each layer that it traces.

# compare_sizes LABEL WRITING_FUNCTION MPI_FUNCTION RANKS PROGRAM ARGUMENT...: a function may be "none".
compare_sizes() {
    local tracer name cell cells
    local -A counts=()
    must_run preloaded "${@:4}"
    [[ $(fact .complete) == true ]] || fail "bench: the trace of $1 is incomplete"
    cells=("$(fact .calls)" "$(fact .bytes.total)" "$(fact .bytes.calls)")
    for name in "$2" "$3"; do counts[$name]=$(recorded rondo "$name"); done
    for tracer in "${peers[@]}"; do
        cell=''
        if ! sees "$tracer" "$2" && ! sees "$tracer" "$3"; then
            :
        elif under "$tracer" "${@:4}"; then
            cell=$(trace_bytes)
            for name in "$2" "$3"; do
                [[ $name == none ]] || ! sees "$tracer" "$name" || has_all "$tracer" "${counts[$name]}" "$name" ||
                    cell="${cell%% *} (lost calls)"
            done
        else
            cell=failed
        fi
        cells+=("$cell")
    done
    row "$1" "$4" "${cells[@]}"
}

labels_of "${peers[@]}"
table 'Bytes of the trace' Workload Ranks Calls Rondo 'Of that, calls' "${headings[@]}"
compare_sizes "\`stencil 100\`" pwrite MPI_Isend 16 stencil 100 "$PWD/out"
compare_sizes "\`stencil 100\`" pwrite MPI_Isend 64 stencil 100 "$PWD/out"
compare_sizes "\`stencil 10000\`" pwrite MPI_Isend 2 stencil 10000 "$PWD/out"
compare_sizes "\`converge 1000\`" fwrite MPI_Sendrecv 4 converge 1000 "$PWD/out"
compare_sizes "\`taskfarm 2000\`" write MPI_Send 4 taskfarm 2000 "$PWD/out"
if parallel_hdf5 >/dev/null 2>&1; then
    # shellcheck disable=SC2046 # a list of flags
    build_both_ways examples/h5checkpoint.c $(parallel_hdf5)
    compare_sizes "\`h5checkpoint 10\`" pwrite MPI_File_write_at_all 16 h5checkpoint 10 "$PWD/out"
fi
if [[ -n ${IOR-} ]]; then
    ln -sf "$IOR" "$programs/ior.plain"
    compare_sizes 'IOR POSIX' write MPI_Barrier 16 ior -a POSIX -b 1m -t 4k -s 4 -w -r -o "$PWD/out/data"
    compare_sizes 'IOR MPIIO' pwrite MPI_Barrier 16 ior -a MPIIO -b 1m -t 4k -s 4 -w -r -o "$PWD/out/data"
fi
compare_sizes "\`percall random 1000000\`" pwrite none 1 percall random 1000000 "$PWD/out/data"

table "Bytes for each further step of \`converge\`, from 1,000 to 5,000" Ranks Bytes
for ranks in 2 4 16; do
    must_run rondo "$ranks" converge 1000 out
    before=$(fact .bytes.total)
    must_run rondo "$ranks" converge 5000 out
    has_all rondo $((5000 * ranks)) MPI_Bcast
    row "$ranks" "$(calculate %.2f "($(fact .bytes.total) - $before) / 4000")"
done

table "Bytes of exact timing for each call of \`stencil 2000\`" Ranks Bytes
RONDO_TIMING=exact must_run rondo 2 stencil 2000 out
has_all rondo 4000 MPI_Allreduce
row 2 "$(calculate %.2f "$(fact '.bytes.timing / .calls')")"
