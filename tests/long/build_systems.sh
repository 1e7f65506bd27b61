#!/usr/bin/env bash
# Tests the compiler wrappers, such as rondo-mpicc, under autoconf and CMake. Configure checks must give the same
# answers as with the plain compilers, and the programs that are built must be traced.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

unset MAKEFLAGS

# expect_calls PROGRAM RANKS FUNCTION COUNT [ARGUMENT...]
expect_calls() {
    rm -rf out job.rondo
    mkdir out
    record job.rondo "$2" "$1" "${@:5}"
    expect_equal "$4" "$(grep -c "\"$3\"" job.rondo.jsonl)"
}

test_autoconf() {
    cat >configure.ac <<'END'
AC_INIT([probe], [1])
AC_PROG_CC
AC_PROG_CXX
AC_PROG_FC
AC_CHECK_FUNCS([pwrite statx MPI_Init MPI_Nothing H5Fcreate])
AC_RUN_IFELSE([AC_LANG_PROGRAM([], [])], [AC_DEFINE([RUNS])])
AC_FC_LIBRARY_LDFLAGS
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
END
    # shellcheck disable=SC2016 # a variable of make
    printf 'app: stencil.c\n\t@CC@ -o $@ $^ @FCLIBS@\n# @DEFS@\n' >Makefile.in
    cp "$root/examples/stencil.c" .
    autoreconf -i
    ./configure CC=rondo-mpicc CXX=rondo-mpicxx FC=rondo-mpifort
    expect_equal 'HAVE_PWRITE HAVE_STATX HAVE_MPI_INIT RUNS' "$(grep -oE 'HAVE_\w+|RUNS' Makefile | xargs)"
    make
    expect_calls ./app 2 MPI_Allreduce 20 10 out
}

# build_with_cmake LANGUAGES TARGETS OPTION...
build_with_cmake() {
    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.13)
project(probe $1)
find_package(MPI REQUIRED)
add_library(solver SHARED "$root/examples/stencil.c")
target_compile_definitions(solver PRIVATE main=solve)
target_link_libraries(solver MPI::MPI_C)
add_executable(app solve.c)
target_link_libraries(app solver)
$2
END
    echo 'int solve(int, char **); int main(int argc, char **argv) { return solve(argc, argv); }' >solve.c
    cmake -S . -B made "${@:3}"
    cmake --build made
    expect_calls made/app 2 MPI_Allreduce 20 10 out
    rondo info --json job.rondo >info.json
    expect_json .complete info.json
}

test_cmake_with_the_wrappers_as_compilers() {
    build_with_cmake 'C CXX Fortran' "add_executable(streams \"$root/tests/programs/languages/iostreams.cpp\")
        add_executable(units \"$root/tests/programs/languages/fortran_io.f90\")" \
        -DCMAKE_C_COMPILER=rondo-mpicc -DCMAKE_CXX_COMPILER=rondo-mpicxx -DCMAKE_Fortran_COMPILER=rondo-mpifort
    expect_calls made/streams 1 MPI_Init 1
    expect_calls made/units 1 MPI_Init 1
}

test_cmake_with_the_wrapper_given_to_find_mpi() {
    build_with_cmake C '' "-DMPI_C_COMPILER=$build/bin/rondo-mpicc"
}

test_cmake_with_rondo_cc_and_plain_mpi() {
    build_with_cmake C '' -DCMAKE_C_COMPILER=rondo-cc "-DMPI_C_COMPILER=$MPICC"
}

run_cases "$@"
