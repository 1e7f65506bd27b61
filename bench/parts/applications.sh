# shellcheck shell=bash disable=SC2154 # bench/run and bench/application_inputs.sh set the variables
# Times real applications untraced, under Rondo, under Darshan's counters and under Pilgrim. Each round runs all four,
# and then replays the round's trace. A traced run is compared with the untraced run of its round.

# shellcheck source=bench/application_inputs.sh
. "$root/bench/application_inputs.sh"
# shellcheck source=bench/run_application.sh
. "$root/bench/run_application.sh"
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
for name in ${APPLICATIONS-}; do
    [[ -n ${titles[$name]-} ]] || fail "bench: there is no application '$name'; choose from: ${applications[*]}"
done
[[ -z ${APPLICATIONS-} ]] || read -ra applications <<<"$APPLICATIONS"
for size in ${SIZES:=short long wide}; do
    [[ $size =~ ^(short|long|wide)$ ]] || fail "bench: there is no size '$size'; choose from: short long wide"
done
$CC -D_GNU_SOURCE -O2 -shared -fPIC -o "$programs/finalize_timer.so" "$root/bench/workloads/finalize_timer.c" -ldl

# Rondo's targets for the whole trace, by NAME-SIZE-RANKS.
declare -A byte_targets=([miniamr-short-16]=95000 [nwchem-short-2]=110000 [hpcc-short-2]=17793)

# percentages TRACER: what it added in each round.
percentages() {
    paste "$1.seconds" plain.seconds | awk 'NF == 2 { print 100 * ($1 / $2 - 1) }'
}

# percent_added TRACER
percent_added() {
    [[ ! -e $1.seconds ]] || calculate %.1f "$(percentages "$1" | median)"
}

# median_of FILE: prints nothing if there is no such file.
median_of() {
    [[ ! -e $1 ]] || median <"$1"
}

# peer_cell PEER FIGURE: adds the reason if the peer failed.
peer_cell() {
    if [[ ! -e $1.failed ]]; then
        echo "$2"
    else
        echo "${2:+$2, }$(<"$1.failed")"
    fi
}

# run_rounds ROUNDS PILGRIM_ROUNDS: the order alternates, so that a drift of the machine favours no tracer. A peer that
# doubles the time runs only once.
run_rounds() {
    local round tracer order percent
    for ((round = 0; round < $1; round++)); do
        order=(rondo plain darshan)
        ((round % 2 == 0)) || order=(darshan plain rondo)
        ((round >= $2)) || order+=(pilgrim)
        for tracer in "${order[@]}"; do
            if [[ $tracer == plain || $tracer == rondo ]]; then
                "run_$tracer"
            else
                percent=$(percent_added "$tracer")
                ((${percent%.*} + 0 >= 100)) || run_peer "$tracer"
            fi
        done
        ((REPLAY == 0)) || run_replay
        must_run plain 1 halo regular 1
        reported .floor_ns >>floor.ns
    done
}

# time_cells NAME SIZE
time_cells() {
    local plain calls finalize darshan beside_darshan=''
    plain=$(median <plain.seconds)
    calls=$(jq '.calls / .ranks | round' info.json)
    finalize=$(calculate %.6f "$(median <rondo.finalize) - $(median <plain.finalize)")
    darshan=$(percent_added darshan)
    if [[ $2 == long && ($1 == lammps-* || $1 == miniamr) && -n $darshan ]]; then
        beside_darshan=$(calculate %.1f "$darshan + 1")
    fi
    tab_separated "${titles[$1]}" "$ranks" "$(calculate %.2f "$plain")" \
        "$(calculate %.2f "$(quantile 1 <plain.seconds) / $(quantile 0 <plain.seconds)")" "$calls" \
        "$(percent_added rondo)" "$(percentages rondo | standard_error)" \
        "$(calculate %.1f "2 + 100 * 2.5 * $(median <floor.ns) / 1e9 * $calls / $plain")" "$beside_darshan" \
        "$(peer_cell darshan "$darshan")" "$(peer_cell pilgrim "$(percent_added pilgrim)")" \
        "$(calculate %.0f "1000 * $finalize")" "$(calculate %.2f "100 * $finalize / $plain")"
}

peer_bytes() {
    peer_cell "$1" "$(median_of "$1.bytes")"
}

