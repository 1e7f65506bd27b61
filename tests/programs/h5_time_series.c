/* Appends pieces to a growing HDF5 dataset. Some pieces cross the boundary of a chunk, and others do not. */
#include "check.h"

#include <hdf5.h>
#include <mpi.h>

enum { PIECE = 6, CHUNK = 16, STEPS = 2000 };

int main(int argc, char **argv)
{
    static const double VALUES[PIECE];
    hsize_t length = 0, unlimited = H5S_UNLIMITED, chunk = CHUNK, piece = PIECE;
    MPI_Init(&argc, &argv);
    hid_t file = H5Fcreate("series.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT),
          layout = H5Pcreate(H5P_DATASET_CREATE);
    hid_t empty = H5Screate_simple(1, &length, &unlimited), memory = H5Screate_simple(1, &piece, NULL);
    H5Pset_chunk(layout, 1, &chunk);
    hid_t dataset = H5Dcreate2(file, "series", H5T_NATIVE_DOUBLE, empty, H5P_DEFAULT, layout, H5P_DEFAULT);
    for (hsize_t start = 0; start < (hsize_t)STEPS * PIECE; start += PIECE) {
        length = start + PIECE;
        CHECK(H5Dset_extent(dataset, &length) >= 0);
        hid_t space = H5Dget_space(dataset);
        H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, NULL, &piece, NULL);
        CHECK(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, memory, space, H5P_DEFAULT, VALUES) >= 0);
        H5Sclose(space);
    }
    H5Dclose(dataset);
    CHECK(H5Fclose(file) >= 0);
    MPI_Finalize();
    return 0;
}
