#include "replay/mpi/fallbacks.h"

#include "replay/argument_kinds.h"

#include <strings.h>

int fallback_complete_request(MPI_Request *request)
{
    return PMPI_Irecv(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_SELF, request);
}

int fallback_poll(int count, const MPI_Request *requests)
{
    return PMPI_Request_get_status(count > 0 ? requests[0] : MPI_REQUEST_NULL, &(int){0}, MPI_STATUS_IGNORE);
}

int fallback_upper_bound(MPI_Datatype datatype, MPI_Aint *bound)
{
    MPI_Aint lower = 0, extent = 0;
    int result = PMPI_Type_get_extent(datatype, &lower, &extent);
    *bound = lower + extent;
    return result;
}

int fallback_inner_types(struct replay *replay, MPI_Datatype datatype, int64_t room, MPI_Datatype *inner)
{
    int integers, addresses, datatypes, combiner;
    int result = PMPI_Type_get_envelope(datatype, &integers, &addresses, &datatypes, &combiner);
    if (result != MPI_SUCCESS || datatypes > room)
        return result != MPI_SUCCESS ? result : MPI_ERR_ARG;
    return PMPI_Type_get_contents(datatype, integers, addresses, datatypes,
                                  replay_call_memory(replay, integers + 1, sizeof(int)),
                                  replay_call_memory(replay, addresses + 1, sizeof(MPI_Aint)), inner);
}

int fallback_pset_group(const char *name, MPI_Group *group)
{
    if (name != NULL && strcasecmp(name, "mpi://WORLD") == 0)
        return PMPI_Comm_group(MPI_COMM_WORLD, group);
    return name != NULL && strcasecmp(name, "mpi://SELF") == 0 ? PMPI_Comm_group(MPI_COMM_SELF, group) : MPI_ERR_ARG;
}

static int number_of_tag(const char *tag)
{
    enum { TAGS_OF_ANY_MPI = 1 << 14 };
    return (int)(hash_text(tag != NULL ? tag : "") % TAGS_OF_ANY_MPI);
}

/* A new communicator inherits the error handler of replay's own, which aborts. */
static int made_with_errors_returned(int result, const MPI_Comm *comm)
{
    return result != MPI_SUCCESS || *comm == MPI_COMM_NULL ? result
                                                           : PMPI_Comm_set_errhandler(*comm, MPI_ERRORS_RETURN);
}

int fallback_comm_from_group(const struct replay *replay, MPI_Group group, const char *tag, MPI_Comm *comm)
{
    if (group == MPI_GROUP_NULL)
        return MPI_ERR_GROUP;
    return made_with_errors_returned(PMPI_Comm_create_group(replay->comm, group, number_of_tag(tag), comm), comm);
}

int fallback_intercomm(const struct replay *replay, MPI_Group local_group, int local_leader, MPI_Group remote_group,
                       int remote_leader, const char *tag, MPI_Comm *intercomm)
{
    MPI_Comm local = MPI_COMM_NULL;
    MPI_Group world;
    int own = 0, remote = 0, result = fallback_comm_from_group(replay, local_group, tag, &local);
    if (local == MPI_COMM_NULL)
        return result;
    PMPI_Comm_rank(local, &own);
    if (own == local_leader && PMPI_Comm_group(replay->comm, &world) == MPI_SUCCESS) {
        PMPI_Group_translate_ranks(remote_group, 1, &remote_leader, world, &remote);
        PMPI_Group_free(&world);
    }
    /* The other group may still be making its communicator, with messages that have the first tag. */
    result = PMPI_Intercomm_create(local, local_leader, replay->comm, remote, number_of_tag(tag) + 1, intercomm);
    PMPI_Comm_free(&local);
    return made_with_errors_returned(result, intercomm);
}

static bool is_marker(const rondo_call *call, const rondo_arg *types, int64_t block, const char *marker)
{
    const char *name = rondo_constant_name(&call->function->params[types - call->args], types->items[block]);
    return name != NULL && strcmp(name, marker) == 0;
}

MPI_Datatype fallback_replace_markers(const struct replay *replay, MPI_Datatype *types)
{
    const rondo_arg *recorded = arg_of_kind(replay->call, "datatype");
    MPI_Datatype empty = MPI_DATATYPE_NULL;
    for (int64_t i = 0; i < recorded->value; i++) {
        if (!is_marker(replay->call, recorded, i, "MPI_LB") && !is_marker(replay->call, recorded, i, "MPI_UB"))
            continue;
        if (empty == MPI_DATATYPE_NULL)
            PMPI_Type_contiguous(0, MPI_BYTE, &empty);
        types[i] = empty;
    }
    return empty;
}

void fallback_apply_markers(const struct replay *replay, MPI_Datatype empty, MPI_Datatype *made)
{
    const rondo_arg *types = arg_of_kind(replay->call, "datatype"), *places = arg_named(replay->call, "displacements");
    MPI_Aint lower = 0, upper = 0;
    MPI_Datatype plain = *made;
    PMPI_Type_free(&empty);
    if (plain == MPI_DATATYPE_NULL || places == NULL || PMPI_Type_get_extent(plain, &lower, &upper) != MPI_SUCCESS)
        return;
    upper += lower;
    bool has_lower = false, has_upper = false;
    for (int64_t i = 0; i < types->value && i < places->value; i++) {
        if (is_marker(replay->call, types, i, "MPI_LB") && (!has_lower || places->items[i] < lower)) {
            lower = places->items[i];
            has_lower = true;
        } else if (is_marker(replay->call, types, i, "MPI_UB") && (!has_upper || places->items[i] > upper)) {
            upper = places->items[i];
            has_upper = true;
        }
    }
    if (PMPI_Type_create_resized(plain, lower, upper - lower, made) == MPI_SUCCESS)
        PMPI_Type_free(&plain);
}
