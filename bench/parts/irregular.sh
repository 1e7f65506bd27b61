# shellcheck shell=bash disable=SC2154 # bench/run sets the variables
# Measures the traces of workloads that make random choices: their size beside the entropy of those choices, and how
# fast the cursor reads them.

# pilgrim_bytes RANKS PROGRAM ARGUMENT...
pilgrim_bytes() {
    [[ -n ${libraries[pilgrim]-} ]] || return 0
    under pilgrim "$@" || { echo failed && return; }
    echo "$(trace_bytes)$(has_reported_calls pilgrim || echo ' (lost calls)')"
}

# compare_with_entropy TARGET RANKS PROGRAM ARGUMENT...: the target is a jq expression over the workload's report.
compare_with_entropy() {
    local bytes cells
    must_run preloaded "${@:2}"
    has_reported_calls preloaded
    bytes=$(trace_bytes)
    cells=("$(fact .calls)" "$(reported .entropy_bytes)" "$bytes"
        "$(reported "select(.entropy_bytes > 0) | 100 * $bytes / .entropy_bytes | round / 100")" "$(reported "$1")")
    reading_cells "\`${*:3}\`" "$2" log/job.rondo "$REPEATS" >>reading.tsv
    row "\`${*:3}\`" "$2" "${cells[@]}" "$(pilgrim_bytes "${@:2}")"
}

rm -f reading.tsv
table 'Bytes of irregular traces' Workload Ranks Calls Entropy Rondo 'Rondo / entropy' Target Pilgrim
compare_with_entropy empty 1 halo regular
compare_with_entropy 945000 1 halo varied
compare_with_entropy 290000 1 halo drain
for odds in even skewed; do compare_with_entropy '1.1 * .entropy_bytes | floor' 1 message_sizes "$odds"; done
compare_with_entropy empty 32 message_sizes even 20000
say '' "The entropy counts each choice once. In \`halo\`, and on several ranks, the sender and the receiver both record it."

table 'Reading irregular traces' Workload "${reading_headings[@]}"
rows reading.tsv
