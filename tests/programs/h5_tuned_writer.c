/* Writes the datasets /step0 to /step2 of an HDF5 file, with the properties that it is told to use.
 *
 *     Usage: h5_tuned_writer FILE ALIGNMENT CHUNK collective|independent
 *
 * A CHUNK of 0 makes the datasets contiguous. */
#include "check.h"

#include <hdf5.h>
#include <string.h>

int main(int argc, char **argv)
{
    static const int DATA[256];
    MPI_Init(&argc, &argv);
    CHECK(argc == 5);
    hsize_t length = sizeof DATA / sizeof *DATA, chunk = strtoul(argv[3], NULL, 10);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), creation = H5Pcreate(H5P_DATASET_CREATE);
    hid_t transfer = H5Pcreate(H5P_DATASET_XFER), space = H5Screate_simple(1, &length, NULL);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    H5Pset_alignment(access, 1, strtoul(argv[2], NULL, 10));
    if (chunk > 0)
        H5Pset_chunk(creation, 1, &chunk);
    H5Pset_dxpl_mpio(transfer, strcmp(argv[4], "collective") == 0 ? H5FD_MPIO_COLLECTIVE : H5FD_MPIO_INDEPENDENT);

    hid_t file = H5Fcreate(argv[1], H5F_ACC_TRUNC, H5P_DEFAULT, access);
    for (char name[] = "step0"; name[4] < '3'; name[4]++) {
        hid_t dataset = H5Dcreate2(file, name, H5T_NATIVE_INT, space, H5P_DEFAULT, creation, H5P_DEFAULT);
        CHECK(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, transfer, DATA) >= 0);
        H5Dclose(dataset);
    }
    CHECK(H5Fclose(file) >= 0);
    H5Pclose(access);
    MPI_Finalize();
    return 0;
}