# compare NAME SIZE RANKS ROUNDS PILGRIM_ROUNDS: adds a row to each of the tables in $tables.*.tsv.
compare() (
    prepare_application "$1" "$2" "$3"
    ((${#job[@]} > 0)) || { say '' "${titles[$1]} is not installed." && return; }
    run_rounds "$4" "$5"
    cp job.rondo "$results/$1-$2-$3.rondo"
    time_cells "$1" "$2" >>"$tables.time.tsv"
    tab_separated "${titles[$1]}" "$3" "$(jq .calls info.json)" "$(jq .bytes.total info.json)" \
        "$(jq .bytes.timing info.json)" "$(quantile 1 <rondo.bytes)" "${byte_targets[$1-$2-$3]-}" \
        "$(peer_bytes darshan)" "$(peer_bytes pilgrim)" >>"$tables.bytes.tsv"
    reading_cells "${titles[$1]}" "$3" job.rondo 1 >>"$tables.reading.tsv"
    ((REPLAY == 0)) || tab_separated "${titles[$1]}" "$3" \
        "$(calculate %.2f "$(median <replay.seconds) / $(median <plain.seconds)")" \
        "$(calculate %.0f "$(median <plain.kb) / 1024")" "$(calculate %.0f "$(median <replay.kb) / 1024")" \
        "$(quantile 1 <differed)" >>"$tables.replay.tsv"
)

# plot_overhead SIZE: the axis fits Rondo and its allowance. A longer bar is cut off, and its label gives the figure.
plot_overhead() {
    local top bottom
    read -r bottom top < <(awk -F '\t' 'function fit(y) { if (y > top) top = y; if (y < bottom) bottom = y }
        { fit($6 + $7); fit($6 - $7); fit($8); fit($10 + 0); if ($11 + 0 < 30) fit($11 + 0) }
        END { print 1.1 * bottom, 1.1 * top }' "$tables.time.tsv")
    awk -F '\t' -v OFS='\t' -v top="$top" '
        function height(cell) { return cell + 0 > top ? top : cell + 0 }
        function label(cell) { return cell (cell + 0 > top ? ", cut" : " ") }
        { print $1, $6, $7 + 0, $8, height($10), height($11), $6, label($10), label($11) }' "$tables.time.tsv" >bars.tsv
    plot "applications-$1" "Time added to real applications, $1 runs" <<END
set style fill solid; set boxwidth 0.25; set ylabel 'percent of the untraced run'; set xzeroaxis linetype -1
set yrange [$bottom:$top + 0.4 * ($top - $bottom)]; set xrange [-0.6:$(wc -l <bars.tsv) - 0.4]
set key below horizontal; set xtics font ',11' scale 0
above(y) = (y > 0 ? y : 0) + 0.02 * ($top - $bottom)
plot 'bars.tsv' using (\$0 - 0.25):2 with boxes linecolor '#0072b2' title 'Rondo', \
    '' using 0:5:xtic(1) with boxes linecolor '#e69f00' title '${labels[darshan]}', \
    '' using (\$0 + 0.25):6 with boxes linecolor '#999999' title 'Pilgrim', \
    '' using (\$0 - 0.25):(\$2 - \$3):(0):(2 * \$3) with vectors nohead linecolor 'black' title 'Standard error', \
    '' using (\$0 - 0.43):4:(0.36):(0) with vectors nohead linewidth 2 linecolor '#d00000' title 'Allowed for Rondo', \
    '' using (\$0 - 0.25):(above(\$2 + \$3 > \$4 ? \$2 + \$3 : \$4)):7 with labels left rotate font ',10' notitle, \
    '' using 0:(above(\$5)):8 with labels left rotate font ',10' notitle, \
    '' using (\$0 + 0.25):(above(\$6)):9 with labels left rotate font ',10' notitle
END
}

# show_tables SIZE
show_tables() {
    table "Time added to real applications, $1 runs" Application Ranks 'Untraced, s' 'Its slowest / fastest' \
        'Calls of a rank' 'Rondo, %' 'Its standard error' 'Allowed, %' 'Darshan + 1, %' 'Darshan counters, %' \
        'Pilgrim, %' 'Added to finalize, ms' 'That in % of the run'
    rows "$tables.time.tsv"
    say '' 'Allowed is 2% of the run plus 2.5 floors for each call of a rank. A peer that doubled the time ran once.'
    [[ $1 == short ]] || say 'Pilgrim ran once.'
    [[ $1 != wide ]] || say 'Where ranks share cores, the times say little.'
    [[ $1 != long ]] || say 'Where Darshan + 1 is given, it is a second target. The target for finalize is 1% of the run.'
    table "Bytes of real applications, $1 runs" Application Ranks Calls Rondo 'Of that, times' 'Largest of the runs' \
        Target 'Darshan counters' Pilgrim
    rows "$tables.bytes.tsv"
    table "Reading the traces of real applications, $1 runs" Application "${reading_headings[@]}"
    rows "$tables.reading.tsv"
    if ((REPLAY != 0)); then
        table "Replays of real applications, $1 runs" Application Ranks 'Replay / untraced' 'Peak, MB' \
            "Replay's peak, MB" Differed
        rows "$tables.replay.tsv"
    fi
    [[ $1 == wide ]] || plot_overhead "$1"
}

# flash_io_row RANKS: the first row's bytes of calls are the base for the growth.
flash_io_row() (
    prepare_application flash-io short "$1"
    run_rondo
    run_peer darshan
    run_peer pilgrim
    local bytes growth=('' '')
    bytes=$(jq .bytes.calls info.json)
    if [[ -e base ]]; then growth=("$(calculate %.1f "100 * ($bytes / $(<base) - 1)")" 15); else echo "$bytes" >base; fi
    row "$1" "$(jq .bytes.total info.json)" "$bytes" "${growth[@]}" "$(peer_bytes darshan)" "$(peer_bytes pilgrim)"
)

for size in $SIZES; do
    tables=$results/applications-$size
    rm -f "$tables".*
    for name in "${applications[@]}"; do
        case $size:$name in
        short:*) compare "$name" short 2 "$REPEATS" "$REPEATS" ;;
        long:*) compare "$name" long 2 "$LONG_REPEATS" 1 ;;
        wide:lammps-dumps) compare "$name" short 8 "$LONG_REPEATS" 1 ;;
        wide:miniamr) compare "$name" short 16 "$LONG_REPEATS" 1 ;;
        esac
    done
    [[ ! -e $tables.time.tsv ]] || show_tables "$size"
    if [[ $size == wide && -n ${FLASH_IO-} && " ${applications[*]} " == *' flash-io '* ]]; then
        table "Bytes of FLASH-IO's trace" Ranks Rondo 'Of that, calls' 'Their growth, %' 'Target, %' 'Darshan counters' Pilgrim
        rm -f base
        flash_io_row 2
        flash_io_row 32
    fi
done
rm -rf out log
