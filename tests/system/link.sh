#!/usr/bin/env bash
# Every way to link the tracer records the same calls, and links that are not MPI programs still work.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    "$MPICC" -O2 -c "$root/examples/stencil.c"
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
        "$MPICC" -o app "$shared/stencil.o" $(PKG_CONFIG_PATH=$build/lib/pkgconfig pkg-config --libs rondo)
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
    rondo-mpicc -o app "$shared/stencil.o" -lmpich -lm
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
    echo 'int solve(int, char **); int main(int argc, char **argv) { return solve(argc, argv); }' >main.c
    rondo-mpicc -o app main.c -L. -lsolver "-Wl,-rpath,$PWD"
    expect_traced ./app
}

test_an_empty_main_links_and_is_silent() {
    echo 'int main(void) { return 3; }' | rondo-mpicc -x c -
    expect_status 3 ./a.out
    expect_equal '' "$(cat stdout stderr)"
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
    expect_equal "$("$MPICC" -v 2>&1)" "$(rondo-mpicc -v 2>&1)"
}

test_libraries_export_no_internal_name() {
    nm -g --defined-only -j "$build/lib/librondo.a" "$build/lib/librondo-reader.a" >names
    grep -qx MPI_Init names
    grep -qx rondo_open names
    expect_equal '' "$(grep -vE '^(rondo_|__wrap_|MPI_|$)|:$' names)"
}

test_the_command_needs_no_mpi() {
    readelf -d "$build/bin/rondo" >needed
    expect_equal 0 "$(grep -c libmpi needed)"
}

run_cases "$@"
