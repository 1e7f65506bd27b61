#!/usr/bin/env bash
# Tests Rondo with software that Debian lacks, which comes from conda-forge: PnetCDF and mpi4py with their own MPICH,
# HDF5 1.14, and strace 7. The cases are skipped if micromamba cannot install it.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/conda_lib.sh
. "$root/tests/conda_lib.sh"

conda=$build/conda/libraries

setup() {
    conda_install "$conda" 'libpnetcdf=*=mpi_mpich*' mpi4py 'hdf5=1.14.*=nompi*' 'strace>=7'
}

record_with_conda() {
    mkdir out
    timeout -k 5 200 "$conda/bin/mpiexec" -n 2 rondo run -o job.rondo -- "$@" </dev/null
    rondo dump --json job.rondo >job.rondo.jsonl
}

test_pnetcdf() {
    $CC -x c "$root/tests/programs/pnetcdf_calls.c.in" -o app -I"$conda/include" -L"$conda/lib" \
        "-Wl,-rpath,$conda/lib" -lpnetcdf -lmpi
    record_with_conda ./app
    expect_json -s 'map(select(.rank == 1 and .layer == "pnetcdf" and .bytes > 0) | [.call, .args.start, .bytes]) ==
        [["ncmpi_put_vara_double_all", [1, 0], 128], ["ncmpi_iput_vara_double", [1, 0], 64],
         ["ncmpi_get_vara_double_all", [1, 0], 128]]' job.rondo.jsonl
    expect_json -s 'map(select(.layer == "mpiio").depth) | unique == [1]' job.rondo.jsonl
    rondo export --format darshan job.rondo -o log
    python3 "$root/tests/tools/read_darshan_log.py" log counters | grep ^PNETCDF >actual
    rondo counters job.rondo | grep ^PNETCDF | cut -f 1-3,5,6 >expected
    expect_same expected actual
    expect_exact_replay job.rondo launch 2
    launch 2 rondo replay job.rondo --dir lowered --layer posix
    expect_equal "$(file_sizes out)" "$(file_sizes "lowered$PWD/out")"
}

# The MPI-IO of MPICH 4.0 aborts on these datatypes.
test_views_from_large_count_constructors_replay() {
    $CC "$root/tests/programs/large_count_views.c" -o app -I"$conda/include" -L"$conda/lib" "-Wl,-rpath,$conda/lib" -lmpi
    record_with_conda ./app
    expect_exact_replay job.rondo launch 2
    expect_json '.left_out == 0 and .layers.mpiio.replay_bytes == 2 * 10 * 96' summary
}

test_mpi4py() {
    cat >app.py <<'END'
from mpi4py import MPI
world = MPI.COMM_WORLD
assert world.sendrecv([world.rank] * 100, 1 - world.rank)[0] == 1 - world.rank
shared = MPI.File.Open(world, "out/shared", MPI.MODE_CREATE | MPI.MODE_WRONLY)
shared.Write_at_all(800 * world.rank, bytes(800))
shared.Close()
with open(f"out/own{world.rank}", "w") as own:
    own.write("text")
END
    record_with_conda "$conda/bin/python" app.py
    expect_all_written job.rondo
    expect_faithful_replay job.rondo 2
}

test_block_and_property_list_selections_of_hdf5() {
    $CC -x c "$root/tests/programs/h5_selections.c.in" -o app -I"$conda/include" -L"$conda/lib" "-Wl,-rpath,$conda/lib" -lhdf5
    mkdir out
    rondo run -o job.rondo -- ./app | cat >expected
    rondo dump --json --layer hdf5 job.rondo >calls
    jq 'select(.call | startswith("H5Dread")).bytes' calls >actual
    expect_same expected actual
    expect_json -s 'map(select(.call == "H5Dwrite").bytes) == [2400, 2400]' calls
    expect_json -s 'map(select(.call == "H5Dread").args | [.regular, .start, .stride, .count, .dims]) |
        .[0] == [1, [1, 2], [2, 3], [4, 5], [20, 30]] and .[2][0] == 0' calls
}

test_argument_names_and_colours_of_strace() {
    local options
    for options in '-N' '-N -y -X verbose' '-N -yy -X raw -z' '-y --color=always'; do
        echo "strace $options"
        mkdir out
        # shellcheck disable=SC2086 # words
        PATH=/usr/bin:/bin "$conda/bin/strace" -f -tt -T $options -o log python3 -IS "$root/tests/programs/forks.py"
        rondo import strace --json log -o job.rondo >imported.json
        expect_json '.lost == 0 and .ranks == 8' imported.json
        rondo replay job.rondo --dir replayed --no-delay >/dev/null
        expect_equal "$(file_sizes out)" "$(file_sizes "replayed$PWD/out")"
        rm -r out replayed
    done
}

run_cases "$@"
