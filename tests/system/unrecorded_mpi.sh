#!/usr/bin/env bash
# A trace must say so if the program called an MPI function that has no stub. A library of the test's own stands for an
# MPI that is newer than the table.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    cat >future.c <<'END'
long PMPI_Future_sum(long a, int b, long c, int d, long e, int f, long g, int h, long i, int j, long k, int l, long *m)
{ return *m = a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j + 11 * k + 12 * l; }
int PMPIX_Extension(void) { return 7; }
long MPI_Future_sum() __attribute__((weak, alias("PMPI_Future_sum")));
int MPIX_Extension() __attribute__((weak, alias("PMPIX_Extension")));
int MPI_Helper_of_the_user(void) { return 8; }
END
    cat >app.c <<'END'
#include <mpi.h>
#include <string.h>
long MPI_Future_sum(long, int, long, int, long, int, long, int, long, int, long, int, long *);
int MPIX_Extension(void), MPI_Helper_of_the_user(void);
int main(int argc, char **argv)
{
    int rank, failed = 0;
    long sum = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    failed |= MPI_Wtime() < 0 || MPI_Comm_f2c(MPI_Comm_c2f(MPI_COMM_WORLD)) != MPI_COMM_WORLD;
    failed |= MPI_Helper_of_the_user() != 8;
    for (int i = 0; i < 3 && rank == 1 && strcmp(argv[1], "call") == 0; i++)
        failed |= MPI_Future_sum(1L << 40, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, &sum) != (1L << 40) + 53 ||
                  sum != (1L << 40) + 53 || MPIX_Extension() != 7;
    MPI_Finalize();
    return failed;
}
END
    $CC -std=gnu11 -w -shared -fPIC -o libfuture.so future.c
    compiler mpicc -O2 -o app app.c "$PWD/libfuture.so"
    "$MPICC" -O2 -shared -fPIC -Dmain=solve -o solver.so app.c "$PWD/libfuture.so"
}

expect_noted() {
    rondo info --json job.rondo >info.json
    expect_json '(.complete | not) and
        [.unseen[] | [.kind, (.files | sort)]] == [["mpi_functions", ["MPIX_Extension", "MPI_Future_sum"]]]' info.json
}

test_a_call_is_noted_and_works() {
    record job.rondo 2 "$shared/app" call
    expect_noted
    rondo info job.rondo | grep -q '^unseen .*MPI functions.*MPI_Future_sum'
}

test_an_import_alone_is_not() {
    record job.rondo 2 "$shared/app" import
    rondo info --json job.rondo >info.json
    expect_json '.complete and .unseen == []' info.json
}

test_a_call_from_a_library_that_is_opened_later() {
    $CC -o dlopen_mpi "$root/tests/programs/dlopen_mpi.c" -ldl
    launch 2 rondo run -o job.rondo -- ./dlopen_mpi "$shared/solver.so" call
    expect_noted
}

once=(test_a_call_from_a_library_that_is_opened_later)
for_each_way run_cases "$@"
