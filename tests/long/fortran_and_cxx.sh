#!/usr/bin/env bash
# Traces Fortran and C++ programs. Each call must be recorded once, with the name and the line that it has in the
# source.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

sources=$root/tests/programs/languages
CALLBACK_CALLS='[gs]et_attr|Attr_|create_keyval|create_errhandler|Op_create|match_size|Info_get'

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

# record_calls SOURCE BINDING: both ranks must have the calls of the source. Leaves "LINE FUNCTION" in ./expected.
record_calls() {
    local rank
    compiler mpifort -g -O0 -w -ffree-line-length-none "-D$2" -o app "$1"
    mkdir out
    record job.rondo 2 ./app
    grep -no 'call MPI_\w*' "$1" | sed 's/:call//' >expected
    for rank in 0 1; do
        jq -r "select(.rank == $rank and (.call | startswith(\"MPI_\"))) | .call" job.rondo.jsonl >calls
        cut -d ' ' -f 2 expected | diff - calls
    done
}

check_binding() {
    local source=$sources/mpi_bindings.F90
    record_calls "$source" "$1"
    # gfortran's line table puts some calls at the end of the program, if the module declares them without a buffer.
    site_lines job.rondo app | grep ' MPI_' | grep -v "^$(wc -l <"$source") " >actual
    [[ $1 == HEADER || $1,$MPI == MODULE,mpich-4.0* ]] ||
        sed -i -E '/ MPI_(Init|Comm_free|File_close|Finalize)$/d' expected actual
    expect_same expected actual

    rondo dump --rank 1 job.rondo >listing
    grep -q 'MPI_Allreduce(sendbuf=MPI_IN_PLACE, count=2, datatype=MPI_INTEGER' listing
    grep -q 'MPI_Sendrecv_replace(.*source=MPI_ANY_SOURCE.*{source=0}' listing
    # Open MPI's bindings ask for a status in any case.
    is_open_mpi || grep -q 'MPI_Sendrecv_replace(.*MPI_STATUS_IGNORE' listing
    grep -q 'MPI_Comm_get_attr(comm=MPI_COMM_WORLD, keyval=MPI_TAG_UB, flag=1)' listing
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

check_callbacks() {
    local absent=F08
    [[ $1 != F08 ]] || absent='MPI 1'
    mpi_has MPI_Info_get_string || absent+='|MPI 4'
    sed -E "s/.* ! ($absent)$//" "$sources/mpi_callbacks.F90" >app.F90
    record_calls app.F90 "$1"
    site_lines job.rondo app | grep -E "$CALLBACK_CALLS" >actual
    [[ $1 != HEADER ]] || grep -E "$CALLBACK_CALLS" expected | diff - actual
    rondo dump --rank 1 job.rondo >listing
    expect_equal '' "$(grep unknown listing)"
    expect_equal 'flag=0 flag=1' "$(grep -oP 'Comm_get_attr\(comm=comm0, keyval=keyval0, \Kflag=.' listing | xargs)"
    grep -qF 'MPI_Op_create(commute=1, op=op0)' listing
    grep -qF 'op=op0, comm=comm0)' listing
    grep -qF 'MPI_Win_set_errhandler(win=win0, errhandler=errhandler1)' listing
    grep -qF 'MPI_Info_get_nthkey(info=info0, n=0, key="colour")' listing
    grep -qF 'key="shape", valuelen=20, value=null, flag=0)' listing
    grep -qF 'key="colour", valuelen=20, value="dark red", flag=1)' listing
    [[ $absent == *4 ]] || grep -qF 'key="colour", buflen=21, value="dark red", flag=1)' listing
    grep -qF 'requests=[req0, req1, req2, req3, MPI_REQUEST_NULL, req5]' listing
    launch 2 rondo replay job.rondo --dir replayed --no-delay --json >summary
    expect_json '.differed == 0 and .left_out == 0' summary
}

test_callbacks_with_mpif_h() {
    check_callbacks HEADER
}

test_callbacks_with_use_mpi() {
    check_callbacks MODULE
}

test_callbacks_with_use_mpi_f08() {
    check_callbacks F08
}

# The bindings come in after start-up, and out of the global scope, as in a Python extension.
test_mpi_f08_in_a_library_that_is_loaded_later() {
    printf '%s\n' 'subroutine meet() bind(c)' 'use mpi_f08' 'integer(MPI_ADDRESS_KIND) :: tag' 'logical :: found' \
        'call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, tag, found)' 'call MPI_Barrier(MPI_COMM_WORLD)' end >meet.f90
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
    expect_equal 'MPI_Init MPI_Comm_get_attr MPI_Barrier MPI_Finalize' \
        "$(jq -r 'select(.layer == "mpi").call' job.rondo.jsonl | xargs)"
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
