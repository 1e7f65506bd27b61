#!/usr/bin/env bash
# Tests that one installed tree serves five MPIs, and chooses among them by itself.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/release_lib.sh
. "$root/tests/release_lib.sh"
# shellcheck source=tests/launcher_lib.sh
. "$root/tests/launcher_lib.sh"

PATH=$release/prefix/bin:${PATH#*:}
kinds=(mpich-4 openmpi-4 mpich-5 abi openmpi-5)
declare -A compilers=([mpich-4]=mpicc.mpich [openmpi-4]=mpicc.openmpi [mpich-5]=$mpich5/bin/mpicc
    [abi]=$mpich5/bin/mpicc_abi [openmpi-5]=$open_mpi5/bin/mpicc)
declare -A launchers=([mpich-4]=mpiexec.mpich [openmpi-4]=mpiexec.openmpi [mpich-5]=$mpich5/bin/mpiexec
    [abi]=$mpich5/bin/mpiexec [openmpi-5]=$open_mpi5/bin/mpiexec)
use_mpich5
stencil=$root/examples/stencil.c

setup() {
    build_release
    local kind
    for kind in "${kinds[@]}"; do "${compilers[$kind]}" -O1 -o "$kind" "$stencil"; done
}

# record_stencil KIND COMMAND...: checks the trace against the program's known calls and its files.
record_stencil() {
    rm -rf out job.rondo
    mkdir out
    MPIEXEC=${launchers[$1]} record job.rondo 2 "${@:2}" 20 out 2>stderr
    expect_equal '' "$(<stderr)"
    rondo info --json job.rondo >info.json
    expect_json '.complete and .ranks == 2' info.json
    expect_json -s 'map(select(.call == "MPI_Allreduce")) | length == 40 and
        all(.args.op == "MPI_SUM" and .args.datatype == "MPI_DOUBLE")' job.rondo.jsonl
}

# A replay that chose the wrong MPI would run as two jobs of one rank.
test_a_preloaded_trace_of_each_replays_under_each() {
    local kind other
    for kind in "${kinds[@]}"; do
        record_stencil "$kind" rondo run -o job.rondo -- "$shared/$kind"
        for other in mpich-4 openmpi-4 mpich-5 openmpi-5; do
            MPIEXEC=${launchers[$other]} expect_exact_replay job.rondo launch 2
        done
        RONDO_MPI=abi MPIEXEC=${launchers[abi]} expect_exact_replay job.rondo launch 2
    done
}

test_commands_use_the_mpi_of_their_launcher() {
    local kind
    record_stencil mpich-4 rondo run -o job.rondo -- "$shared/mpich-4"
    rondo counters job.rondo >expected
    for kind in mpich-4 openmpi-4 mpich-5 openmpi-5; do
        expect_equal "$(release_mpi "$kind")" "$(MPIEXEC=${launchers[$kind]} launch 1 rondo config --mpi)"
        MPIEXEC=${launchers[$kind]} launch 2 rondo counters job.rondo >actual
        expect_same expected actual
        MPIEXEC=${launchers[$kind]} launch 2 rondo replay job.rondo --dir "$kind" --no-delay --record "$kind.rondo"
        expect_equal 40 "$(rondo dump --json "$kind.rondo" | grep -c '"MPI_Allreduce"')"
    done
}

check_shells_and_wrappers() {
    local MPIEXEC=${launchers[$1]} shared=$PWD
    export RONDO_MPICC=${compilers[$1]}
    record_samples
    mkdir out
    check_one_command_through_wrappers
    check_commands_in_a_shell_of_one_task
    check_a_command_after_an_mpi_program
    check_a_late_task_replaces_no_trace
}

test_shells_and_wrappers_under_orte() { check_shells_and_wrappers openmpi-4; }
test_shells_and_wrappers_under_prrte() { check_shells_and_wrappers openmpi-5; }

# Only the newest set of stubs has this function, and only one of the two releases of each family.
test_the_preloaded_library_takes_the_stubs_that_cover_most() {
    cat >app.c <<'END'
#include <mpi.h>
int main(void)
{
    MPI_Request request;
    MPI_Init(0, 0);
#ifdef OPEN_MPI
    MPI_Barrier_init(MPI_COMM_WORLD, MPI_INFO_NULL, &request);
#else
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    MPI_Buffer_iflush(&request);
#endif
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
END
    local kind
    for kind in mpich-5 abi openmpi-5; do
        "${compilers[$kind]}" -o app app.c
        MPIEXEC=${launchers[$kind]} record job.rondo 1 rondo run -o job.rondo -- ./app
        expect_equal 1 "$(grep -cE '"MPI_(Barrier_init|Buffer_iflush)"' job.rondo.jsonl)"
        # A build that knows only older releases says what it missed. Debian has no MPI with the standard ABI.
        rm job.rondo
        MPIEXEC=${launchers[$kind]} launch 1 "$build/bin/rondo" run -o job.rondo -- ./app
        rondo info --json job.rondo >info.json
        expect_json --arg kind "$kind" '(.complete | not) and if $kind == "abi" then .unseen[0].kind == "mpi" else
            any(.unseen[].files[]; test("^MPI_(Barrier_init|Buffer_iflush)$")) end' info.json
        rm job*.rondo
    done
}

test_the_wrappers_follow_a_loaded_module() {
    rondo-mpicc -o app "$stencil"
    record_stencil mpich-4 ./app
    PATH=$mpich5/bin:$PATH rondo-mpicc -o app "$stencil"
    record_stencil mpich-5 ./app
    PATH=$open_mpi5/bin:$PATH rondo-mpicc -c "$stencil"
    PATH=$open_mpi5/bin:$PATH rondo-mpicxx -o app stencil.o
    record_stencil openmpi-5 ./app
    # shellcheck disable=SC2016 # for the inner shell
    expect_equal "$(release_mpi openmpi-5)" "$(PATH=$open_mpi5/bin:$PATH launch 1 sh -c 'echo "$(rondo config --mpi)"')"
}

test_the_wrappers_follow_their_settings() {
    RONDO_MPICC=mpicc.openmpi rondo-mpicc -o app "$stencil"
    record_stencil openmpi-4 ./app
    RONDO_MPI=' ABI' rondo-mpicc -o app "$stencil"
    record_stencil abi ./app
    # shellcheck disable=SC2046 # the flags are a list
    mpicc.openmpi -o app "$stencil" $(RONDO_MPI=openmpi rondo config --libs)
    record_stencil openmpi-4 ./app
    # shellcheck disable=SC2046
    mpicc.openmpi -o app "$stencil" $(pkg-config --libs "$release/prefix/lib/pkgconfig/rondo-$(release_mpi openmpi-4).pc")
    record_stencil openmpi-4 ./app
}

test_a_wrapper_knows_a_compiler_that_configure_did_not_see() {
    mkdir module
    printf '#!/bin/sh\nexec %s "$@"\n' "$open_mpi5/bin/mpicc" >module/mpicc
    chmod +x module/mpicc
    PATH=$PWD/module:$PATH rondo-mpicc -show >shown
    grep -qF -- "-lrondo-$(release_mpi openmpi-5) " shown
    expect_equal "$(release_mpi openmpi-5)" "$(PATH=$PWD/module:$PATH rondo config --mpi)"
    # A build for Open MPI 4 serves version 5, but no build for MPICH serves the standard ABI.
    PATH=$PWD/module:$PATH "$build/bin/rondo-mpicc" -o app "$stencil"
    record_stencil openmpi-5 ./app
    RONDO_MPICC=${compilers[abi]} expect_status 2 "$build/bin/rondo-mpicc" -o app "$stencil"
    grep -q 'is for abi-1.*, but Rondo was built for: mpich' stderr
}

test_replay_under_a_launcher_that_configure_did_not_see() {
    record_stencil mpich-4 rondo run -o job.rondo -- "$shared/mpich-4"
    mkdir copy
    cp -L "$open_mpi5/bin/prterun" copy
    LD_LIBRARY_PATH=$open_mpi5/lib copy/prterun --personality ompi --allow-run-as-root -n 1 rondo config --mpi >chosen
    expect_equal "$(release_mpi openmpi-5)" "$(<chosen)"
    # This build knows only Open MPI 4.
    PATH=$build/bin:$PATH MPIEXEC=${launchers[openmpi-5]} expect_exact_replay job.rondo launch 2
}

test_a_wrapper_names_what_is_wrong_with_its_compiler() {
    RONDO_MPI=openmpi RONDO_MPICC=mpicc.mpich expect_status 2 rondo-mpicc "$stencil"
    grep -q 'RONDO_MPI asks for openmpi-4.*, but the compiler mpicc.mpich is for another MPI' stderr
    RONDO_MPIFORT=absent expect_status 2 rondo-mpifort app.f90
    grep -q 'cannot find absent' stderr
}

test_rondo_cc_follows_the_library() {
    local kind
    for kind in "${kinds[@]}"; do
        # shellcheck disable=SC2046 # the flags are a list
        rondo-cc -o app "$stencil" $("${compilers[$kind]}" -show | cut -d ' ' -f 2-)
        record_stencil "$kind" ./app
    done
}

test_a_relinked_program_has_only_the_functions_of_its_mpi() {
    echo 'char MPI_Send_c(void); int main(void) { return MPI_Send_c(); }' >probe.c
    RONDO_MPI=mpich rondo-mpicc probe.c
    RONDO_MPI=openmpi expect_status 1 rondo-mpicc probe.c
    grep -q 'undefined reference to .MPI_Send_c' stderr
}

test_a_tracer_that_was_linked_for_another_interface_does_no_harm() {
    mkdir out
    # shellcheck disable=SC2046 # the flags are a list
    "${compilers[mpich-5]}" -o app "$stencil" $(RONDO_MPI=abi rondo config --libs)
    MPIEXEC=${launchers[mpich-5]} expect_status 0 launch 2 ./app 20 out
    grep -q 'does not suit the tracer for abi' stderr
}

test_an_unknown_name_is_refused() {
    RONDO_MPI=lam expect_status 2 rondo replay job.rondo
    grep -q "RONDO_MPI is 'lam', but Rondo was built for: mpich-4" stderr
    RONDO_MPI=lam expect_status 2 rondo-mpicc -c "$stencil"
    grep -q "RONDO_MPI is 'lam', but Rondo was built for: mpich-4" stderr
}

test_cmake_takes_the_tracer_for_the_mpi_that_it_found() {
    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.13)
project(user C)
find_package(MPI REQUIRED)
find_package(Rondo 0.1 REQUIRED)
add_executable(app "$stencil")
target_link_libraries(app Rondo::rondo MPI::MPI_C)
add_executable(count_calls "$root/tests/programs/count_calls.c")
target_link_libraries(count_calls Rondo::reader)
add_executable(serial serial.c)
target_link_libraries(serial Rondo::serial)
END
    printf '#include <unistd.h>\nint main(void) { return !access("absent", F_OK); }\n' >serial.c
    local kind
    for kind in mpich-4 openmpi-4; do
        cmake -S . -B "$kind" "-DCMAKE_PREFIX_PATH=$release/prefix" "-DMPI_C_COMPILER=$(command -v "${compilers[$kind]}")"
        cmake --build "$kind"
        record_stencil "$kind" "$kind/app"
        expect_equal 40 "$("$kind/count_calls" job.rondo MPI_Allreduce)"
    done
    RONDO_OUTPUT=serial.rondo mpich-4/serial
    expect_equal 1 "$(mpich-4/count_calls serial.rondo access)"
}

test_mpi4py_finds_open_mpi() {
    local ask='from mpi4py import _mpiabi; print(_mpiabi._get_mpiabi())'
    expect_equal openmpi "$("$open_mpi5/bin/python" -c "$ask")"
    expect_equal openmpi "$(rondo run -o ask.rondo -- "$open_mpi5/bin/python" -c "$ask")"
    MPIEXEC=${launchers[openmpi-5]} record job.rondo 2 rondo run -o job.rondo -- "$open_mpi5/bin/python" -c "$ask
from mpi4py import MPI
MPI.COMM_WORLD.Sendrecv(bytes(24), 1 - MPI.COMM_WORLD.rank, recvbuf=bytearray(24))"
    expect_json -s 'map(select(.call == "MPI_Sendrecv") | [.rank, .args.sendcount]) == [[0, 24], [1, 24]]' job.rondo.jsonl
    rondo info --json job.rondo >info.json
    expect_json 'all(.unseen[].kind; startswith("mpi") | not)' info.json
}

run_cases "$@"
