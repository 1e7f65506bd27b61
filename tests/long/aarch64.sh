#!/usr/bin/env bash
# Cross-compiles Rondo for aarch64, and runs the unit tests and the tracer's system tests on that build under QEMU's
# user mode, with Debian's MPICH for arm64. Traces then pass between the two processors.
#
# Each aarch64 program is replaced by a script that emulates it (tests/programs/emulate_aarch64.c). QEMU cannot start
# the saver, this machine's shell cannot be traced, and exec leads to a script. Cases that need those are left out.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/debian_lib.sh
. "$root/tests/debian_lib.sh"
# shellcheck source=tests/foreign_build_lib.sh
. "$root/tests/foreign_build_lib.sh"

[[ $(uname -m) == x86_64 ]] || skip 'this test emulates aarch64 on x86-64'
arm=$build/aarch64
emulated=$arm/emulated
# A processor without pointer authentication, which is slow to emulate.
export QEMU_CPU=neoverse-n1

# Debian's cross compiler conflicts with gcc-multilib, so it is unpacked and not installed.
make_tools() {
    local version mpi_flags
    version=$(gcc -dumpversion)
    debian_unpack "$arm/gcc" amd64 alone:{gcc,cpp}-"$version"-aarch64-linux-gnu "alone:libgcc-$version-dev-arm64-cross"
    debian_unpack "$arm/root" arm64 libc6-dev libzstd-dev libjansson-dev libxxhash-dev libcunit1-dev libaio-dev \
        libmpich12 alone:libmpich-dev
    mkdir -p "$arm/bin"
    $CC -D_GNU_SOURCE -static -O1 "-DQEMU=\"$(command -v qemu-aarch64)\"" "-DSYSROOT=\"$arm/root\"" \
        -o "$arm/bin/emulate" "$root/tests/programs/emulate_aarch64.c"
    write_script "$arm/bin/gcc" <<END
exec '$arm/gcc/usr/bin/aarch64-linux-gnu-gcc-$version' -B/usr/aarch64-linux-gnu/bin '--sysroot=$arm/root' "\$@"
END
    # stand_in PROGRAM SCRIPT
    write_script "$arm/bin/stand_in" <<END
printf '#!%s %s\n' '$arm/bin/emulate' "\$1" >"\$2" && chmod +x "\$2"
END
    write_script "$arm/bin/cc" <<END
'$arm/bin/gcc' \$PROTECTION "\$@" || exit
output=a.out
for word; do
    [ "\$last" != -o ] || output=\$word
    case \$word in -c | -E | -S | -shared | -r | -print-*) exit ;; esac
    last=\$word
done
mv "\$output" "\$output.aarch64" && '$arm/bin/stand_in' "\$(realpath "\$output.aarch64")" "\$output"
END
    mpi_flags="-I$arm/root/usr/include/aarch64-linux-gnu/mpich"
    write_script "$arm/bin/mpicc" <<END
[ "\$1" != -show ] || exec echo cc $mpi_flags -lmpich
exec '$arm/bin/cc' $mpi_flags "\$@" -lmpich
END
}

# Makes a copy of the build whose programs can be started here.
make_emulated_build() {
    local program
    rm -rf "$emulated"
    mkdir -p "$emulated/tests"
    cp -a "$arm"/build/{bin,include,lib,libexec,yield.so,tools.sh} "$emulated"
    cp -a "$arm/build/tests/unit" "$emulated/tests"
    for program in "$emulated"/{bin,libexec/rondo,tests/unit}/*; do
        [[ $(head -c 4 "$program") == $'\x7fELF' ]] || continue
        mv "$program" "$program.aarch64"
        "$arm/bin/stand_in" "$program.aarch64" "$program"
    done
    echo "CC=$arm/bin/cc" >>"$emulated/tools.sh"
}

setup() {
    hash qemu-aarch64 aarch64-linux-gnu-ld || skip 'it needs qemu-user and binutils-aarch64-linux-gnu'
    make_tools
    build_in "$arm" test-programs --host=aarch64-linux-gnu "CC=$arm/bin/gcc" "MPICC=$arm/bin/mpicc" \
        MPIEXEC=mpiexec.mpich 'CFLAGS=-O1 -mbranch-protection=standard'
    make_emulated_build
    $CC -D_GNU_SOURCE -o on_x86 "$root/tests/programs/open_flags.c"
    "$arm/bin/cc" -D_GNU_SOURCE -o on_arm "$root/tests/programs/open_flags.c"
    touch "$arm/is_built"
}

# flags_of COMMAND...: prints the flags with which it opens the files in ./out, as this machine's kernel sees them.
flags_of() {
    strace -f -qq -e trace=openat -o log "$@" >output
    sed -n 's|.*openat(.*/\?out\(/[a-z]*\)\?", \([A-Z_|]*\).*|\1 \2|p' log |
        sed 's/|O_LARGEFILE//; s/|O_CLOEXEC//' | tail -n 5
}

