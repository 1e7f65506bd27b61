# shellcheck shell=bash
# Shared functions for the shell tests, the linters and the benchmarks.
#
# A test file sources this file, defines functions named test_*, and ends with `run_cases "$@"`. Each case runs under
# `set -e` in an empty directory. An optional function `setup` runs first, in the directory $shared, which all cases of
# the file can use. Arguments on the command line choose the cases to run, and KEEP=1 keeps their directories.
#
# There are two ways to trace a program: relink it with the tracer, or preload the tracer. A file that ends with
# `for_each_way run_cases "$@"` runs its setup and its cases twice, with $way set to "relinked" and then to "preloaded".
# The functions here that compile and record follow $way. WAYS=preloaded chooses one way. The cases named in the array
# `once` run only in the first way.
#
# The tests use the default MPI, or the one that TEST_MPI names as `rondo config --mpis` does.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
build=$(cd "$root" && cd "${BUILD:-build}" && pwd -P) || exit
# shellcheck source=/dev/null
. "$build/tools.sh" || exit
PATH=$build/bin:$PATH
export LC_ALL=C
# shellcheck source=tests/mpi_lib.sh
. "$root/tests/mpi_lib.sh"
unset "${!RONDO_@}" PRELOAD
[[ -z ${TEST_MPI-} ]] || export RONDO_MPI=$MPI
way=relinked way_preload='' way_label='' once=() cases_left_out='' absent_cases='' works=() skip_file=''

fail() {
    echo "$*" >&2
    return 1
}

# skip REASON: ends a case that cannot run on this machine, such as one that needs root. The case is reported as skipped,
# never as passed. In `setup` it skips every case of the file, and outside any case it ends the file.
skip() {
    if [[ -n $skip_file ]]; then
        echo "$*" >"$skip_file"
    else
        echo "skipped $(basename "$0" .sh): $*"
    fi
    exit 0
}

# leave_out CASE...: for cases that make no sense with this MPI, such as those of a function that it lacks.
leave_out() {
    absent_cases+=" ${*#test_}"
}

# expect_equal EXPECTED ACTUAL
expect_equal() {
    [[ $1 == "$2" ]] || fail "expected '$1', got '$2'"
}

# expect_same EXPECTED_FILE ACTUAL_FILE: an empty expectation would prove nothing, so it fails too.
expect_same() {
    [[ -s $1 ]] || fail "$1 is empty"
    cmp -s "$1" "$2" || { diff -u "$1" "$2" | head -n 30 && false; }
}

# expect_json [JQ_OPTION...] CONDITION FILE
expect_json() {
    [[ $(jq "$@") == true ]] || { head -c 1500 "${@: -1}" && fail $'\n'"not true: $*"; }
}

# expect_status STATUS COMMAND...: leaves the output in ./stdout and ./stderr.
expect_status() {
    local status=0
    "${@:2}" >stdout 2>stderr || status=$?
    # The launcher of Open MPI 5 has no way to keep quiet about a rank that failed.
    ! grep -qs '^prterun detected' stderr || sed -i '/^-\{74\}$/,/^-\{74\}$/d' stderr
    ((status == $1)) || fail "${*:2}: exit status $status, not $1: $(head -n 20 stderr)"
}

# compiler NAME ARGUMENT...: runs cc, mpicc, mpicxx or mpifort, which link the tracer if the way is "relinked".
compiler() {
    local plain=${1^^}
    if [[ $way == relinked ]]; then
        "rondo-$1" "${@:2}"
    else
        ${!plain} "${@:2}"
    fi
}

# compile SOURCE [FLAG...]: makes $shared/NAME from an MPI program of the repository.
compile() {
    compiler mpicc -D_GNU_SOURCE -O2 -g -o "$shared/$(basename "$1" .c)" "$root/$1" "${@:2}"
}

# compile_serial SOURCE [FLAG...]: the same for a program without MPI.
compile_serial() {
    compiler cc -D_GNU_SOURCE -O2 -g -o "$shared/$(basename "$1" .c)" "$root/$1" "${@:2}"
}

# launch RANKS COMMAND...: runs an MPI job, whose ranks preload the libraries in $PRELOAD. A shell in the job finds its
# rank in ${PMI_RANK-$PMIX_RANK}.
launch() {
    timeout -k 5 200 "$MPIEXEC" -n "$1" env "LD_PRELOAD=${PRELOAD:+$PRELOAD:}$build/yield.so" "${@:2}" </dev/null
}

