#!/usr/bin/env bash
# Builds Rondo against glibc 2.28, that of RHEL 8, with conda-forge's compiler, sysroot and MPICH. Runs system tests on
# that build twice: with programs that are built for glibc 2.28 and run on it, and with programs of this machine, as
# in a container that is newer than its host.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/conda_lib.sh
. "$root/tests/conda_lib.sh"
# shellcheck source=tests/foreign_build_lib.sh
. "$root/tests/foreign_build_lib.sh"

[[ $(uname -m) == x86_64 ]] || skip 'this test uses the sysroot for x86-64'
old=$build/glibc-2.28
conda=$build/conda/glibc-2.28
sysroot=$conda/x86_64-conda-linux-gnu/sysroot

# The compiler makes programs that use the sysroot's loader and libraries. ON_NEW_GLIBC=1 gives them this machine's, and
# WITH_NEW_GLIBC=1 also compiles them with this machine's compiler and headers.
make_tools() {
    write_script "$old/bin/cc" <<END
[ -z "\$WITH_NEW_GLIBC" ] || exec '$(command -v "$CC")' "\$@"
loader='-Wl,--dynamic-linker=$sysroot/lib64/ld-linux-x86-64.so.2,--disable-new-dtags,-rpath,$sysroot/lib64:$conda/lib'
case " \$* " in *' -shared '* | *' -static'[' '-]*) loader='' ;; esac
[ -z "\$ON_NEW_GLIBC" ] || loader='-Wl,-rpath,$conda/lib'
exec '$conda/bin/x86_64-conda-linux-gnu-gcc' \$PIC -isystem '$conda/include' '-L$conda/lib' "\$@" \$loader
END
    write_script "$old/bin/mpicc" <<END
[ "\$1" != -show ] || exec echo cc '-I$conda/include' -lmpi
exec '$old/bin/cc' '-I$conda/include' "\$@" '-L$conda/lib' '-Wl,-rpath,$conda/lib' -lmpi
END
}

setup() {
    conda_install "$conda" sysroot_linux-64=2.28 gcc_impl_linux-64=12 mpich=4.3 zstd-static jansson xxhash libaio
    make_tools
    build_in "$old" all "CC=$old/bin/cc" "MPICC=$old/bin/mpicc" "MPIEXEC=$conda/bin/mpiexec" CFLAGS=-O1 \
        --without-{libdw,otf2}
    touch "$old/is_built"
}
test_the_build_needs_and_runs_on_glibc_2_28() {
    objdump -T "$old"/build/{bin/rondo,lib/librondo-preload.so} | grep -o 'GLIBC_2[.0-9]*' >versions
    expect_equal GLIBC_2.28 "$(echo GLIBC_2.28 | sort -V - versions | tail -n 1)"
    readelf -d "$old/build/lib/librondo-preload.so" | grep librt
    printf '%s\n' '#include <gnu/libc-version.h>' '#include <stdio.h>' \
        'int main(void) { return puts(gnu_get_libc_version()) < 0; }' >version.c
    "$old/bin/cc" -o version version.c
    expect_equal 2.28 "$(./version)"
}

# The program is built on the old system, and gets a library of the new one, as it gets a container's MPI.
test_a_newer_library_is_recorded_as_by_a_native_build() {
    local how
    echo 'int use_newer_functions(void); int main(void) { return use_newer_functions(); }' >main.c
    "$old/bin/cc" -shared -fPIC -o libuser.so -x c - <<<'int use_newer_functions(void) { return 1; }'
    ON_NEW_GLIBC=1 "$old/bin/cc" -o plain main.c -L. -luser "-Wl,-rpath,$PWD"
    ON_NEW_GLIBC=1 RONDO_CC=$old/bin/cc "$old/build/bin/rondo-cc" -o relinked main.c -L. -luser "-Wl,-rpath,$PWD"
    $CC -D_GNU_SOURCE -O2 -shared -fPIC -o libuser.so "$root/tests/programs/newer_libc.c"
    echo data >input
    RONDO_OUTPUT=native.rondo LD_PRELOAD=$build/lib/librondo-preload.so ./plain
    RONDO_OUTPUT=preloaded.rondo LD_PRELOAD=$old/build/lib/librondo-preload.so ./plain
    RONDO_OUTPUT=relinked.rondo ./relinked
    for how in native preloaded relinked; do
        expect_equal "$how: lstat stat open fstat open open getdents64" \
            "$how: $(rondo dump --json "$how.rondo" | jq -r .call | xargs)"
        expect_json .complete <(rondo info --json "$how.rondo")
        "$old/build/bin/rondo" replay "$how.rondo" --dir "replayed_$how" --no-delay --json >summary.json
        expect_json '.calls == 7' summary.json
    done
}

