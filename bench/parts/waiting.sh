# shellcheck shell=bash disable=SC2154 # bench/run and bench/application_inputs.sh set the variables
# Checks the estimates of waiting on real applications: against the wait states of the same run, against the gain from
# the application's own load balancing, and against LAMMPS's own table of times.

# shellcheck source=bench/application_inputs.sh
. "$root/bench/application_inputs.sh"
# shellcheck source=bench/run_application.sh
. "$root/bench/run_application.sh"
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
$CC -D_GNU_SOURCE -O2 -shared -fPIC -o "$programs/finalize_timer.so" "$root/bench/workloads/finalize_timer.c" -ldl

# shares_of KEY FILE...: prints the median share of the run in percent, for a part of the breakdown.
shares_of() {
    calculate %.1f "$(jq "100 * .breakdown.$1 / .seconds" "${@:2}" | median)"
}

table 'Percent of the run, from the wait states and estimated for the same run' Application \
    'Waiting, exact' 'Waiting, estimated' 'Transfer, exact' 'Transfer, estimated'
for name in lammps-third lammps-dumps lammps-small miniamr-unbalanced miniamr hpcc nwchem; do (
    prepare_application "$name" short 2
    ((${#job[@]} > 0)) || exit 0
    rm -f ./*.exact ./*.estimated
    for ((run = 0; run < REPEATS; run++)); do
        RONDO_TIMING=exact run_rondo
        rondo waits --json job.rondo >"$run.exact"
        rondo waits --json --estimate job.rondo >"$run.estimated"
        expect_json .matched "$run.exact"
    done
    row "$name" "$(shares_of waiting ./*.exact)" "$(shares_of waiting ./*.estimated)" "$(shares_of mpi ./*.exact)" \
        "$(shares_of mpi ./*.estimated)"
); done

# diagnose_runs NAME: leaves the diagnosis of each run in NAME.json, and what the runs printed in NAME.printed.
diagnose_runs() (
    prepare_application "$1" short 2
    rm -f "$1.json" "$1.printed"
    for ((run = 0; run < REPEATS && ${#job[@]} > 0; run++)); do
        run_rondo
        rondo diagnose --json job.rondo >>"$1.json"
        cat output >>"$1.printed"
    done
)

median_in() {
    calculate %.2f "$(jq "$1" "$2" | median)"
}

table 'The imbalance that a default trace shows, and the gain from balancing, in seconds' Application Culprit Run \
    'Predicted gain' Gain 'Findings after'
for pair in lammps-third:lammps-balanced miniamr-unbalanced:miniamr-balanced; do
    before=${pair%:*} after=${pair#*:}
    diagnose_runs "$before"
    diagnose_runs "$after"
    [[ -e $before.json ]] || continue
    expect_json -s 'all(.findings[0].rule == "load-imbalance")' "$before.json"
    row "$before" "$(jq -sr 'map(.findings[0].culprits[0]) | unique | join(", ")' "$before.json")" \
        "$(median_in .seconds "$before.json")" "$(median_in '.findings[0].seconds' "$before.json")" \
        "$(calculate %.2f "$(median_in .seconds "$before.json") - $(median_in .seconds "$after.json")")" \
        "$(jq -s 'map(.findings | length) | max' "$after.json")"
done

# lammps_mean SECTIONS: the median over the runs of the mean rank's seconds in those rows of LAMMPS's table.
lammps_mean() {
    calculate %.2f "$(awk -F '|' -v rows="^($1) " '$1 ~ rows { sum += $3 } /^Other / { print sum; sum = 0 }' lammps-third.printed | median)"
}

if [[ -e lammps-third.json ]]; then
    table "Seconds of the mean rank in lammps-third" Part "LAMMPS's table" Rondo
    row Computation "$(lammps_mean 'Pair|Neigh|Modify|Other')" "$(median_in .breakdown.computation lammps-third.json)"
    row 'MPI and waiting' "$(lammps_mean 'Comm|Output')" "$(median_in '.breakdown | .mpi + .waiting' lammps-third.json)"
fi
