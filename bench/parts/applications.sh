# shellcheck shell=bash disable=SC2154 # bench/run and bench/application_inputs.sh set the variables
# Times real applications untraced, traced and replayed, in turn. Each replay uses the trace that was made just before.

# shellcheck source=bench/application_inputs.sh
. "$root/bench/application_inputs.sh"
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
for name in ${APPLICATIONS-}; do
    [[ -n ${titles[$name]-} ]] || fail "bench: there is no application '$name'; choose from: ${applications[*]}"
done
[[ -z ${APPLICATIONS-} ]] || read -ra applications <<<"$APPLICATIONS"

# Debian's LAMMPS and HPCC need a Rondo that was built against Open MPI.
build_for_openmpi() {
    command -v mpicc.openmpi >/dev/null || return
    mkdir -p "$build/openmpi"
    tar -C "$root" -c Makefile configure.ac config.mk.in wrappers.def m4 mk include src examples pkgconfig modulefiles \
        bench/workloads | tar -C "$build/openmpi" -x
    (cd "$build/openmpi" && unset MAKEFLAGS && { [[ config.mk -nt configure.ac ]] ||
        { autoconf && ./configure MPICC=mpicc.openmpi; }; } && make -j "$(nproc)") >"$build/openmpi.log" 2>&1 ||
        { echo "bench: the build against Open MPI failed; see $build/openmpi.log" >&2 && exit 1; }
}

# measure NAME RANKS COMMAND...: adds the wall time to ../NAME.seconds, and the largest rank's peak to ../NAME.kb.
measure() {
    local launcher=("$MPIEXEC") start
    if [[ $mpi == openmpi ]]; then
        launcher=(mpiexec.openmpi --oversubscribe)
    elif (($2 > $(nproc))); then
        launcher+=(-genv LD_PRELOAD "$build/yield.so")
    fi
    rm -f ../peaks
    start=$EPOCHREALTIME
    timeout -k 5 600 "${launcher[@]}" -n "$2" /usr/bin/time -f %M -a -o ../peaks "${@:3}" </dev/null >../output 2>../errors ||
        fail "bench: ${*:3} failed: $(tail -n 5 ../errors)"
    calculate '%.4f\n' "$EPOCHREALTIME - $start" >>"../$1.seconds"
    quantile 1 <../peaks >>"../$1.kb"
}

# in_new_directory COMMAND...
in_new_directory() (
    rm -rf run && sleep "${PAUSE:-0}" && cp -r input run && cd run && "$@"
)

# compare NAME SIZE RANKS RUNS: a row of the table, unless the application is missing.
compare() {
    local rondo=$build/bin/rondo run plain
    rm -rf input ./*.seconds ./*.kb differed
    mkdir input && cd input && "input_$1" "$2" "$3" && cd ..
    [[ $mpi == mpich ]] || { rondo=$build/openmpi/build/bin/rondo && build_for_openmpi; } || job=()
    ((${#job[@]} > 0)) || { row "${titles[$1]}, which is not installed" && return; }
    for ((run = 0; run < $4; run++)); do
        in_new_directory measure plain "$3" "${job[@]}"
        in_new_directory measure traced "$3" "$rondo" run -o "$PWD/job.rondo" -- "${job[@]}"
        in_new_directory measure replay "$3" "$rondo" replay "$PWD/job.rondo" --dir replayed --json
        "$rondo" info --json job.rondo >info.json
        expect_json '.complete' info.json
        expect_json '.calls > 0 and .not_reached == 0' output
        jq .differed output >>differed
    done
    cp job.rondo "$results/$1-$2-$3.rondo"
    plain=$(median <plain.seconds)
    row "${titles[$1]}" "$3" "$(calculate %.2f "$plain")" \
        "$(calculate %.2f "$(quantile 1 <plain.seconds) / $(quantile 0 <plain.seconds)")" \
        "$(calculate %.2f "$(median <traced.seconds) / $plain")" "$(calculate %.2f "$(median <replay.seconds) / $plain")" \
        "$(jq .calls info.json)" "$(jq .bytes.total info.json)" "$(jq .bytes.timing info.json)" \
        "$(calculate %.0f "$(median <plain.kb) / 1024")" "$(calculate %.0f "$(median <replay.kb) / 1024")" \
        "$(quantile 1 <differed)"
}

headings=(Application Ranks 'Untraced, s' 'Its slowest / fastest' 'Traced / untraced' 'Replay / untraced' Calls Bytes
    'Of that, times' 'Peak, MB' "Replay's peak, MB" Differed)
for size in ${SIZES:-short long wide}; do
    table "Real applications, $size runs" "${headings[@]}"
    for name in "${applications[@]}"; do
        case $size:$name in
        short:* | long:*) compare "$name" "$size" 2 "$REPEATS" ;;
        wide:lammps-dumps) compare "$name" short 8 "$REPEATS" ;;
        wide:miniamr) compare "$name" short 16 "$REPEATS" ;;
        esac
    done
done
