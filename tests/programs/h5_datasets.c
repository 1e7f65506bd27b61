/* Serial HDF5: a chunked dataset in a group, written by a strided selection and read back by points, with an attribute.
 * It leaves the dataset and the file open, for HDF5 to close at exit. */
#include "check.h"

#include <hdf5.h>

int main(void)
{
    static int data[100];
    hid_t file = H5Fcreate("out/data.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t group = H5Gcreate2(file, "step", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    hid_t space = H5Screate_simple(2, (hsize_t[]){20, 30}, NULL), memory = H5Screate_simple(1, (hsize_t[]){20}, NULL);
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(creation, 2, (hsize_t[]){10, 15});
    hid_t dataset = H5Dcreate2(group, "field", H5T_NATIVE_INT, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){1, 2}, (hsize_t[]){2, 3}, (hsize_t[]){4, 5}, NULL);
    CHECK(H5Dwrite(dataset, H5T_NATIVE_INT, memory, space, H5P_DEFAULT, data) >= 0);
    H5Sselect_elements(space, H5S_SELECT_SET, 2, (hsize_t[]){1, 2, 3, 5});
    H5Sselect_elements(memory, H5S_SELECT_SET, 2, (hsize_t[]){0, 1});
    CHECK(H5Dread(dataset, H5T_NATIVE_INT, memory, space, H5P_DEFAULT, data) >= 0);
    hid_t attribute = H5Acreate2(dataset, "scale", H5T_NATIVE_INT, memory, H5P_DEFAULT, H5P_DEFAULT);
    CHECK(H5Awrite(attribute, H5T_NATIVE_INT, data) >= 0 && H5Aclose(attribute) >= 0 && H5Gclose(group) >= 0);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    CHECK(H5Dopen2(file, "absent", H5P_DEFAULT) < 0);
    /* The tracer holds no id of its own. */
    CHECK(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL) == 2);
    return 0;
}