# launch_traced RANKS COMMAND...: preloads the tracer if that is the way.
launch_traced() {
    PRELOAD=$way_preload${PRELOAD:+:$PRELOAD} launch "$@"
}

# traced COMMAND...: the same without mpiexec.
traced() {
    timeout -k 5 200 env "LD_PRELOAD=$way_preload${PRELOAD:+:$PRELOAD}" "$@"
}

# record TRACE RANKS COMMAND...: also writes the calls to TRACE.jsonl.
record() {
    RONDO_OUTPUT=$1 launch_traced "${@:2}"
    rondo dump --json "$1" >"$1.jsonl"
}

# record_serial TRACE COMMAND...: the same without mpiexec.
record_serial() {
    RONDO_OUTPUT=$1 traced "${@:2}"
    rondo dump --json "$1" >"$1.jsonl"
}

# without_stalls COMMAND...: for a job whose times a test judges. If the machine stalls, the job really does lose time in
# places that the test does not expect. So this repeats the command if stalls took over 2% of its run. Many ranks that
# start on few cores look like a short stall, so the limit rises by 1% with each repetition. It never looks at a result,
# and a failure is final. The command runs in a subshell, and prints to stderr.
without_stalls() {
    local run stalls
    for run in {1..12}; do
        stalls=$("$@" 3>&1 >&2 | "$build/tests/watch_stalls")
        ((stalls > 10 + 10 * run)) || return 0
        echo "run $run: the machine stalled for $stalls thousandths of the time" >&2
    done
}

# record_plant TRACE RANKS COMMAND...: records a job of tests/programs/bottlenecks, which needs an empty ./out.
record_plant() {
    rm -rf out "$1"
    mkdir out
    RONDO_OUTPUT=$1 launch "${@:2}"
}

# await COMMAND...: runs it until it succeeds, and fails after AWAIT_SECONDS (60).
await() {
    local end=$((SECONDS + ${AWAIT_SECONDS:-60}))
    until "$@" >/dev/null; do
        ((SECONDS < end)) || fail "waited in vain for: $*"
        sleep 0.02
    done
}

# live_spools: prints the spools in /dev/shm that have journals and belong to a trace under the working directory.
live_spools() {
    { grep -lsF "$PWD/" /dev/shm/rondo.*.spool/head || true; } | while read -r head; do
        [[ -n $(find "${head%/*}" -name '*.[0-9]') ]] && echo "${head%/*}"
    done
    true
}

# savers: prints the process ids of the savers of those spools.
savers() {
    local spool
    for spool in $(live_spools); do pgrep -xf "rondo-saver $spool" || true; done
}

has_no_saver() {
    [[ -z $(savers) ]]
}

await_saver() {
    await has_no_saver
}

# drop_last_copy: waits for the saver's last copy of a dead job, and deletes it. The journals in RONDO_SPOOL remain.
drop_last_copy() {
    await compgen -G 'job.rondo.spool/*.1.copy'
    rm -r job.rondo.spool
}

# line_of TEXT FILE: prints the number of the first line that has the text, in a file of the repository.
line_of() {
    grep -nF -m 1 -- "$1" "$root/$2" | cut -d : -f 1
}

# file_sizes DIR: prints the name and the size of each file.
file_sizes() {
    find "$1" -type f -printf '%P %s\n' | sort
}

# space_of DIR: prints the total size of its files, each rounded up to 4 KiB.
space_of() {
    find "$1" -type f -printf '%s\n' | awk '{ sum += int(($1 + 4095) / 4096) * 4096 } END { print sum }'
}

# bytes_written DIR TRACE...: prints, like file_sizes, the bytes that POSIX and stdio calls wrote to each file in DIR.
bytes_written() {
    local trace
    # shellcheck disable=SC2016 # variables of jq
    for trace in "${@:2}"; do rondo dump --json "$trace"; done |
        jq -rs --arg dir "$PWD/$1/" 'map(select((.layer == "posix" or .layer == "stdio") and
            (.call | test("write|put|print")) and (.file | startswith($dir)))) |
            group_by(.file)[] | "\(.[0].file | ltrimstr($dir)) \(map(.bytes) | add)"' | sort
}

# expect_all_written TRACE...: the traces account for each byte in ./out once.
expect_all_written() {
    file_sizes out >sizes.expected
    bytes_written out "$@" >sizes.actual
    expect_same sizes.expected sizes.actual
}

