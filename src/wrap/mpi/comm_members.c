#include "wrap/mpi/comm_members.h"

#include "format/mpi_array_lengths.h"
#include "wrap/mpi/init_finalize.h"

struct runs {
    struct call *call;
    int64_t first, stride, count; /* of the run that is being built */
    int64_t items;
};

static void close_run(struct runs *runs)
{
    put_item(runs->call, 1, runs->first);
    put_item(runs->call, 1, runs->count > 1 ? runs->stride : 1);
    put_item(runs->call, 1, runs->count);
    runs->items += 3;
    runs->count = 0;
}

static void add_member(struct runs *runs, int64_t rank)
{
    if (runs->count > 1 && rank != runs->first + runs->stride * runs->count)
        close_run(runs);
    if (runs->count == 0)
        runs->first = rank;
    else if (runs->count == 1)
        runs->stride = rank - runs->first;
    runs->count++;
}

/* Returns how many items it put. The group may be larger than `size`: in MPICH 5.0, a grid or graph that leaves out the
 * last ranks of its parent still has the parent's group. */
static int64_t put_runs(struct call *call, MPI_Group group, int size, MPI_Group world)
{
    enum { AT_A_TIME = 128 };
    struct runs runs = {.call = call};
    int own[AT_A_TIME], translated[AT_A_TIME];
    for (int first = 0; first < size; first += AT_A_TIME) {
        int count = (int)smaller(AT_A_TIME, (uint64_t)(size - first));
        for (int i = 0; i < count; i++)
            own[i] = first + i;
        bool is_known = PMPI_Group_translate_ranks(group, count, own, world, translated) == MPI_SUCCESS;
        for (int i = 0; i < count; i++)
            add_member(&runs, is_known && translated[i] >= 0 ? translated[i] : -1);
    }
    if (runs.count > 0)
        close_run(&runs);
    return runs.items;
}

void put_members(struct call *call, MPI_Comm comm)
{
    MPI_Group group, world;
    int64_t count = -1;
    if (comm != MPI_COMM_NULL && lifecycle_world(&world)) {
        if ((is_inter(comm) ? PMPI_Comm_remote_group : PMPI_Comm_group)(comm, &group) == MPI_SUCCESS) {
            count = put_runs(call, group, (int)peers_of(comm), world);
            PMPI_Group_free(&group);
        }
        PMPI_Group_free(&world);
    }
    put_length(call, count);
}
