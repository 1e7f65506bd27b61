#!/usr/bin/env bash
# Replays of the examples leave the files that the programs left, under the chosen directory only.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    compile examples/stencil.c
    compile examples/converge.c
    compile examples/taskfarm.c
    compile tests/programs/replay_jobs.c -pthread
}

record_example() {
    mkdir out
    record job.rondo "$1" "$shared/$2" "$3" out
}

test_stencil() {
    record_example 5 stencil 30
    expect_faithful_replay job.rondo 5
}

test_taskfarm_follows_the_recorded_matches() {
    record_example 4 taskfarm 300
    expect_faithful_replay job.rondo 4
}

# Its files go through stdio, which is not traced, so this is about the varying loops of messages.
test_converge() {
    record_example 3 converge 60
    launch 3 rondo replay job.rondo --dir replayed --json >result.json
    expect_json '.original_seconds > 0 and .replay_seconds > 0' result.json
}

test_the_kernel_sees_the_same_writes_and_none_outside() {
    local watch=(sh -c 'exec strace -ff --seccomp-bpf -y -s 0 -e trace=pwrite64,%file \
        -o "$0.${PMI_RANK-$PMIX_RANK}" "$@"')
    mkdir out
    record job.rondo 2 "${watch[@]}" recorded "$shared/stencil" 20 out
    launch 2 "${watch[@]}" replay rondo replay job.rondo --dir replayed
    cat recorded.[01].* | sed -nE "s|^pwrite64\([0-9]+<$PWD(/out/.*[0-9]\)) .*|\1|p" >expected
    cat replay.[01].* | sed -nE "s|^pwrite64\([0-9]+<$PWD/replayed$PWD(/out/.*[0-9]\)) .*|\1|p" >actual
    expect_same expected actual
    expect_equal '' "$(grep -hF -e "\"$PWD/out" -e "<$PWD/out" replay.[01].*)"
}

# MPICH broadcasts more than 12 KB to 8 or more ranks in other ways, and differently unless they are a power of two.
test_a_large_trace_on_many_ranks() {
    local ranks
    for ranks in 8 9 16; do
        rm -rf out && mkdir out
        RONDO_OUTPUT=job.rondo launch "$ranks" "$shared/replay_jobs" irregular
        (($(stat -c %s job.rondo) > 20000))
        expect_exact_replay job.rondo launch "$ranks"
    done
}

header_flags() {
    od -A n -j 12 -N 4 -t u4 "$1" | xargs
}

test_a_filtered_trace_still_asks_for_threads() {
    local option
    RONDO_OUTPUT=job.rondo launch 1 "$shared/replay_jobs" threads
    for option in --rank=0 --layer=mpi --anonymize; do
        rm -f filtered.rondo
        rondo filter "$option" job.rondo -o filtered.rondo
        expect_equal 1 "$(header_flags filtered.rondo)"
        launch 1 rondo replay filtered.rondo --dir replayed --no-delay --json >summary
        expect_json '.calls > 80000 and .differed == 0' summary
    done
    record_example 1 stencil 10
    expect_equal 0 "$(header_flags job.rondo)"
}

# Touching the span of one buffer would take a gigabyte.
test_only_the_memory_that_a_datatype_names_is_touched() {
    mkdir out
    RONDO_OUTPUT=job.rondo launch 2 "$shared/replay_jobs" sparse
    expect_exact_replay job.rondo launch 2 /usr/bin/time -f %M -a -o peaks
    expect_json -s 'length == 2 and max < 200000' peaks
}

test_a_datatype_that_reaches_from_heap_to_stack() {
    cat >app.c <<'END'
#include <mpi.h>
#include <stdlib.h>
int main(void)
{
    int on_stack = 1, *on_heap = calloc(1, sizeof *on_heap), received[2];
    MPI_Aint places[2];
    MPI_Datatype both;
    MPI_Init(NULL, NULL);
    MPI_Get_address(on_heap, &places[0]);
    MPI_Get_address(&on_stack, &places[1]);
    MPI_Type_create_hindexed_block(2, 1, (MPI_Aint[]){0, places[1] - places[0]}, MPI_INT, &both);
    MPI_Type_commit(&both);
    MPI_Sendrecv(on_heap, 1, both, 0, 0, received, 2, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Type_free(&both);
    return MPI_Finalize();
}
END
    compiler mpicc -o app app.c
    record job.rondo 1 ./app
    launch 1 rondo replay job.rondo --dir replayed --json >replay.json
    expect_json '.calls > 0 and .differed == 0 and .not_reached == 0' replay.json
}

test_the_wrong_number_of_ranks_is_refused() {
    record_example 3 stencil 10
    expect_status 2 launch 2 rondo replay job.rondo --dir replayed
    expect_equal 1 "$(grep -c 3 stderr)"
}

run_cases "$@"
