#!/usr/bin/env bash
# Makes the tracer's Nth allocation or write fail, for N up to the last. The program's result must not change, and a
# trace that lacks calls must say so. N advances by FAULT_STEP (11), so FAULT_STEP=1 tries every one.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/random_calls_lib.sh
. "$root/tests/random_calls_lib.sh"

way=preloaded
step=${FAULT_STEP:-11}

setup() {
    compile_random
    $CC -O2 -D_GNU_SOURCE -shared -fPIC -o fault_injector.so "$root/tests/programs/fault_injector.c" -ldl
}

# faulty COMMAND...: runs it with $fault, and ends with the status 7.
faulty() {
    mkdir -p out tmp
    "$@" env "LD_PRELOAD=$shared/fault_injector.so:$build/lib/librondo-preload.so:$build/yield.so" "FAULT=$fault" \
        "FAULT_MARK=$PWD/reached" "TMPDIR=$PWD/tmp" RONDO_OUTPUT=job.rondo "${program[@]}"
}

# From run to run, a poll takes more or fewer calls or ends in a wait, and wildcard receives match in another order.
result() {
    file_sizes out
    logged "$1" | sed -E '/ MPI_(Test|Iprobe|Waitsome|Waitall)/d' | sort | sha256sum
}

# expect_honest_traces RANKS: what is not in a trace is warned of, and counted.
expect_honest_traces() {
    local trace whole=''
    logged "$1" >expected
    for trace in *.rondo; do
        [[ -e $trace ]] || break
        rondo info --json "$trace" >info.json
        if [[ $(jq .complete info.json) == true ]]; then
            as_logged "$trace" | grep -v ' file=/' | sed "$renumber" >actual || true
            ! cmp -s expected actual || whole=yes
            [[ $whole || ${#program[@]} -gt 4 ]] || expect_same expected actual
        else
            expect_json '.lost_calls > 0 or .partial or .unseen != []' info.json
        fi
    done
    [[ $whole || -s stderr ]] || fail "calls are missing, and nothing says so"
}

# each_fault KIND RANKS LAUNCHER...
each_fault() {
    local n
    mkdir plain
    (cd plain && fault=once:0 && RONDO_DISABLE=1 faulty "${@:3}" && result "$2") >result.expected
    for ((n = 1 + ${FIRST_SEED:-0} % step; ; n += step)); do
        fault=$1:$n
        echo "$fault"
        mkdir "$fault"
        cd "$fault"
        expect_status 0 faulty "${@:3}"
        result "$2" >../result.actual
        expect_same ../result.expected ../result.actual
        # Each process has a fault of its own, and a child that could not join is a job of its own.
        (($(wc -l <stderr) <= $(echo ./*.rondo | wc -w))) || fail "$(cat stderr)"
        expect_honest_traces "$2"
        [[ -e reached ]] || break
        cd .. && rm -rf "$fault"
    done
    ((n > 20)) || fail "only $n faults were reached"
    cd .. && rm -rf "$fault" plain
}

in_a_job() {
    local renumber='' program=("$shared/random_calls" 3 10)
    FAULT_RANK=$2 each_fault "$1" 3 launch 3
}

test_once_on_the_first_rank() { in_a_job once 0; }
test_once_on_another_rank() { in_a_job once 2; }
test_for_good_on_the_first_rank() { in_a_job from 0; }
test_for_good_on_another_rank() { in_a_job from 1; }

test_on_every_rank() {
    local renumber='' program=("$shared/random_calls" 4 10)
    each_fault from 3 launch 3
}

test_without_mpi() {
    local renumber='' program=("$shared/random_calls" 5 10 serial)
    export RONDO_EXCLUDE=nothing
    each_fault once 1 timeout 100
    each_fault from 1 timeout 100
}

test_in_a_tree() {
    local renumber='s/^[0-9]*/0/' program=(sh -c '"$@" && true' sh "$shared/random_calls" 6 10 serial)
    each_fault once 1 timeout 100
}

# This takes in each step of the merge.
test_a_kill_at_each_loses_no_call() {
    local n rank program=("$shared/random_calls" 7 10)
    for rank in 0 2; do
        for ((n = 1 + rank; ; n += step)); do
            fault=kill:$n
            mkdir "$fault"
            cd "$fault"
            FAULT_RANK=$rank faulty launch 3 >/dev/null 2>&1 || true
            [[ -e reached ]] || break
            logged 3 >expected
            if [[ -s expected ]]; then
                rondo recover job.rondo.spool -o job.rondo || [[ -e job.rondo ]]
                as_logged job.rondo >actual
                expect_leading expected actual 1
            fi
            cd .. && rm -rf "$fault"
        done
        ((n > 20)) || fail "only $n faults were reached"
        cd .. && rm -rf "$fault"
    done
}

run_cases "$@"
