/* Deliberate bottlenecks for the MPI-IO and HDF5 rules of `rondo diagnose`. See bottleneck.h. */
#include "bottleneck.h"

#include <hdf5.h>

static MPI_File open_shared(void)
{
    MPI_File file;
    CHECK(MPI_File_open(MPI_COMM_WORLD, "out/all.dat", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file) == 0);
    return file;
}

/* Shows a rank `size` bytes in every `stride`. */
static void set_view(MPI_File file, MPI_Offset start, int size, int stride)
{
    MPI_Datatype piece, spaced;
    MPI_Type_contiguous(size, MPI_BYTE, &piece);
    MPI_Type_create_resized(piece, 0, stride, &spaced);
    MPI_Type_commit(&spaced);
    MPI_File_set_view(file, start, MPI_BYTE, spaced, "native", MPI_INFO_NULL);
}

static void independent_mpiio(const struct job *job)
{
    enum { PIECE = 256 };
    MPI_File file = open_shared();
    for (MPI_Offset i = job->rank; job->is_faulty && i < (MPI_Offset)job->ranks * ROOM / PIECE; i += job->ranks)
        MPI_File_write_at(file, i * PIECE, job->data, PIECE, MPI_BYTE, MPI_STATUS_IGNORE); /* independent-mpiio */
    if (!job->is_faulty) {
        set_view(file, (MPI_Offset)job->rank * PIECE, PIECE, job->ranks * PIECE);
        MPI_File_write_all(file, job->data, ROOM, MPI_BYTE, MPI_STATUS_IGNORE);
    }
    MPI_File_close(&file);
}

/* Data sieving reads and writes the gaps of a sparse view. */
static void amplification(const struct job *job)
{
    MPI_File file = open_shared();
    set_view(file, (MPI_Offset)job->rank * 64 * MIB, KIB, job->is_faulty ? 32 * KIB : KIB);
    for (int i = 0; i < 2; i++)
        MPI_File_write(file, job->data, MIB, MPI_BYTE, MPI_STATUS_IGNORE); /* amplification */
    MPI_File_close(&file);
}

/* Collective buffering does the same where the ranks' pieces together leave gaps. */
static void sparse_collective(const struct job *job)
{
    MPI_File file = open_shared();
    set_view(file, (MPI_Offset)job->rank * KIB, KIB, job->is_faulty ? 32 * KIB : job->ranks * KIB);
    for (int i = 0; i < 2; i++)
        MPI_File_write_all(file, job->data, MIB, MPI_BYTE, MPI_STATUS_IGNORE); /* sparse-collective */
    MPI_File_close(&file);
}

static void hdf5_chunking(const struct job *job)
{
    enum { ROWS = 8, COLUMNS = MIB };
    hsize_t whole[] = {ROWS, COLUMNS}, row[] = {1, COLUMNS}, upright[] = {ROWS, 512};
    hid_t file = H5Fcreate(job->own, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT), layout = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(layout, 2, job->is_faulty ? upright : row);
    hid_t on_disk = H5Screate_simple(2, whole, NULL), in_memory = H5Screate_simple(2, row, NULL);
    hid_t set = H5Dcreate2(file, "field", H5T_NATIVE_CHAR, on_disk, H5P_DEFAULT, layout, H5P_DEFAULT);
    for (hsize_t start[] = {0, 0}; start[0] < ROWS; start[0]++) {
        H5Sselect_hyperslab(on_disk, H5S_SELECT_SET, start, NULL, row, NULL);
        CHECK(H5Dwrite(set, H5T_NATIVE_CHAR, in_memory, on_disk, H5P_DEFAULT, job->data) >= 0); /* hdf5-chunking */
    }
    CHECK(H5Dclose(set) >= 0 && H5Fclose(file) >= 0);
}

/* Both twins read rows across the same upright chunks. The healthy one has a chunk cache that holds them all. */
static void chunk_cache(const struct job *job)
{
    enum { ROWS = 64, COLUMNS = 128 * KIB };
    hsize_t whole[] = {ROWS, COLUMNS}, row[] = {1, COLUMNS}, upright[] = {ROWS, 8 * KIB};
    hid_t file = H5Fcreate(job->own, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT), layout = H5Pcreate(H5P_DATASET_CREATE);
    hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_chunk(layout, 2, upright);
    H5Pset_fletcher32(layout);
    H5Pset_chunk_cache(access, 521, job->is_faulty ? MIB : 2 * ROOM, H5D_CHUNK_CACHE_W0_DEFAULT);
    hid_t on_disk = H5Screate_simple(2, whole, NULL), in_memory = H5Screate_simple(2, row, NULL);
    hid_t set = H5Dcreate2(file, "field", H5T_NATIVE_CHAR, on_disk, H5P_DEFAULT, layout, H5P_DEFAULT);
    CHECK(H5Dwrite(set, H5T_NATIVE_CHAR, H5S_ALL, H5S_ALL, H5P_DEFAULT, job->data) >= 0 && H5Dclose(set) >= 0);
    set = H5Dopen2(file, "field", access);
    for (hsize_t start[] = {0, 0}; start[0] < ROWS; start[0]++) {
        H5Sselect_hyperslab(on_disk, H5S_SELECT_SET, start, NULL, row, NULL);
        CHECK(H5Dread(set, H5T_NATIVE_CHAR, in_memory, on_disk, H5P_DEFAULT, job->data) >= 0); /* chunk-cache */
    }
    CHECK(H5Dclose(set) >= 0 && H5Fclose(file) >= 0);
}

int main(int argc, char **argv)
{
    static const struct plant PLANTS[] = {{"independent-mpiio", independent_mpiio},
                                          {"amplification", amplification},
                                          {"sparse-collective", sparse_collective},
                                          {"hdf5-chunking", hdf5_chunking},
                                          {"chunk-cache", chunk_cache},
                                          {NULL, NULL}};
    return run_plant(argc, argv, PLANTS, NULL);
}
