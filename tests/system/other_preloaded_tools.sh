#!/usr/bin/env bash
# Runs Rondo together with another PMPI tool, another POSIX tool, jemalloc, or a second copy of Rondo. The job must
# finish, and each tool must record what it would record alone.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

preload=$build/lib/librondo-preload.so

setup() {
    compile examples/stencil.c
    "$MPICC" -O2 -o plain "$root/examples/stencil.c"
    "$MPICC" -O2 -shared -fPIC -o pmpi_counter.so "$root/tests/programs/pmpi_counter.c"
    $CC -O2 -D_GNU_SOURCE -shared -fPIC -o write_counter.so "$root/tests/programs/write_counter.c" -ldl
    run_with alone "$way_preload" ./stencil
}

# run_with NAME LIBRARIES PROGRAM: leaves in NAME the MPI calls and those on ./out, and the tools' logs beside it.
run_with() {
    rm -rf out
    mkdir out
    CALL_LOG=$1.calls WRITE_LOG=$1.writes RONDO_OUTPUT=$1.rondo PRELOAD=$2 launch 2 "$3" 10 out
    [[ $3 == */plain ]] || rondo dump --json "$1.rondo" |
        jq -c 'select(.layer == "mpi" or (.file // "" | contains("/out/"))) | [.rank, .depth, .call, .bytes]' >"$1"
}

# in_both_orders LIBRARY CHECK...: a relinked program has only one.
in_both_orders() {
    local libraries orders=("$1")
    [[ $way == relinked ]] || orders=("$preload:$1" "$1:$preload")
    for libraries in "${orders[@]}"; do
        rm -f job*
        run_with job "$libraries" "$shared/stencil"
        expect_same "$shared/alone" job
        "${@:2}"
    done
}

expect_same_calls_logged() {
    expect_same untraced.calls.0 job.calls.0
    expect_same untraced.calls.1 job.calls.1
}

test_another_pmpi_tool_sees_the_same_calls() {
    run_with untraced "$shared/pmpi_counter.so" "$shared/plain"
    in_both_orders "$shared/pmpi_counter.so" expect_same_calls_logged
}

expect_same_writes_logged() {
    sort job.writes >actual
    expect_same expected actual
}

test_another_posix_tool_sees_the_same_calls() {
    run_with untraced "$shared/write_counter.so" "$shared/plain"
    sort untraced.writes >expected
    in_both_orders "$shared/write_counter.so" expect_same_writes_logged
}

# With these options it reads files while it starts.
test_jemalloc() {
    export MALLOC_CONF=background_thread:true,thp:never
    local jemalloc
    jemalloc=$($CC -print-file-name=libjemalloc.so.2)
    [[ -e $jemalloc ]] || fail "jemalloc is not installed"
    in_both_orders "$jemalloc" true
}

test_a_second_copy_of_rondo() {
    cp "$preload" .
    in_both_orders "$PWD/${preload##*/}" true
    expect_equal ./job.rondo "$(find . -name '*.rondo*')"
}

for_each_way run_cases "$@"
