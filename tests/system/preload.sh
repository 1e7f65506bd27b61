#!/usr/bin/env bash
# Tests `rondo run` and plain LD_PRELOAD. Any program, with or without MPI, must run as usual, and must give the same
# trace as when it is relinked with the tracer.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

preload=$build/lib/librondo-preload.so

setup() {
    compile examples/stencil.c
    "$MPICC" -O2 -o plain "$root/examples/stencil.c"
    mkdir out
    record linked.rondo 2 ./stencil 10 out
    calls_of linked.rondo >linked
}

# calls_of TRACE: the MPI calls, and the calls on ./out.
calls_of() {
    rondo dump --json "$1" |
        jq -c 'select(.layer == "mpi" or (.file // "" | contains("/out/"))) | [.rank, .depth, .call, .offset, .bytes]'
}

# expect_as_relinked COMMAND...: it writes job.rondo, and nothing to stderr.
expect_as_relinked() {
    rm -rf out job.rondo
    mkdir out
    expect_status 0 "$@" 10 out
    expect_equal '' "$(cat stderr)"
    calls_of job.rondo >actual
    expect_same "$shared/linked" actual
}

test_under_mpiexec() {
    expect_as_relinked launch 2 rondo run -o job.rondo -- "$shared/plain"
}

test_around_mpiexec() {
    LD_PRELOAD=$build/yield.so expect_as_relinked timeout 200 rondo run -o job.rondo "$MPIEXEC" -n 2 "$shared/plain"
}

test_in_mpiexec_and_its_ranks_alike() {
    LD_PRELOAD=$(rondo config --preload):$build/yield.so RONDO_OUTPUT=job.rondo \
        expect_as_relinked timeout 200 "$MPIEXEC" -n 2 "$shared/plain"
}

test_a_relinked_program() {
    expect_as_relinked launch 2 rondo run -o job.rondo -- "$shared/stencil"
}

test_mpi_that_is_opened_later() {
    "$MPICC" -O2 -shared -fPIC -Dmain=solve -o solver.so "$root/examples/stencil.c"
    $CC -o dlopen_mpi "$root/tests/programs/dlopen_mpi.c" -ldl
    expect_as_relinked launch 2 rondo run -o job.rondo -- ./dlopen_mpi ./solver.so
}

# Like Open MPI's, its handles are pointers, which do not fit in MPICH's.
test_an_mpi_with_another_interface_is_left_alone() {
    cat >other.c <<'END'
char world;
double PMPI_Wtick(void) { return 1; }
int MPI_Init(int *argc, char ***argv) { return 0; }
int MPI_Recv(void *buf, int count, void *type, int source, int tag, void *comm, void *status)
{ return type == &world && comm == &world && status == &world && count + source + tag == 6 ? 0 : 1; }
END
    echo 'extern char world; int MPI_Init(), MPI_Recv();
        int main(void) { return MPI_Init(0, 0) || MPI_Recv(0, 1, &world, 2, 3, &world, &world); }' >app.c
    $CC -shared -fPIC -o libother.so other.c
    $CC -std=gnu11 -fPIE -pie -o app app.c "$PWD/libother.so"
    expect_status 0 launch 2 rondo run -o job.rondo ./app
    expect_equal 2 "$(wc -l <stderr)"
    grep -q 'libother.so is not the kind of MPI' stderr
    grep -q 'each task of this run writes a trace of its own' stderr
}

test_the_library_needs_only_libc_and_exports_only_its_entry_points() {
    expect_equal '' "$(readelf -d "$preload" | grep NEEDED | grep -vE '\[(libc|libdl|libpthread|librt|libzstd)\.so|\[ld')"
    nm -D --defined-only -j "$preload" >names
    grep -qx MPI_Init names
    { sed 's/^--wrap=//' "$build/lib/rondo.wrap" && rondo functions --json | jq -r '.[].name'; } >wrapped
    # These are only watched, and get no --wrap since programs have functions of their own by these names.
    printf '%s\n' sleep usleep kill wait >>wrapped
    # Nor do those that this glibc lacks.
    printf '%s\n' {,l,f}stat64 fstatat64 close_range closefrom __isoc23_{,v}{,f}scanf >>wrapped
    expect_equal '' "$(grep -vE '^(rondo_|P?MPII?_|H5|ncmpi_|__asan_default_options|__gmon_start__)' names | grep -vxFf wrapped)"
}

test_a_program_that_does_nothing_notices_nothing() {
    mkdir empty
    expect_status 0 env -C empty "LD_PRELOAD=$preload" true
    expect_equal '' "$(cat stdout stderr && ls empty)"
}

test_a_program_with_the_address_sanitizer() {
    echo 'int main(void) { return 7; }' | $CC -fsanitize=address -x c -
    ASAN_OPTIONS=detect_leaks=0 expect_status 7 rondo run ./a.out
}

# shellcheck disable=SC2016 # for the inner shell
{
    test_the_status_and_the_process_are_the_commands() {
        expect_status 42 rondo run -o job.rondo sh -c 'exit 42'
        expect_status $((128 + 15)) rondo run -o job.rondo -- sh -c 'kill -TERM $$'
        sh -c 'echo $$; exec rondo run -o job.rondo sh -c "echo \$\$"' >pids
        expect_equal 2 "$(uniq -c pids | awk '{ print $1 }')"
    }

    test_the_environment() {
        mkdir 100%p
        cd 100%p
        expect_equal "$preload:$build/yield.so" \
            "$(LD_PRELOAD=$build/yield.so rondo run rondo run sh -c 'echo $LD_PRELOAD')"
        rondo run --output=job.rondo sh -c 'cd ..; echo text >file'
        rondo dump job.rondo | grep /file
    }
}

test_commands_that_cannot_run() {
    touch unexecutable
    expect_status 127 rondo run no-such-command
    grep -q 'cannot run no-such-command: No such file' stderr
    expect_status 126 rondo run ./unexecutable
    expect_status 2 rondo run -o job.rondo
    expect_status 2 rondo run -o -- true
    expect_status 2 rondo run --bogus true
    expect_status 0 rondo run --help
    grep -q Example stdout
}

test_a_static_program_gets_a_warning_unless_it_is_relinked() {
    echo 'int main(void) { return 3; }' >app.c
    $CC -static -o app app.c
    printf '#!%s\n' "$PWD/app" >script
    chmod +x script
    PATH=$PWD:$PATH expect_status 3 rondo run script
    grep -q 'will not be recorded: it is statically linked' stderr
    rondo-cc -static -s -o app app.c
    expect_status 3 rondo run ./app
    expect_equal '' "$(cat stderr)"
}

run_cases "$@"
