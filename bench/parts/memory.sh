# shellcheck shell=bash
# Measures the tracer's time and memory on call sequences that are hard to fold, at one length and at ten times that
# length.

# fold_sequence USE SEQUENCE LENGTH
fold_sequence() {
    local plain traced cells=() column marker=MPI_Send
    [[ $1 != files ]] || marker='unlink'
    must_run plain 1 irregular_sequences "$@" out
    read -ra plain <output
    must_run rondo 1 irregular_sequences "$@" out
    read -ra traced <output
    has_all rondo "$3" "$marker"
    for column in 1 2 3; do cells+=("$(calculate %.1f "(${traced[column]} - ${plain[column]}) / 1024")"); done
    row "$1, $2${RONDO_MEMORY:+, \`RONDO_MEMORY=$RONDO_MEMORY\`}" "$3" "$(calculate %.0f "${traced[0]} - ${plain[0]}")" \
        "${cells[@]}" "$(fact .bytes.total)"
}

table 'Time and memory added to hard sequences' Sequence Length 'Each, ns' 'Data, MB' 'Resident, MB' 'In finalize, MB' \
    'Trace bytes'
for use in calls values; do
    for sequence in regular random nearly fibonacci; do
        fold_sequence "$use" "$sequence" 1000000
        fold_sequence "$use" "$sequence" 10000000
    done
done
for sequence in regular random; do
    fold_sequence files "$sequence" 10000
    fold_sequence files "$sequence" 100000
done
RONDO_MEMORY=4M fold_sequence calls random 10000000
RONDO_MEMORY=4M fold_sequence values random 10000000
