/* An example job that writes parallel HDF5 checkpoints of 24 block-structured variables. Each rank writes its own
 * hyperslab, so the trace has HDF5, MPI-IO and POSIX calls. Usage: h5checkpoint CHECKPOINTS DIR [independent] */
#include <hdf5.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { VARIABLES = 24, BLOCKS = 8, CELLS = 8 };

static double unknowns[BLOCKS][CELLS][CELLS][CELLS];

static void write_variable(hid_t file, hid_t transfer, int variable, int rank, int size)
{
    char name[16];
    hsize_t whole[4] = {(hsize_t)size * BLOCKS, CELLS, CELLS, CELLS};
    hsize_t mine[4] = {BLOCKS, CELLS, CELLS, CELLS}, start[4] = {(hsize_t)rank * BLOCKS, 0, 0, 0};
    snprintf(name, sizeof name, "var%02d", variable);
    hid_t on_disk = H5Screate_simple(4, whole, NULL), in_memory = H5Screate_simple(4, mine, NULL);
    hid_t dataset = H5Dcreate2(file, name, H5T_NATIVE_DOUBLE, on_disk, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    H5Sselect_hyperslab(on_disk, H5S_SELECT_SET, start, NULL, mine, NULL);
    if (H5Dwrite(dataset, H5T_NATIVE_DOUBLE, in_memory, on_disk, transfer, unknowns) < 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
    H5Dclose(dataset);
    H5Sclose(in_memory);
    H5Sclose(on_disk);
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (argc < 3) {
        fprintf(stderr, "usage: h5checkpoint CHECKPOINTS DIR [independent]\n");
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    H5Pset_dxpl_mpio(transfer, argc > 3 ? H5FD_MPIO_INDEPENDENT : H5FD_MPIO_COLLECTIVE);
    for (int checkpoint = 0; checkpoint < strtol(argv[1], NULL, 10); checkpoint++) {
        char path[4096];
        snprintf(path, sizeof path, "%s/flash_hdf5_chk_%04d", argv[2], checkpoint);
        hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
        for (int variable = 0; variable < VARIABLES; variable++)
            write_variable(file, transfer, variable, rank, size);
        H5Fclose(file);
    }
    H5Pclose(transfer);
    H5Pclose(access);
    MPI_Finalize();
    return 0;
}
