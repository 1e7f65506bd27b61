/* Communicators, groups and Cartesian topologies. */
#include "calls.h"

static void use_and_free(MPI_Comm *comm)
{
    if (*comm == MPI_COMM_NULL)
        return;
    CALL(MPI_Barrier, *comm);
    CALL(MPI_Comm_free, comm);
}

static void call_groups(void)
{
    MPI_Group world, made[7];
    MPI_Comm comm;
    int some[] = {3, 0}, range[][3] = {{0, 2, 2}}, answers[2];
    CALL(MPI_Comm_group, MPI_COMM_WORLD, &world);
    CALL(MPI_Group_incl, world, 2, some, &made[0]);
    CALL(MPI_Group_excl, world, 1, some, &made[1]);
    CALL(MPI_Group_range_incl, world, 1, range, &made[2]);
    CALL(MPI_Group_range_excl, world, 1, range, &made[3]);
    CALL(MPI_Group_union, made[0], made[2], &made[4]);
    CALL(MPI_Group_intersection, made[1], made[2], &made[5]);
    CALL(MPI_Group_difference, made[1], made[0], &made[6]);
    CALL(MPI_Group_size, made[4], answers);
    CALL(MPI_Group_rank, made[4], answers);
    CALL(MPI_Group_compare, made[2], made[5], answers);
    CALL(MPI_Group_translate_ranks, world, 2, some, made[4], answers);
    CALL(MPI_Comm_create, MPI_COMM_WORLD, made[4], &comm);
    use_and_free(&comm);
    if (rank % 2 == 1) {
        CALL(MPI_Comm_create_group, MPI_COMM_WORLD, made[3], 5, &comm);
        use_and_free(&comm);
    }
    for (int i = 0; i < 7; i++)
        CALL(MPI_Group_free, &made[i]);
    CALL(MPI_Group_free, &world);
}

static void call_cartesian(void)
{
    MPI_Comm grid, line;
    int dims[] = {0, 0}, periods[] = {1, 0}, coordinates[2], answer, source, destination;
    CALL(MPI_Dims_create, RANKS, 2, dims);
    CALL(MPI_Cart_map, MPI_COMM_WORLD, 2, dims, periods, &answer);
    CALL(MPI_Cart_create, MPI_COMM_WORLD, 2, dims, periods, 0, &grid);
    CALL(MPI_Topo_test, grid, &answer);
    CALL(MPI_Cartdim_get, grid, &answer);
    CALL(MPI_Cart_get, grid, 2, dims, periods, coordinates);
    CALL(MPI_Cart_coords, grid, partner, 2, coordinates);
    CALL(MPI_Cart_rank, grid, coordinates, &answer);
    CHECK(answer == partner);
    CALL(MPI_Cart_shift, grid, 1, 1, &source, &destination);
    CALL(MPI_Cart_sub, grid, periods, &line);
    use_and_free(&line);
    use_and_free(&grid);
}

static void call_intercommunicators(void)
{
    MPI_Comm half, both, merged;
    MPI_Group others;
    int answer;
    CALL(MPI_Comm_split, MPI_COMM_WORLD, rank == 0, -rank, &half);
    CALL(MPI_Intercomm_create, half, 0, MPI_COMM_WORLD, rank == 0 ? 3 : 0, 9, &both);
    CALL(MPI_Comm_test_inter, both, &answer);
    CALL(MPI_Comm_remote_size, both, &answer);
    CALL(MPI_Comm_remote_group, both, &others);
    CALL(MPI_Group_free, &others);
    SIZED(MPI_Bcast, sent, 2, MPI_INT, rank == 0 ? MPI_ROOT : 0, both);
    if (rank == 0)
        SIZED(MPI_Send, sent, 1, MPI_INT, 2, 0, both);
    else if (rank == 1)
        SIZED(MPI_Recv, received, 1, MPI_INT, 0, 0, both, MPI_STATUS_IGNORE);
    CALL(MPI_Intercomm_merge, both, rank == 0, &merged);
    use_and_free(&merged);
    use_and_free(&both);
    use_and_free(&half);
}

static void ignore_error(MPI_Comm *comm, int *error, ...)
{
    (void)comm, (void)error;
}

static void call_properties(MPI_Comm comm)
{
    MPI_Info info;
    MPI_Errhandler handler;
    char name[MPI_MAX_OBJECT_NAME];
    int answer;
    CALL(MPI_Comm_compare, comm, MPI_COMM_WORLD, &answer);
    CALL(MPI_Comm_set_name, comm, "solver");
    CALL(MPI_Comm_get_name, comm, name, &answer);
    CALL(MPI_Comm_get_info, comm, &info);
    CALL(MPI_Comm_set_info, comm, info);
    CALL(MPI_Info_free, &info);
    REMOVED(MPI_Errhandler_set, MPI_Comm_set_errhandler, comm, MPI_ERRORS_RETURN);
    CALL(MPI_Comm_create_errhandler, ignore_error, &handler);
    CALL(MPI_Comm_set_errhandler, comm, handler);
    CALL(MPI_Errhandler_free, &handler);
    CALL(MPI_Comm_get_errhandler, comm, &handler);
    CALL(MPI_Errhandler_free, &handler);
}

void call_communicators(void)
{
    MPI_Comm comm;
    MPI_Request request;
    CALL(MPI_Comm_dup, MPI_COMM_WORLD, &comm);
    call_properties(comm);
    use_and_free(&comm);
    CALL(MPI_Comm_dup_with_info, MPI_COMM_WORLD, MPI_INFO_NULL, &comm);
    use_and_free(&comm);
    CALL(MPI_Comm_idup, MPI_COMM_WORLD, &comm, &request);
    CALL(MPI_Wait, &request, MPI_STATUS_IGNORE);
    use_and_free(&comm);
#ifdef HAS_MPI_4
    CALL(MPI_Comm_idup_with_info, MPI_COMM_WORLD, MPI_INFO_NULL, &comm, &request);
    CALL(MPI_Wait, &request, MPI_STATUS_IGNORE);
    use_and_free(&comm);
#endif
    CALL(MPI_Comm_split_type, MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
    use_and_free(&comm);
    call_groups();
    call_cartesian();
    call_intercommunicators();
}
