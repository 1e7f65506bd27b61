#!/usr/bin/env bash
# A replay makes the calls that the untraced program makes, as strace and a separate PMPI tool see them.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    local source
    "$MPICC" -shared -fPIC -o counter.so "$root/tests/programs/pmpi_counter.c"
    for source in examples/{stencil,taskfarm}.c tests/programs/{reads_input_files,message_races,appends_in_rank_order}.c; do
        compile "$source"
        "$MPICC" -D_GNU_SOURCE -O2 -o "$(basename "$source" .c).plain" "$root/$source"
    done
}

# watch NAME RANKS COMMAND...: writes NAME.mpi, and in NAME.posix the system calls on paths under ./out. It leaves out
# the files on which OMPIO tests its locks.
watch() {
    local rank
    # shellcheck disable=SC2016
    CALL_LOG=$PWD/$1.log launch "$2" sh -c 'export LD_PRELOAD="$LD_PRELOAD $1"; shift
        exec strace --seccomp-bpf -f -y -s 0 -e trace=read,write,pread64,pwrite64,lseek,openat,close \
            -o "$0.${PMI_RANK-$PMIX_RANK}" "$@"' \
        "$PWD/$1.strace" "$shared/counter.so" "${@:3}" >"$1.out"
    for ((rank = 0; rank < $2; rank++)); do
        sed "s/^/$rank /" "$1.log.$rank" >>"$1.mpi"
        # The replay makes its inputs, with calls that the program has no need of, before it opens anything else.
        sed -nE "s|$PWD/replayed||g; s|^[0-9]+ +([a-z0-9]+)\(.*<$PWD/out/([^>]*)>(, [^=]*)?(\) += .*)?$|$rank \1 \2\3\4|p" \
            "$1.strace.$rank" | sed '/\.locktest\./d' | tr -s ' ' >>"$1.posix"
    done
}

make_inputs() {
    local rank
    mkdir -p out/in
    head -c 5500 /dev/urandom >out/in/deck
    for rank in 0 1 2; do
        dd if=/dev/urandom of=out/in/mesh bs=1M count=1 seek=$((rank << 10)) conv=notrunc status=none
    done
}

# expect_same_calls RANKS PROGRAM ARGUMENT...
expect_same_calls() {
    cp -a out fresh
    watch program "$1" "$shared/$2.plain" "${@:3}"
    rm -r out && mv fresh out
    record job.rondo "$1" "$shared/$2" "${@:3}"
    rm -r out
    launch "$1" rondo replay job.rondo --dir replayed --no-delay --record again.rondo --json >summary.json
    expect_json '.differed == 0 and .left_out == 0 and (.layers | all(.original_bytes == .replay_bytes))' summary.json
    rondo diff --map "$PWD=$PWD/replayed$PWD" job.rondo again.rondo
    find replayed -type f ! -path '*/in/*' -delete
    rm -rf "replayed$PWD/out/results"
}

test_stencil() {
    mkdir out
    expect_same_calls 4 stencil 30 out
    watch replay 4 rondo replay job.rondo --dir replayed
    expect_same program.mpi replay.mpi
    expect_same program.posix replay.posix
}

# OMPIO makes more calls to open a relative path, and replay's paths are absolute.
test_a_job_whose_inputs_are_absent() {
    use_romio
    make_inputs
    expect_same_calls 3 reads_input_files out
    watch replay 3 rondo replay job.rondo --dir replayed
    expect_same program.mpi replay.mpi
    local rank
    for rank in 0 1 2; do
        grep "^$rank " program.posix >expected
        grep "^$rank " replay.posix | tail -n "$(wc -l <expected)" >actual
        expect_same expected actual
    done

    local mesh=replayed$PWD/out/in/mesh
    expect_equal 5500 "$(stat -c %s "replayed$PWD/out/in/deck")"
    (($(du -k "$mesh" | cut -f 1) < 4096)) || fail "the holes of the mesh were filled"
    (($({ head -c 1M "$mesh" && tail -c 1M "$mesh"; } | zstd | wc -c) > 2000000)) || fail "the mesh compresses"
}

