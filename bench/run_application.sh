# shellcheck shell=bash disable=SC2154 # bench/run and bench/application_inputs.sh set the variables
# Runs a real application under one tracer, and checks what the tracer recorded. Each run adds a line to the files
#
#   TRACER.seconds    the wall time
#   TRACER.kb         the largest rank's peak memory
#   TRACER.bytes      the size of the trace
#   TRACER.finalize   the seconds from the last rank's entry into MPI_Finalize to the last return, for plain and rondo
#
# A peer that fails leaves the reason in TRACER.failed.

# Applications are measured with Open MPI's own choice of when to yield and how to bind.
unset OMPI_MCA_mpi_yield_when_idle {OMPI_MCA_hwloc_base,PRTE_MCA_hwloc_default}_binding_policy

# prepare_application NAME SIZE RANKS: writes ./input, and chooses the builds of the peers for the application's
# MPI. Leaves $job empty if the application or its MPI is missing. Call it in a subshell.
prepare_application() {
    rm -rf input ./*.{seconds,kb,bytes,finalize,failed} floor.ns differed
    mkdir input
    cd input && "input_$1" "$2" "$3" && cd ..
    ranks=$3
    [[ $mpi == openmpi && ${#job[@]} -gt 0 ]] || return 0
    [[ $MPIS == *openmpi* ]] || job=()
    find_peers _OPENMPI
}

# measure NAME SECONDS COMMAND...: runs it in a new copy of ./input, with a time limit and with $PRELOAD.
measure() (
    local launcher=("$MPIEXEC") preload=${PRELOAD-} start
    if [[ $mpi == openmpi ]]; then
        launcher=(mpiexec.openmpi --oversubscribe)
    elif ((ranks > $(nproc))); then
        preload+=${preload:+:}$build/yield.so
    fi
    rm -rf out peaks && sleep "${PAUSE:-0}" && cp -r input out && cd out || return
    start=$EPOCHREALTIME
    timeout -k 5 "$2" "${launcher[@]}" -n "$ranks" /usr/bin/time -f %M -a -o ../peaks env "LD_PRELOAD=$preload" "${@:3}" \
        </dev/null >../output 2>../errors || return
    calculate '%.4f\n' "$EPOCHREALTIME - $start" >>"../$1.seconds"
    quantile 1 <../peaks >>"../$1.kb"
)

# must_measure NAME COMMAND...
must_measure() {
    measure "$1" 600 "${@:2}" || fail "bench: ${*:2} failed: $(tail -n 5 errors)"
}

# measure_with_finalize NAME COMMAND...
measure_with_finalize() {
    PRELOAD=$programs/finalize_timer.so must_measure "$@"
    awk -v ranks="$ranks" '$1 == "finalize" && NF == 3 { n++; if ($2 > start) start = $2; if ($3 > end) end = $3 }
        END { print end - start; exit (n != ranks) }' errors >>"$1.finalize" ||
        fail "bench: the timer did not see each rank's MPI_Finalize in ${*:2}"
}

run_plain() {
    measure_with_finalize plain "${job[@]}"
}

# Keeps the trace in ./job.rondo, its summary in ./info.json, and its count of $counted_function in ./count.
run_rondo() {
    rm -rf log && mkdir log
    measure_with_finalize rondo rondo run -o "$PWD/log/job.rondo" -- "${job[@]}"
    rondo info --json log/job.rondo >info.json
    expect_json ".complete and .ranks == $ranks" info.json
    recorded rondo "$counted_function" >count
    (($(<count) > 0)) || fail "bench: Rondo recorded no $counted_function in ${job[*]}"
    trace_bytes >>rondo.bytes
    cp log/job.rondo .
}

run_replay() {
    must_measure replay rondo replay "$PWD/job.rondo" --dir replayed --json
    expect_json '.calls > 0 and .not_reached == 0' output
    jq .differed output >>differed
}

# has_whole_job PEER: Darshan's log must cover every rank, and Pilgrim must have the same count as Rondo.
has_whole_job() {
    if [[ $1 == darshan ]]; then
        "${readers[darshan]}" log/job.darshan >parsed && grep -qx "# nprocs: $ranks" parsed &&
            ! grep -q 'contains incomplete data' parsed
    else
        has_all "$1" "$(<count)" "$counted_function"
    fi
}

# run_peer PEER: needs an earlier run_rondo. Reading Pilgrim's trace takes longer than the job, so only its first is read.
run_peer() (
    [[ -n ${libraries[$1]-} && ! -e $1.failed ]] || return 0
    local status=0
    rm -rf log && mkdir log
    configure_tracer "$1"
    measure "$1" "$PEER_SECONDS" "${job[@]}" || status=$?
    if ((status == 124)); then
        echo "over $PEER_SECONDS s" >"$1.failed"
    elif ((status != 0)) || { [[ $1 == pilgrim ]] && ! mv out/pilgrim-logs/* log; }; then
        echo failed >"$1.failed"
    else
        trace_bytes >>"$1.bytes"
        [[ $1 == pilgrim && $(wc -l <"$1.bytes") -gt 1 ]] || has_whole_job "$1" || echo 'lost calls' >"$1.failed"
    fi
    [[ ! -e $1.failed ]] || cp errors "$results/$1-$(basename "${job[0]}")-$ranks.errors"
)