test_a_program_finds_only_what_its_glibc_has() {
    local name names=({,f}stat64 getdents64 closefrom close_range __isoc23_fscanf)
    cat >probe.c <<'END'
#include <dlfcn.h>
#include <stdio.h>
void closefrom(int) __attribute__((weak));
int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        printf("%d", dlsym(RTLD_DEFAULT, argv[i]) != NULL);
    printf(" %d\n", closefrom != NULL);
}
END
    export RONDO_CC=$old/bin/cc
    "$old/bin/cc" -D_GNU_SOURCE -fPIE -pie -o plain probe.c -ldl
    "$old/build/bin/rondo-cc" -D_GNU_SOURCE -fPIE -pie -o relinked probe.c
    expect_equal '0000001 0' "$(./plain "${names[@]}" write)"
    expect_equal '0000001 0' "$(LD_PRELOAD=$old/build/lib/librondo-preload.so ./plain "${names[@]}" write)"
    expect_equal '0000001 0' "$(./relinked "${names[@]}" write)"
    for name in "${names[@]:2}"; do
        expect_status 1 "$old/build/bin/rondo-cc" -x c - <<<"char $name(void); int main(void) { return $name(); }"
        grep -q "undefined reference to .$name'" stderr
    done
}

# In a static program, and with --as-needed, the tracer must not hide the real functions from the linker.
test_stat_and_aio_in_every_kind_of_link() {
    local flags
    cat >app.c <<'END'
#include <aio.h>
#include <fcntl.h>
#include <sys/stat.h>
int main(void)
{
    struct stat status;
    struct aiocb request = {.aio_fildes = creat("file", 0600), .aio_buf = "abc", .aio_nbytes = 3};
    if (aio_write(&request) != 0 || aio_suspend(&(const struct aiocb *){&request}, 1, 0) != 0)
        return 1;
    return stat("file", &status) != 0 || status.st_size != 3;
}
END
    for flags in -O0 -O2 -static -Wl,--as-needed; do
        RONDO_CC=$old/bin/cc "$old/build/bin/rondo-cc" "$flags" -o app app.c
        record_serial job.rondo ./app
        expect_equal "$flags: creat aio_write aio_suspend stat" "$flags: $(jq -r .call job.rondo.jsonl | xargs)"
        expect_json .complete <(rondo info --json job.rondo)
    done
}

# The callback's write is a tail call, and so seems to come from librt, as the library's own fsync does.
test_a_callback_of_librt_is_recorded() {
    cat >app.c <<'END'
#include <aio.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>
static void notify(union sigval value) { write(value.sival_int, "x", 1); }
int main(void)
{
    static struct aiocb request = {.aio_sigevent.sigev_notify = SIGEV_THREAD};
    request.aio_fildes = creat("file", 0600);
    request.aio_sigevent.sigev_notify_function = notify;
    request.aio_sigevent.sigev_value.sival_int = request.aio_fildes;
    if (aio_fsync(O_SYNC, &request) != 0)
        return 1;
    pthread_exit(0);
}
END
    RONDO_CC=$old/bin/cc "$old/build/bin/rondo-cc" -O2 -o app app.c
    record_serial job.rondo ./app
    expect_equal 'aio_fsync creat write' "$(jq -r .call job.rondo.jsonl | sort | xargs)"
}

# The untraced program tells which stream each call uses. That depends on the link and on the running glibc.
test_assigned_standard_streams() {
    local flags how source=$root/tests/programs/assigned_streams.c
    seq 100 | tee original.in >assigned.in
    for flags in -O2 -fPIC -static new; do
        [[ $flags != new ]] || export ON_NEW_GLIBC=1 flags=-O2
        "$old/bin/cc" "$flags" -o plain "$source"
        RONDO_CC=$old/bin/cc "$old/build/bin/rondo-cc" "$flags" -o relinked "$source"
        ./plain 2>&1 | tee -a all >expected
        for how in ./relinked "LD_PRELOAD=$old/build/lib/librondo-preload.so ./plain"; do
            [[ $flags != -static || $how == ./relinked ]] || continue
            # shellcheck disable=SC2086 # a variable and a command
            env RONDO_OUTPUT=job.rondo $how 2>&1 | cat >actual
            expect_same expected actual
            rondo dump --json job.rondo | jq -rs 'map(select(.bytes > 0)) | group_by(.file)[] |
                "\(.[0].file | sub(".*/"; "")) \(map(.bytes) | add)"' >recorded
            grep -v ' 0$' expected >moved
            expect_same moved recorded
        done
    done
    grep -qx 'original.in 17' all
    grep -qx 'original.in 0' all
}

# run_suite LABEL FILE [CASE...]
run_suite() {
    relay "$1" env "BUILD=$old/build" "PATH=$old/bin:$PATH" "$root/tests/system/$2.sh" "${@:3}" || worst=1
}

rm -f "$old/is_built"
run_cases "$@"
worst=$?
[[ $# == 0 && -e $old/is_built ]] || exit "$worst"
# stdio_calls.c expects puts() to follow an assignment to stdout, which here takes a position-independent program.
PIC=-fPIC run_suite 'on glibc 2.28' posix_and_stdio
run_suite 'on glibc 2.28' linking by_hand_with_rondo_config by_hand_with_pkg_config without_mpi_by_hand mangled_flags
run_suite 'on glibc 2.28' processes_and_threads a_tree_gives_one_trace threads_replay_in_order
run_suite 'on glibc 2.28' recover threads_of_a_killed_job
run_suite 'on glibc 2.28' replay stencil
WITH_NEW_GLIBC=1 run_suite 'from glibc 2.28' posix_and_stdio plain 64_bit_offsets the_old_names_of_stat
WITH_NEW_GLIBC=1 run_suite 'from glibc 2.28' unrecorded_descriptor_changes
((worst == 0))
