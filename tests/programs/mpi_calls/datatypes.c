/* Derived datatypes. Each is the view of a file, whose size then shows whether a replay built the same type. */
#include "calls.h"

static void use(MPI_Datatype type)
{
#ifdef LARGE
    /* MPICH 4.0's MPI-IO aborts on a type from a large-count constructor. */
    SIZED(MPI_Sendrecv, sent, 2, type, 0, 0, received, 2, type, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
#else
    static int files;
    char path[64];
    MPI_File file;
    snprintf(path, sizeof path, "out/type%d.%d", files++, rank);
    CALL(MPI_File_open, MPI_COMM_SELF, path, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    CALL(MPI_File_set_view, file, 0, MPI_BYTE, type, "native", MPI_INFO_NULL);
    CALL(MPI_File_write, file, sent, 2, type, MPI_STATUS_IGNORE);
    CALL(MPI_File_close, &file);
#endif
}

static void use_and_free(MPI_Datatype *type)
{
    item_count size;
    CALL(MPI_Type_commit, type);
    SIZED(MPI_Type_size, *type, &size);
    use(*type);
    CALL(MPI_Type_free, type);
}

static void call_queries(MPI_Datatype type)
{
    byte_count low, extent;
    MPI_Count large_low, large;
    SIZED(MPI_Type_get_extent, type, &low, &extent);
    SIZED(MPI_Type_get_true_extent, type, &low, &extent);
    CALL(MPI_Type_size_x, type, &large);
    CALL(MPI_Type_get_extent_x, type, &large_low, &large);
    CALL(MPI_Type_get_true_extent_x, type, &large_low, &large);
}

static void call_packing(void)
{
    item_count size, position = 0;
    SIZED(MPI_Pack_size, 3, MPI_INT, MPI_COMM_WORLD, &size);
    SIZED(MPI_Pack, sent, 3, MPI_INT, received, size, &position, MPI_COMM_WORLD);
    position = 0;
    SIZED(MPI_Unpack, received, size, &position, sent, 3, MPI_INT, MPI_COMM_WORLD);
}

static void call_arrays(void)
{
    const item_count whole[] = {6, 8}, part[] = {2, 3}, start[] = {rank, 1};
    const int spread[] = {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC}, block[] = {MPI_DISTRIBUTE_DFLT_DARG, 2};
    const int grid[] = {2, 2};
    MPI_Datatype type;
    SIZED(MPI_Type_create_subarray, 2, whole, part, start, MPI_ORDER_FORTRAN, MPI_INT, &type);
    use_and_free(&type);
    SIZED(MPI_Type_create_darray, RANKS, rank, 2, whole, spread, block, grid, MPI_ORDER_C, MPI_INT, &type);
    use_and_free(&type);
}

void call_datatypes(void)
{
    const item_count lengths[] = {2, 1}, places[] = {0, 5 + rank};
    const byte_count offsets[] = {0, 24 + 8 * rank};
    const MPI_Datatype members[] = {MPI_INT, MPI_DOUBLE};
    MPI_Datatype type, copy;
    SIZED(MPI_Type_contiguous, 3 + rank, MPI_INT, &type);
    call_queries(type);
    CALL(MPI_Type_dup, type, &copy);
    use_and_free(&type);
    use_and_free(&copy);
    SIZED(MPI_Type_vector, 3, 2, 5, MPI_INT, &type);
    use_and_free(&type);
    SIZED(MPI_Type_create_hvector, 3, 2, 28, MPI_INT, &type);
    use_and_free(&type);
    SIZED(MPI_Type_indexed, 2, lengths, places, MPI_INT, &type);
    use_and_free(&type);
    SIZED(MPI_Type_create_hindexed, 2, lengths, offsets, MPI_INT, &type);
    use_and_free(&type);
    SIZED(MPI_Type_create_indexed_block, 2, 3, places, MPI_INT, &type);
    use_and_free(&type);
    SIZED(MPI_Type_create_hindexed_block, 2, 3, offsets, MPI_INT, &type);
    use_and_free(&type);
    SIZED(MPI_Type_create_struct, 2, lengths, offsets, members, &type);
    use_and_free(&type);
    SIZED(MPI_Type_create_resized, MPI_INT, 0, 20, &type);
    use_and_free(&type);
    call_arrays();
    call_packing();
}
