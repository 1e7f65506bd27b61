#!/usr/bin/env bash
# A program that asks whether MPI or HDF5 is there must get the same answers with the preloaded tracer as without it.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    $CC -D_GNU_SOURCE -O2 -shared -fPIC -DLIBRARY -o libprobe.so "$root/tests/programs/probe_functions.c" -ldl
    $CC -D_GNU_SOURCE -O2 -fPIE -pie -o probe "$root/tests/programs/probe_functions.c" -Wl,--no-as-needed \
        "$PWD/libprobe.so" -Wl,-z,relro,-z,now -ldl
    cp libprobe.so later.so
    "$MPICC" -shared -fPIC -o with_mpi.so -x c - <<<'#include <mpi.h>
        int start(void) { return MPI_Init(0, 0); }'
}

# expect_same_answers ARGUMENT...
expect_same_answers() {
    "$shared/probe" "$@" >expected
    env "LD_PRELOAD=$build/lib/librondo-preload.so" "$shared/probe" "$@" >actual
    expect_same expected actual
}

test_without_mpi() {
    expect_same_answers local "$shared/later.so"
    expect_equal 3 "$(grep -c 'MPI_Get_version: default 0, program 0, next 0, error 1$' actual)"
    expect_equal 3 "$(grep -c 'weak: 0 0 0 0$' actual)"
    expect_equal 3 "$(grep -c 'write: default 1, program 1, next 1, error 0$' actual)"
}

test_when_the_tracer_is_disabled() {
    RONDO_DISABLE=1 expect_same_answers local "$shared/later.so"
}

test_in_a_program_that_is_built_for_gprof() {
    $CC -D_GNU_SOURCE -O2 -pg -fPIE -pie -o probe "$root/tests/programs/probe_functions.c" -Wl,--no-as-needed \
        "$shared/libprobe.so" -ldl
    ./probe | grep ^program >expected
    env "LD_PRELOAD=$build/lib/librondo-preload.so" ./probe | grep ^program >actual
    expect_same expected actual
}

test_after_mpi_is_loaded() {
    expect_same_answers global "$shared/with_mpi.so" local "$shared/later.so"
    grep -q 'MPI_Get_version: default 1, program 1' actual
    grep -q 'weak: 1 1 1 0$' actual
}

# This is how mpi4py asks whether the program has brought an MPI of its own.
test_an_mpi_that_is_local_is_not_in_the_program() {
    env "LD_PRELOAD=$build/lib/librondo-preload.so" "$shared/probe" local "$shared/with_mpi.so" >actual
    expect_equal 'program 0' "$(grep MPI_Get_version actual | grep -o 'program [01]' | sort -u)"
}

run_cases "$@"
