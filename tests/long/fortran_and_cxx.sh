#!/usr/bin/env bash
# Traces Fortran and C++ programs. Each call must be recorded once, with the name and the line that it has in the
# source.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

sources=$root/tests/programs/languages

setup() {
    $CC -D_GNU_SOURCE -I"$root/include" -I"$root/src" -I"$build/gen" -o print_sites "$root/tests/programs/print_sites.c" \
        "$build"/obj/src/{base,compress,compress/*/,format,format/*,model,model/loops}/*.o -lzstd
}

# site_lines TRACE PROGRAM: "LINE FUNCTION" for each site in the program of a call at depth 0.
site_lines() {
    local name depth module offset
    "$shared/print_sites" "$1" | while read -r name depth module offset; do
        [[ $depth != 0 || $module != "$PWD/$2" ]] ||
            echo "$(addr2line -e "$2" "$(printf %x $((offset - 1)))" | sed -E 's/.*:([0-9]+).*/\1/') $name"
    done | sort -u | sort -n
}

check_binding() {
    local source=$sources/mpi_bindings.F90 rank
    compiler mpifort -g -O0 -w -ffree-line-length-none "-D$1" -o app "$source"
    mkdir out
    record job.rondo 2 ./app
    grep -no 'call MPI_\w*' "$source" | sed 's/:call//' >expected
    for rank in 0 1; do
        jq -r "select(.rank == $rank and (.call | startswith(\"MPI_\"))) | .call" job.rondo.jsonl >calls
        expect_equal "$(cut -d ' ' -f 2 expected)" "$(cat calls)"
    done
    # gfortran's line table puts some calls of mpi_f08 at the end of the program.
    site_lines job.rondo app | grep ' MPI_' | grep -v "^$(wc -l <"$source") " >actual
    [[ $1 != F08 ]] || sed -i -E '/ MPI_(Init|Comm_free|File_close|Finalize)$/d' expected actual
    expect_same expected actual

    rondo dump --rank 1 job.rondo >listing
    grep -q 'MPI_Allreduce(sendbuf=MPI_IN_PLACE, count=2, datatype=MPI_INTEGER' listing
    grep -q 'MPI_Sendrecv_replace(.*source=MPI_ANY_SOURCE.*{source=0}.*MPI_STATUS_IGNORE' listing
    # shellcheck disable=SC2016 # a variable of jq
    expect_json -s --arg file "$PWD/out/padded.dat" 'map(select(.call == "MPI_File_write_at") |
        [.file, .offset, .bytes]) == [[$file, 0, 8], [$file, 8, 8]]' job.rondo.jsonl
    expect_faithful_replay job.rondo 2
}

test_mpif_h() {
    check_binding HEADER
}

test_use_mpi() {
    check_binding MODULE
}

test_use_mpi_f08() {
    check_binding F08
}

# The bindings come in after start-up, and out of the global scope, as in a Python extension.
test_mpi_f08_in_a_library_that_is_loaded_later() {
    printf '%s\n' 'subroutine meet() bind(c)' 'use mpi_f08' 'call MPI_Barrier(MPI_COMM_WORLD)' 'end' >meet.f90
    "$MPIFORT" -shared -fPIC -o meet.so meet.f90
    compiler mpicc -o app -x c - -ldl <<'END'
#include <dlfcn.h>
#include <mpi.h>
int main(void)
{
    void (*meet)(void) = dlsym(dlopen("./meet.so", RTLD_NOW | RTLD_LOCAL), "meet");
    MPI_Init(0, 0);
    meet();
    return MPI_Finalize();
}
END
    record job.rondo 1 ./app
    expect_equal 'MPI_Init MPI_Barrier MPI_Finalize' "$(jq -r 'select(.layer == "mpi").call' job.rondo.jsonl | xargs)"
}

# expect_written FILE: calls at depth 0 wrote all of it.
expect_written() {
    expect_equal "$(stat -c %s "$1")" "$(jq -s --arg file "$PWD/$1" \
        'map(select(.file == $file and .depth == 0 and (.call | test("write"))) | .bytes) | add' job.rondo.jsonl)"
}

# check_statements COMPILER SOURCE
check_statements() {
    compiler "$1" -g -O0 -o app "$2"
    mkdir out
    record job.rondo 1 ./app
    expect_written out/stream.dat
    grep -n ' site$' "$2" | cut -d : -f 1 >expected
    site_lines job.rondo app | awk '$2 ~ /^f?(open|write|writev|close)$/ { print $1 }' | uniq >actual
    expect_same expected actual
}

test_fortran_statements_and_a_unit_left_open() {
    check_statements mpifort "$sources/fortran_io.f90"
    grep -q 'and after it' out/left_open.txt
    expect_written out/left_open.txt
    expect_faithful_replay job.rondo 1
}

test_iostreams() {
    check_statements mpicxx "$sources/iostreams.cpp"
    expect_faithful_replay job.rondo 1
}

for_each_way run_cases "$@"
