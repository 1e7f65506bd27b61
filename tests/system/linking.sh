#!/usr/bin/env bash
# Links programs with the tracer in every supported way. Each must record the same calls. Links that produce no MPI
# program, and compiler commands that do not link, must still work.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# The plain name is that of the default MPI.
library=rondo${TEST_MPI:+-$MPI}

setup() {
    "$MPICC" -O2 -c "$root/examples/stencil.c"
    echo 'int solve(int, char **); int main(int argc, char **argv) { return solve(argc, argv); }' >solve.c
    printf '#include <%s.h>\n' fcntl unistd >hello.c
    echo 'int main(void) { return write(creat("out", 0600), "hello", 5) != 5; }' >>hello.c
}

# One checkpoint on 2 ranks: each writes 8192 bytes itself and as many through ROMIO.
expect_traced() {
    rm -rf out
    mkdir out
    record job.rondo 2 "$1" 10 out
    expect_equal '[[0,16384],[1,16384]] 20' "$(jq -sj 'map(select(.call == "pwrite")) | group_by(.depth) |
        map([.[0].depth, (map(.bytes) | add)]) | tojson' job.rondo.jsonl) $(grep -c '"MPI_Allreduce"' job.rondo.jsonl)"
}

# shellcheck disable=SC2046 # the flags are lists
{
    test_by_hand_with_rondo_config() {
        "$MPICC" -o app "$shared/stencil.o" $(rondo config --libs)
        expect_traced ./app
    }

    test_by_hand_with_pkg_config() {
        "$MPICC" -o app "$shared/stencil.o" $(PKG_CONFIG_PATH=$build/lib/pkgconfig pkg-config --libs "$library")
        expect_traced ./app
    }

    test_by_hand_against_libmpich_a() {
        $CC -o app "$shared/stencil.o" $(rondo config --libs) $("$MPICC" -show | grep -o -- ' -L[^ ]*') -l:libmpich.a \
            -lpthread -lhwloc -lucp -lucs -lm
        expect_equal 0 "$(readelf -d app | grep -c libmpi)"
        expect_traced ./app
    }
}

test_with_the_mpi_library_named_first() {
    # shellcheck disable=SC2046 # the flags are a list
    rondo-mpicc -o app "$shared/stencil.o" $("$MPICC" -show | grep -oE -- ' -(L|lmpi)[^ ]*') -lm
    expect_traced ./app
}

test_with_lto() {
    rondo-mpicc -O2 -flto -o app "$root/examples/stencil.c"
    expect_traced ./app
}

test_without_pie() {
    rondo-mpicc -no-pie -o app "$shared/stencil.o"
    expect_traced ./app
}

test_mpi_used_only_from_a_shared_library() {
    rondo-mpicc -O2 -shared -fPIC -Dmain=solve -o libsolver.so "$root/examples/stencil.c"
    rondo-mpicc -o app "$shared/solve.c" -L. -lsolver "-Wl,-rpath,$PWD"
    expect_traced ./app
}

test_an_empty_main_links_and_is_silent() {
    local command
    for command in rondo-mpicc rondo-mpicxx rondo-cc 'rondo-cc -static'; do
        echo 'int main(void) { return 3; }' | $command -x c -
        expect_status 3 ./a.out
        expect_equal '' "$(cat stdout stderr)"
        readelf -n a.out | grep Rondo
    done
}

# expect_serial_trace PROGRAM...: it writes "hello" to ./out.
expect_serial_trace() {
    rm -f job.rondo
    record_serial job.rondo "$@"
    expect_json -s 'map(select(.call == "write") | [(.file | endswith("/out")), .bytes]) == [[true, 5]]' job.rondo.jsonl
    rondo info --json job.rondo >info.json
    expect_json .complete info.json
}

test_without_mpi() {
    local flags
    for flags in -O0 '-O2 -flto' -static -static-pie '-fuse-ld=gold' '-ffunction-sections -Wl,--gc-sections -s'; do
        echo "with $flags"
        # shellcheck disable=SC2086 # a list
        rondo-cc $flags -o app "$shared/hello.c"
        expect_equal 0 "$(readelf -d app | grep -c libmpi)"
        expect_serial_trace ./app
    done
}

# shellcheck disable=SC2046 # the flags are lists
test_without_mpi_by_hand() {
    $CC -o app "$shared/hello.c" $(rondo config --serial-libs)
    expect_serial_trace ./app
    $CC -o app "$shared/hello.c" $(PKG_CONFIG_PATH=$build/lib/pkgconfig pkg-config --libs rondo-serial)
    expect_serial_trace ./app
    rondo-cc -show -o "my app's name" "$shared/hello.c" | sh
    expect_serial_trace "./my app's name"
}

# Build systems repeat the flags, drop some of them, and give them to shared libraries too.
# shellcheck disable=SC2046 # the flags are lists
test_mangled_flags() {
    rondo-mpicc -o app "$shared/stencil.o" $(rondo config --libs)
    expect_traced ./app
    "$MPICC" -o app "$shared/stencil.o" -L"$build/lib" "-l$library" -lrondo-hooks -lzstd
    expect_traced ./app
    "$MPICC" -shared -fPIC -Dmain=solve -o libsolver.so "$root/examples/stencil.c" $(rondo config --libs)
    rondo-mpicc -o app "$shared/solve.c" -L. -lsolver "-Wl,-rpath,$PWD"
    expect_traced ./app
}

test_a_program_with_its_own_wrapper_links_and_is_told() {
    printf '#include <mpi.h>\nint MPI_Barrier(MPI_Comm comm) { return PMPI_Barrier(comm); }\n' >own.c
    rondo-mpicc -o app "$shared/stencil.o" own.c
    expect_traced ./app 2>stderr
    expect_equal 1 "$(grep -c 'MPI_Barrier is defined by the program' stderr)"
}

test_the_shown_command_links() {
    rondo-mpicc -show -o app "$shared/stencil.o" >shown
    [[ ! -e app ]] || fail "-show ran the command"
    sh shown
    expect_traced ./app
}

test_other_commands_get_no_flags() {
    local flag
    for flag in -c -E -S -M -MM -shared -r --version; do
        expect_equal "$("$MPICC" -show "$flag" a.c)" "$(rondo-mpicc -show "$flag" a.c)"
    done
    expect_equal "$("$MPIFORT" -show -J mod -c a.f90)" "$(rondo-mpifort -show -J mod -c a.f90)"
    expect_equal "$(cc -dumpversion)" "$(rondo-cc -dumpversion)"
    expect_equal "$("$MPICC" -v 2>&1)" "$(rondo-mpicc -v 2>&1)"
}

test_libraries_export_no_internal_name() {
    nm -g --defined-only -j "$build"/lib/librondo{,-serial,-reader}.a >names
    grep -qx MPI_Init names
    grep -qx rondo_open names
    expect_equal '' "$(grep -vE '^(rondo_|__wrap_|MPI_|__gmon_start__$|$)|:$' names)"
}

test_the_command_needs_no_mpi() {
    readelf -d "$build/bin/rondo" >needed
    expect_equal 0 "$(grep -c libmpi needed)"
}

# Debian has no other MPI as an archive.
[[ $MPICC == *.mpich ]] || leave_out by_hand_against_libmpich_a
run_cases "$@"