# expect_portable_trace PROGRAM BUILD OTHER_BUILD
expect_portable_trace() {
    flags_of "$shared/$1" >expected
    expect_equal 5 "$(wc -l <expected)"
    rm -r out
    RONDO_OUTPUT=job.rondo LD_PRELOAD=$2/lib/librondo-preload.so "$shared/$1"
    "$2/bin/rondo" dump --json job.rondo >own.jsonl
    "$3/bin/rondo" dump --json job.rondo >other.jsonl
    expect_same own.jsonl other.jsonl
    flags_of "$3/bin/rondo" replay job.rondo --dir replayed --no-delay --json >actual
    expect_json '.differed == 0' output
    expect_same expected actual
}

test_a_trace_from_aarch64_replays_here_with_its_flags() { expect_portable_trace on_arm "$emulated" "$build"; }
test_a_trace_from_here_replays_on_aarch64_with_its_flags() { expect_portable_trace on_x86 "$build" "$emulated"; }

test_an_mpi_job_from_aarch64_replays_here() {
    "$emulated/bin/rondo-mpicc" -O2 -o stencil "$root/examples/stencil.c"
    mkdir out
    RONDO_OUTPUT=job.rondo timeout -k 5 200 mpiexec.mpich -n 2 env "LD_PRELOAD=$emulated/yield.so" ./stencil 20 out
    expect_json '.ranks == 2 and .complete' <(rondo info --json job.rondo)
    expect_faithful_replay job.rondo 2
}

# The call lasts at least as long as its sleep, and lies between the program's two readings of the system's clock.
test_the_generic_timer_gives_true_times() {
    "$arm/bin/cc" -o app -x c - <<'END'
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>
static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}
int main(void)
{
    int fd = creat("file", 0600);
    double start = now();
    fsync(fd);
    usleep(300000);
    fsync(fd);
    printf("%f\n", now() - start);
}
END
    RONDO_TIMING=exact RONDO_OUTPUT=job.rondo LD_PRELOAD=$emulated/lib/librondo-preload.so ./app >outer
    rondo dump --json job.rondo >calls.jsonl
    # shellcheck disable=SC2016 # a variable of jq
    expect_json -s --slurpfile outer outer 'map(select(.call == "fsync").start) | .[1] - .[0] |
        . >= 0.3 * 0.98 and . <= $outer[0] * 1.02' calls.jsonl
}

# run_emulated LABEL FILE [CASE...]
run_emulated() {
    relay "$1" env "BUILD=$emulated" "PATH=$arm/bin:$PATH" "${@:2}" || worst=1
}

rm -f "$arm/is_built"
run_cases "$@"
worst=$?
[[ $# == 0 && -e $arm/is_built ]] || exit "$worst"
for program in "$emulated"/tests/unit/*_test; do
    # Only with all its trials does the recorder run out of memory often enough.
    TRIAL_FACTOR=$([[ $program == */stream_recorder_test ]] && echo 1 || echo 0.05) run_emulated aarch64 "$program"
done
system=$root/tests/system
run_emulated aarch64 "$system/golden_traces.sh" golden_traces_dump_as_they_did golden_trees_replay_in_order
run_emulated aarch64 "$system/posix_and_stdio.sh" plain the_old_names_of_stat the_names_of_a_newer_glibc
run_emulated aarch64 "$system/processes_and_threads.sh" threads_replay_in_order processes_replay_in_order \
    workers_that_share_a_position a_daemon_s_calls_and_those_before
run_emulated aarch64 "$system/bypassing_io.sh" a_descriptor_that_is_replaced transfers_by_raw_system_calls \
    libraries_of_any_name_and_binding a_signal_handler_in_the_tracer
export WAYS=preloaded
run_emulated aarch64 "$system/call_stacks.sh" frames_with_frame_pointers frames_without_frame_pointers
QEMU_CPU=max,pauth-impdef=on PROTECTION=-mbranch-protection=standard \
    run_emulated 'aarch64 with signed return addresses' "$system/call_stacks.sh" frames_with_frame_pointers
export WAYS=relinked
run_emulated aarch64 "$system/repeat_path.sh" a_stream_that_a_child_has_moved
# With large pages QEMU cannot map a short file, so these run without journals.
export QEMU_PAGESIZE=65536
run_emulated 'aarch64 with 64 KiB pages' "$emulated/tests/unit/arena_test"
run_emulated 'aarch64 with 64 KiB pages' "$system/repeat_path.sh" every_change_is_noticed
((worst == 0))
