# shellcheck shell=bash disable=SC2154 # bench/run and tests/lib.sh set the folders
# Runs a job under one tracer, and asks that tracer's own reader what it recorded. The tracers are
#
#   plain                      none
#   rondo, preloaded, untimed  Rondo relinked, preloaded, and relinked with RONDO_TIMING=none
#   darshan, dxt               Darshan's counters, and with its trace of each transfer
#   recorder, pilgrim

declare -A labels=([rondo]=Rondo [preloaded]='Rondo preloaded' [untimed]='Rondo untimed' [darshan]='Darshan counters'
    [dxt]='Darshan DXT' [recorder]=Recorder [pilgrim]=Pilgrim)
declare -A libraries=() readers=()
peers=()

# add_peer TRACER VARIABLE READER
add_peer() {
    [[ -n ${!2-} ]] || return 0
    [[ -f ${!2} ]] || fail "bench: $2 must be the path of a library, and ${!2} is none"
    printf -v "$2" %s "$(realpath "${!2}")"
    libraries[$1]=${!2}
    readers[$1]=$(dirname "${libraries[$1]}")/../bin/$3
    [[ -x ${readers[$1]} ]] || fail "bench: $2 needs its reader at ${readers[$1]}"
    peers+=("$1")
}

# find_peers [SUFFIX]: uses the variables whose names end with the suffix.
find_peers() {
    libraries=() readers=() peers=()
    add_peer darshan "DARSHAN${1-}" darshan-parser
    add_peer dxt "DARSHAN${1-}" darshan-dxt-parser
    add_peer recorder "RECORDER${1-}" recorder-summary
    add_peer pilgrim "PILGRIM${1-}" pilgrim2text
}

find_programs() {
    local name
    for name in IOR MINIAMR FLASH_IO FLASH_IO_LONG; do
        [[ -n ${!name-} ]] || continue
        [[ -f ${!name} && -x ${!name} ]] || fail "bench: $name must be the path of a program, and ${!name} is none"
        printf -v "$name" %s "$(realpath "${!name}")"
    done
}

# labels_of TRACER...: sets the array `headings`.
labels_of() {
    local tracer
    headings=()
    for tracer; do headings+=("${labels[$tracer]}"); done
}

# build_both_ways SOURCE [FLAG...]
build_both_ways() {
    shared=$programs compile "$@"
    "$MPICC" -D_GNU_SOURCE -O2 -g -o "$programs/$(basename "$1" .c).plain" "$root/$1" "${@:2}"
}

# Darshan leaves out /dev, and drops what does not fit its default memory.
darshan_config() {
    printf '%s\n' "NAME_INCLUDE ^$PWD *" 'MAX_RECORDS 100000 POSIX,MPI-IO,STDIO' 'MODMEM 1024' 'NAMEMEM 16'
    [[ $1 == darshan ]] || printf '%s\n' 'MOD_ENABLE DXT_POSIX,DXT_MPIIO' 'MAX_RECORDS 100000 DXT_POSIX,DXT_MPIIO'
}

# configure_tracer TRACER: exports $PRELOAD and the settings for a trace in ./log. Pilgrim always writes to pilgrim-logs.
configure_tracer() {
    export RONDO_OUTPUT=log/job.rondo PRELOAD=${libraries[$1]-}
    case $1 in
    untimed) export RONDO_TIMING=none ;;
    preloaded) PRELOAD=$build/lib/librondo-preload.so ;;
    darshan | dxt)
        darshan_config "$1" >darshan.conf
        export DARSHAN_CONFIG_PATH=$PWD/darshan.conf DARSHAN_LOGFILE=$PWD/log/job.darshan
        ;;
    recorder)
        export RECORDER_TRACES_DIR=$PWD/log RECORDER_MPI_TRACING=1 RECORDER_{INTRA,INTER}PROCESS_PATTERN_RECOGNITION=1
        ulimit -s unlimited
        ;;
    esac
}

# under TRACER RANKS PROGRAM ARGUMENT...: the job may write to ./out. Leaves its trace in ./log, and its output and the
# seconds that it took in ./output and ./seconds.
under() (
    local program=$programs/$3.plain start
    [[ $1 != rondo && $1 != untimed ]] || program=$programs/$3
    rm -rf out log pilgrim-logs
    mkdir out log
    configure_tracer "$1"
    start=$EPOCHREALTIME
    launch "$2" "$program" "${@:4}" >output 2>errors || return
    calculate %.4f "$EPOCHREALTIME - $start" >seconds
    [[ $1 != pilgrim ]] || mv pilgrim-logs/* log
)

# must_run TRACER RANKS PROGRAM ARGUMENT...
must_run() {
    under "$@" || fail "bench: ${*:3} failed under $1: $(tail -n 5 errors)"
}

# Recorder's size leaves out its table of function names, which is the same for any job.
trace_bytes() {
    find log -type f ! -name recorder.mt -printf '%s\n' | awk '{ sum += $1 } END { print sum + 0 }'
}

# sees TRACER FUNCTION
sees() {
    case $1:$2 in
    plain:* | darshan:MPI_* | dxt:MPI_* | dxt:fwrite) false ;;
    pilgrim:*) [[ $2 == MPI_* ]] ;;
    esac
}

# recorded TRACER FUNCTION: the calls of it in ./log. Darshan has one count for all that write at a layer.
recorded() {
    local counter=POSIX_WRITES
    [[ $2 != fwrite ]] || counter=STDIO_WRITES
    case $1 in
    darshan)
        "${readers[$1]}" log/job.darshan |
            awk -v counter="$counter" -v out="$PWD/out" '$4 == counter && index($6, out) == 1 { n += $5 } END { print n + 0 }'
        ;;
    dxt) "${readers[$1]}" log/job.darshan | awk '$1 == "X_POSIX" && $3 == "write" { n++ } END { print n + 0 }' ;;
    recorder) "${readers[$1]}" log | awk -v name="$2" '$1 == name || $1 == name "64" { n += $3 } END { print n + 0 }' ;;
    pilgrim)
        [[ -d log/_text ]] || "${readers[$1]}" log >/dev/null
        cat log/_text/* | awk -F '(' -v name="$2" '$1 == name { n++ } END { print n + 0 }'
        ;;
    *) rondo stats --json log/job.rondo | jq --arg name "$2" '.calls[$name].count // 0' ;;
    esac
}

# has_all TRACER COUNT FUNCTION...: a miss ends the benchmarks if it is Rondo's.
has_all() {
    local name count
    for name in "${@:3}"; do
        count=$(recorded "$1" "$name") || count=none
        [[ $count != "$2" ]] || continue
        echo "bench: ${labels[$1]} recorded $count of $2 calls of $name" >&2
        [[ -n ${libraries[$1]-} ]] || exit 1
        return 1
    done
}

# reported JQ_FILTER: of the last job's report, which bench/workloads/timing.h prints.
reported() {
    grep '^{"calls"' output | jq -r "$1"
}

# has_reported_calls TRACER
has_reported_calls() {
    has_all "$1" "$(reported .function_calls)" "$(reported .function)" || return
    [[ -n ${libraries[$1]-} ]] || (($(fact .calls) >= $(reported .calls))) ||
        fail "bench: Rondo recorded $(fact .calls) of $(reported .calls) calls"
}

# fact JQ_FILTER: of Rondo's trace.
fact() {
    rondo info --json log/job.rondo | jq -r "$1"
}
