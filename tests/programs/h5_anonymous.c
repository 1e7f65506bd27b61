/* Serial HDF5: datasets that get their names only after they were written. It asks HDF5 for the name and the stored
 * bytes of each, and prints them. */
#include "check.h"

#include <hdf5.h>

enum { MOST_ITEMS = 1000 };

static void fill(hid_t dataset)
{
    static const int data[MOST_ITEMS];
    CHECK(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, data) >= 0);
}

/* With no name, it is anonymous. */
static hid_t create(hid_t location, const char *name, hsize_t items)
{
    hid_t space = H5Screate_simple(1, &items, NULL);
    hid_t dataset = name == NULL
                        ? H5Dcreate_anon(location, H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT)
                        : H5Dcreate2(location, name, H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    CHECK(dataset >= 0 && H5Sclose(space) >= 0);
    fill(dataset);
    return dataset;
}

static void add_link(hid_t object, hid_t location, const char *name)
{
    CHECK(H5Olink(object, location, name, H5P_DEFAULT, H5P_DEFAULT) >= 0);
}

static void print(hid_t file, const char *path, int writes)
{
    char name[100];
    hid_t dataset = H5Oopen(file, path, H5P_DEFAULT);
    CHECK(H5Iget_name(dataset, name, sizeof name) > 0);
    printf("%s %lld\n", name, (long long)H5Dget_storage_size(dataset) * writes);
    CHECK(H5Oclose(dataset) >= 0);
}

static void link_in_a_loop(hid_t file)
{
    for (int step = 0; step < 20; step++) {
        char name[20];
        snprintf(name, sizeof name, "step%d", step);
        hid_t dataset = create(file, NULL, 100 + (hsize_t)step);
        add_link(dataset, file, name);
        CHECK(H5Dclose(dataset) >= 0);
        print(file, name, 1);
    }
}

static void link_out_of_order(hid_t file)
{
    hid_t first = create(file, NULL, 1), second = create(file, NULL, 2);
    CHECK(H5Olink(first, file, "absent/first", H5P_DEFAULT, H5P_DEFAULT) < 0);
    CHECK(H5Lcreate_hard(second, ".", file, "second", H5P_DEFAULT, H5P_DEFAULT) >= 0);
    CHECK(H5Lcreate_hard(first, ".", H5L_SAME_LOC, "/first", H5P_DEFAULT, H5P_DEFAULT) >= 0);
    add_link(first, file, "alias");
    fill(first);
    print(file, "first", 2);
    print(file, "second", 1);
}

static void link_groups_last(hid_t file)
{
    hid_t outer = H5Gcreate_anon(file, H5P_DEFAULT, H5P_DEFAULT),
          inner = H5Gcreate_anon(file, H5P_DEFAULT, H5P_DEFAULT);
    hid_t named = create(inner, "named", 3), unnamed = create(file, NULL, 4);
    add_link(unnamed, inner, "linked");
    add_link(inner, outer, "inner");
    CHECK(H5Oclose(H5Oopen(inner, "linked", H5P_DEFAULT)) >= 0);
    add_link(outer, file, "outer");
    fill(named);
    print(file, "outer/inner/named", 2);
    print(file, "outer/inner/linked", 1);
}

int main(void)
{
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hid_t file = H5Fcreate("out/data.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t never_linked = create(file, NULL, MOST_ITEMS);
    printf("(anonymous 1) %lld\n", (long long)H5Dget_storage_size(never_linked));
    CHECK(H5Dclose(never_linked) >= 0);
    link_in_a_loop(file);
    link_out_of_order(file);
    link_groups_last(file);
    CHECK(H5Fclose(file) >= 0);
    return 0;
}
