/* Writes a file in ./out through a view from each of the large-count constructors. It needs MPICH 4.1 or later. */
#include "check.h"

#include <mpi.h>

static void write_through(const char *name, MPI_Datatype view)
{
    static const int DATA[24];
    char path[64];
    int rank;
    MPI_File file;
    MPI_Datatype pair;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    snprintf(path, sizeof path, "out/%s.%d", name, rank);
    MPI_Type_contiguous_c(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    MPI_Type_commit(&view);
    CHECK(MPI_File_open(MPI_COMM_SELF, path, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file) == 0);
    CHECK(MPI_File_set_view(file, 100, MPI_INT, view, "native", MPI_INFO_NULL) == 0);
    CHECK(MPI_File_write_all(file, DATA, 12, pair, MPI_STATUS_IGNORE) == 0);
    MPI_File_close(&file);
    MPI_Type_free(&pair);
    MPI_Type_free(&view);
}

int main(void)
{
    const MPI_Count lengths[] = {1, 3}, places[] = {8, 44}, sizes[] = {6, 10}, starts[] = {2, 5};
    MPI_Datatype inner, view;
    MPI_Init(NULL, NULL);
    MPI_Type_vector_c(3, 2, 7, MPI_INT, &view);
    write_through("vector", view);
    MPI_Type_create_hvector_c(3, 2, 52, MPI_INT, &view);
    write_through("hvector", view);
    MPI_Type_indexed_c(2, lengths, places, MPI_INT, &view);
    write_through("indexed", view);
    MPI_Type_create_hindexed_c(2, lengths, places, MPI_INT, &view);
    write_through("hindexed", view);
    MPI_Type_create_indexed_block_c(2, 2, places, MPI_INT, &view);
    write_through("indexed_block", view);
    MPI_Type_create_hindexed_block_c(2, 2, places, MPI_INT, &view);
    write_through("hindexed_block", view);
    MPI_Type_create_subarray_c(2, sizes, lengths, starts, MPI_ORDER_C, MPI_INT, &view);
    write_through("subarray", view);
    MPI_Type_vector_c(2, 1, 3, MPI_INT, &inner);
    MPI_Type_create_resized_c(inner, 0, 96, &view);
    write_through("resized", view);
    MPI_Type_create_struct_c(2, lengths, places, (MPI_Datatype[]){inner, MPI_INT}, &view);
    write_through("struct", view);
    MPI_Type_create_hvector(2, 1, 200, inner, &view);
    write_through("nested", view);
    MPI_Type_free(&inner);
    return MPI_Finalize();
}