# expect_exact_replay TRACE [LAUNCHER...]: every call has its recorded result, and the files are those in ./out.
expect_exact_replay() {
    rm -rf replayed
    "${@:2}" rondo replay "$1" --dir replayed --no-delay --json >summary
    expect_json '.differed == 0' summary
    file_sizes out >sizes.expected
    file_sizes "replayed$PWD/out" >sizes.actual
    expect_same sizes.expected sizes.actual
}

# expect_faithful_replay TRACE RANKS: the replay must leave what the traced program left in ./out.
expect_faithful_replay() {
    file_sizes out >sizes.expected
    mv out original
    launch "$2" rondo replay "$1" --dir replayed --no-delay
    [[ ! -e out ]] || fail "the replay wrote to the original place"
    file_sizes "replayed$PWD/out" >sizes.actual
    expect_same sizes.expected sizes.actual
}

# expect_graph_of_calls TRACE COMPONENTS [FILTER...]: `rondo dfg` gives the graph that jq builds from the dump.
expect_graph_of_calls() {
    # shellcheck disable=SC2016 # variables of jq
    rondo dump --json "${@:3}" "$1" | jq -sc --argjson n "$2" 'map(select(.file != null and .layer != "mpi") |
        .activity = .call + "+" + (.file | split("/")[:$n + 1] | join("/"))) |
        (group_by(.activity)[] | [.[0].activity, length, (map(.bytes // 0) | add)]),
        ([group_by([.rank, .thread])[] | ["start", .[].activity, "end"] | . as $all | range(1; length) | [$all[. - 1], $all[.]]] |
            group_by(.)[] | .[0] + [length])' | sort >expected
    rondo dfg --json --components "${@:2}" "$1" |
        jq -c '(.nodes[] | [.activity, .count, .bytes]), (.edges[] | [.from, .to, .count])' | sort >actual
    expect_same expected actual
}

print_callers() {
    local i
    for ((i = 1; i < ${#FUNCNAME[@]} - 4; i++)); do
        echo "at ${BASH_SOURCE[i]##*/}:${BASH_LINENO[i - 1]}, in ${FUNCNAME[i]}" >&2
    done
}

run_strictly() (
    set -eEo pipefail
    shopt -s inherit_errexit
    trap print_callers ERR
    skip_file=$work/$1.skipped
    mkdir "$work/$1" "$XDG_STATE_HOME"
    cd "$work/$1"
    "$1"
)

# report FUNCTION: runs a case or the setup, and prints its result. Never call it in a condition: that disables `set -e`.
report() {
    export XDG_STATE_HOME=$work/$1.state
    local status=0
    if [[ -e $work/setup.skipped ]]; then
        cp "$work/setup.skipped" "$work/$1.skipped"
    else
        run_strictly "$1" >"$work/$1.log" 2>&1
        status=$?
    fi
    if ((status != 0)); then
        echo "not ok $topic: ${1#test_}"
        tail -n "${LOG_LINES:-60}" "$work/$1.log" | awk '{ print "    " $0 }'
        failures=$((failures + 1))
    elif [[ $1 == setup ]]; then
        return
    elif [[ -e $work/$1.skipped ]]; then
        echo "skipped $topic: ${1#test_}: $(<"$work/$1.skipped")"
    else
        echo "ok $topic: ${1#test_}"
    fi
}

run_cases() {
    local name names=("$@")
    topic=$(basename "$0" .sh)${TEST_MPI:+ on $MPI}$way_label failures=0
    work=$(realpath "$(mktemp -d)") shared=$work/setup
    works+=("$work")
    if [[ -n ${KEEP-} ]]; then echo "keeping $work"; else trap 'rm -rf "${works[@]}"' EXIT; fi
    (($# > 0)) || mapfile -t names < <(compgen -A function test_)
    if declare -F setup >/dev/null; then report setup; else mkdir "$shared"; fi
    ((failures == 0)) || return 1
    for name in "${names[@]}"; do
        [[ " $cases_left_out $absent_cases " == *" ${name#test_} "* ]] || report "test_${name#test_}"
    done
    ((failures == 0))
}

# for_each_way COMMAND...
for_each_way() {
    local worst=0
    for way in ${WAYS:-relinked preloaded}; do
        way_label=" ($way)" way_preload=''
        [[ $way == relinked ]] || way_preload=$build/lib/librondo-preload.so
        "$@"
        worst=$((worst | $?))
        cases_left_out=${once[*]#test_}
    done
    return "$worst"
}
