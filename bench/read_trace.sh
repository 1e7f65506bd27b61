# shellcheck shell=bash disable=SC2034,SC2154 # the parts use the headings, and bench/run sets the folders
# Times the reader on an irregular trace, for a row of a table.

reading_headings=(Ranks 'Millions of calls a second' Target 'Open and read one rank, ms' 'Open and read all, ms')

# median_reading FORMAT KEY FACTOR: prints nothing if the reader left that figure out.
median_reading() {
    local figure
    ! figure=$(jq ".$2 // empty" readings | median) || calculate "$1" "$figure * $3"
}

# reading_cells LABEL RANKS TRACE RUNS
reading_cells() {
    local run
    for ((run = 0; run < $4; run++)); do "$build/bench/time_reader" "$3"; done >readings
    tab_separated "$1" "$2" "$(median_reading %.0f calls_per_second 1e-6)" 25 \
        "$(median_reading %.1f one_rank_seconds 1000)" "$(median_reading %.1f all_ranks_seconds 1000)"
}