test_inputs_that_the_job_goes_on_to_change() {
    local name
    compile tests/programs/restart.c
    mkdir -p out/{old,empty}
    for name in rewritten rotated recreated renamed appended old/inner; do
        head -c 10000 /dev/urandom >"out/$name"
    done
    RONDO_OUTPUT=job.rondo launch 1 "$shared/restart" out
    expect_no_difference 1 1
    expect_json '.layers.posix | .replay_bytes == .original_bytes and .replay_bytes > 50000' summary.json
    diff <(find out -printf '%P %y\n' | sort) <(find "replayed$PWD/out" -printf '%P %y\n' | sort)
    diff <(file_sizes out) <(file_sizes "replayed$PWD/out")
}

test_files_that_are_all_opened_as_if_to_create_them() {
    compile tests/programs/open_to_create.c
    mkdir out
    head -c 5000 /dev/urandom | tee out/old out/shared >/dev/null
    RONDO_OUTPUT=job.rondo launch 2 "$shared/open_to_create" out
    expect_no_difference 2 2
    diff <(file_sizes out) <(file_sizes "replayed$PWD/out")
}

# expect_no_difference RUNS RANKS OPTION...
expect_no_difference() {
    local run
    for ((run = 0; run < $1; run++)); do
        rm -rf replayed
        launch "$2" rondo replay job.rondo --dir replayed --json --seed "$run" "${@:3}" >summary.json
        expect_json '.differed == 0 and .left_out == 0' summary.json
    done
}

test_races_come_out_as_they_did() {
    RONDO_OUTPUT=job.rondo launch 4 "$shared/message_races"
    expect_no_difference 3 4 --no-delay
    expect_no_difference 1 4 --speed 2 --spin
}

test_a_replay_that_runs_ahead_has_room_for_its_buffered_sends() {
    compile tests/programs/one_buffered_message.c
    RONDO_OUTPUT=job.rondo launch 2 "$shared/one_buffered_message"
    expect_no_difference 1 2 --no-delay
}

test_taskfarm_again_and_again() {
    local ranks
    for ranks in 3 8; do
        mkdir -p out
        RONDO_OUTPUT=job.rondo launch "$ranks" "$shared/taskfarm" 200 out
        expect_no_difference "${TASKFARM_RUNS:-3}" "$ranks"
    done
}

test_the_posix_layer_alone() {
    mkdir out
    watch program 4 "$shared/stencil.plain" 30 out
    rm out/*
    record job.rondo 4 "$shared/stencil" 30 out
    watch replay 4 rondo replay job.rondo --dir replayed --layer posix --json
    expect_json '.differed == 0 and (.layers | has("mpiio") | not)' replay.out
    expect_same program.posix replay.posix
    grep -v MPI_File program.mpi >expected
    expect_same expected replay.mpi
}

# Some of these functions, such as MPI_File_call_errhandler, have no POSIX call beneath them and no communicator.
test_the_posix_layer_of_every_mpiio_function() {
    mkdir out
    rondo-mpicc -O1 -DPLAIN -o app "$root"/tests/programs/mpi_calls/*.c
    record job.rondo 4 ./app >account
    rondo stats --json job.rondo >stats.json
    expect_json '.calls | has("MPI_File_call_errhandler")' stats.json
    launch 4 rondo replay job.rondo --dir replayed --layer posix --no-delay --json >summary.json
    # Each rank's MPI_Register_datarep is left out. Reads of a shared file pointer may differ: no message orders them.
    expect_json '.left_out == 4 and (.layers.mpiio.replay_seconds // 0) == 0 and .layers.posix.replay_bytes > 10000' \
        summary.json
    diff <(file_sizes out) <(file_sizes "replayed$PWD/out")
}

test_io_only_keeps_the_order_without_the_messages() {
    mkdir out
    record job.rondo 4 "$shared/appends_in_rank_order" out
    watch replay 4 rondo replay job.rondo --dir replayed --io-only --json
    expect_json '.differed == 0 and .layers.mpi.replay_bytes == 0 and .layers.posix.replay_bytes == 20000' replay.out
    expect_equal MPI_Comm_rank "$(cut -d ' ' -f 2 replay.mpi | sort -u)"
    expect_equal 4000 "$(stat -c %s "replayed$PWD/out/done")"
}

run_cases "$@"
