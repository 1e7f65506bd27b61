#!/usr/bin/env bash
# Tests recording and replay of HDF5 calls, and of the MPI-IO and POSIX calls that HDF5 makes.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# shellcheck disable=SC2046 # the flags are lists
setup() {
    compile examples/h5checkpoint.c $(parallel_hdf5)
    compile_serial tests/programs/h5_datasets.c $(pkg-config --cflags --libs hdf5-serial)
    compile_serial tests/programs/h5_anonymous.c $(pkg-config --cflags --libs hdf5-serial)
}

test_a_write_shows_at_each_layer() {
    mkdir out
    record job.rondo 2 "$shared/h5checkpoint" 2 out independent
    jq -r 'select(.rank == 1 and (.call | test("^(H5Dwrite|MPI_File_write_at|pwrite)$")) and .bytes == 32768) |
        "\(.depth) \(.call)"' job.rondo.jsonl >actual
    for _ in {1..48}; do printf '%s\n' '0 H5Dwrite' '1 MPI_File_write_at' '2 pwrite'; done >expected
    expect_same expected actual
    expect_json -s 'map(select(.rank == 1 and .call == "H5Dwrite"))[25].args | [.dataset, .start, .dims, .transfer] ==
        ["/var01", [8, 0, 0, 0], [16, 8, 8, 8], "H5FD_MPIO_INDEPENDENT"]' job.rondo.jsonl
    expect_exact_replay job.rondo launch 2
}

test_collective_checkpoints_replay_at_either_layer() {
    mkdir out
    record job.rondo 3 "$shared/h5checkpoint" 2 out
    expect_json -s 'map(select(.call == "H5Dwrite").args.transfer) == [range(144) | "H5FD_MPIO_COLLECTIVE"]' job.rondo.jsonl
    expect_exact_replay job.rondo launch 3
    launch 3 rondo replay job.rondo --dir lowered --no-delay --layer posix
    expect_equal "$(file_sizes out)" "$(file_sizes "lowered$PWD/out")"
}

test_a_replay_counts_the_files_beneath_hdf5_beside_mpi_io() {
    printf '%s\n' '#include <hdf5.h>' 'int main(void) { static char data[9000]; MPI_File f; MPI_Init(0, 0);' \
        'H5Fclose(H5Fcreate("out/a.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));' \
        'MPI_File_open(MPI_COMM_SELF, "out/b", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &f);' \
        'MPI_File_write(f, data, 9000, MPI_BYTE, MPI_STATUS_IGNORE); MPI_File_close(&f); return MPI_Finalize(); }' >app.c
    # shellcheck disable=SC2046 # the flags are lists
    compiler mpicc -o app app.c $(parallel_hdf5)
    mkdir out
    record job.rondo 1 ./app
    expect_exact_replay job.rondo launch 1
    expect_json '.layers | .mpiio.original_bytes == 9000 and (.posix | .replay_bytes > 0 and .original_bytes == .replay_bytes)' summary
}

test_selections_chunks_and_a_file_left_open() {
    mkdir out
    record_serial job.rondo "$shared/h5_datasets"
    expect_json -s 'map(select(.call == "H5Dwrite"))[0] | .bytes == 80 and (.args |
        [.dataset, .start, .stride, .count, .chunk] == ["/step/field", [1, 2], [2, 3], [4, 5], [10, 15]])' job.rondo.jsonl
    expect_json -s 'map(select(.call == "H5Dread"))[0] | .bytes == 8 and .args.selection == "H5S_SEL_POINTS"' job.rondo.jsonl
    expect_json -s 'map(select(.call == "H5Dopen2").result) == [-1]' job.rondo.jsonl
    expect_exact_replay job.rondo
}

# written_by_dataset TRACE: each dataset's name within its file, and its bytes.
written_by_dataset() {
    rondo stats --json --by dataset "$1" |
        jq -r '.groups[] | select(.calls.H5Dwrite) | "\(.name | sub("^[^:]*:"; "")) \(.calls.H5Dwrite.bytes)"' | sort
}

test_datasets_that_are_linked_later_have_their_names() {
    mkdir out
    record_serial job.rondo "$shared/h5_anonymous" | sort >expected
    written_by_dataset job.rondo >actual
    expect_same expected actual
    rondo counters job.rondo | awk -F '\t' '$4 == "H5D_BYTES_WRITTEN" { sub(/^[^:]*:/, "", $6); print $6, $5 }' | sort >actual
    expect_same expected actual
    rondo export --format csv job.rondo | awk -F , '$5 == "H5Dwrite" { sums[$10] += $12 }
        END { for (name in sums) print name, sums[name] }' | sort >actual
    expect_same expected actual
    rondo report job.rondo -o page.html >/dev/null
    grep -q /outer/inner/linked page.html
    rondo filter --anonymize job.rondo -o hidden.rondo >/dev/null
    expect_equal "$(awk '{ print $NF }' expected | sort)" "$(written_by_dataset hidden.rondo | awk '{ print $NF }' | sort)"
    expect_exact_replay job.rondo
}

# With the other HDF5 loaded first, and neither in the global scope.
test_a_program_that_opens_its_hdf5() {
    # shellcheck disable=SC2046 # the flags are lists
    $CC -shared -fPIC -Dmain=solve -o solver.so "$root/tests/programs/h5_datasets.c" $(pkg-config --cflags --libs hdf5-serial)
    printf '%s\n' '#include <dlfcn.h>' 'int main(void) { return !dlopen("libhdf5_mpich.so", RTLD_NOW) ||' \
        '((int (*)(void))dlsym(dlopen("./solver.so", RTLD_NOW), "solve"))(); }' >app.c
    compiler cc -o app app.c -ldl
    [[ $(ldd app) != *hdf5* ]]
    mkdir out
    record_serial job.rondo ./app
    # A relinked program does not see into a library that it opens later, but sees that library's I/O.
    [[ $way == relinked ]] || expect_json -s 'map(select(.call == "H5Dwrite").bytes) == [80]' job.rondo.jsonl
    expect_exact_replay job.rondo
}

test_without_its_layer_the_calls_beneath_are_the_program_s() {
    mkdir out
    RONDO_LAYERS=posix,mpi,mpiio record job.rondo 2 "$shared/h5checkpoint" 1 out independent
    expect_json -s 'all(.layer != "hdf5") and all(select(.call == "MPI_File_write_at").depth == 0)' job.rondo.jsonl
    expect_exact_replay job.rondo launch 2
}

for_each_way run_cases "$@"
