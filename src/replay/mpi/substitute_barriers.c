#include "replay/mpi/substitute_barriers.h"

#include "replay/call_actions.h"
#include "replay/mpi/mpi_argument_kinds.h"

struct file_comm {
    bool open;
    MPI_Comm comm;
};

/* Makes dummy objects for the handles that the call returned, since the job goes on to use and free them. */
static void bind_stand_ins(struct replay *replay, MPI_Comm comm)
{
    const rondo_call *call = replay->call;
    MPI_Info info;
    MPI_Group group;
    MPI_Errhandler errhandler;
    MPI_Datatype datatype;
    for (size_t i = 0; i < call->function->param_count; i++) {
        const char *kind = call->function->params[i].kind;
        int64_t slot = call->args[i].value;
        if (strcmp(kind, "info") == 0 && PMPI_Info_create(&info) == MPI_SUCCESS)
            bind_info(replay, slot, info);
        if (strcmp(kind, "group") == 0 && PMPI_Comm_group(comm, &group) == MPI_SUCCESS)
            bind_group(replay, slot, group);
        if (strcmp(kind, "errhandler") == 0 && slot >= 0 &&
            PMPI_Comm_create_errhandler(STAND_IN(MPI_Comm_errhandler_function), &errhandler) == MPI_SUCCESS)
            bind_errhandler(replay, slot, errhandler);
        if (strcmp(kind, "datatype") == 0 && slot >= 0 && PMPI_Type_dup(MPI_BYTE, &datatype) == MPI_SUCCESS)
            bind_datatype(replay, slot, datatype);
    }
}

static void barrier(struct replay *replay, MPI_Comm comm)
{
    replay_unlock(replay);
    PMPI_Barrier(comm);
    replay_lock(replay);
}

void lowering_begin(struct replay *replay, struct lowering *lowering)
{
    enum { OPEN_BARRIERS = 3 };
    const rondo_call *call = replay->call;
    const rondo_arg *file = arg_of_kind(call, role_is(call, "open") ? "fh" : "file");
    struct file_comm *entry = file == NULL || file->value < 0
                                  ? &(struct file_comm){false, MPI_COMM_NULL}
                                  : replay_slot(replay, &replay->process->file_comms, file->value, sizeof *entry);
    lowering->comm = entry->open ? entry->comm : MPI_COMM_NULL;
    lowering->ending = MPI_COMM_NULL;
    lowering->barriers_done = 0;
    /* Setting hints or atomicity is collective too, but orders no I/O. */
    lowering->barriers = call_is(replay, call, CALL_COLLECTIVE) && !role_is(call, "info") && !role_is(call, "local");
    if (role_is(call, "open")) {
        lowering->comm = decode_comm(replay, call->args[0].value);
        lowering->barriers = OPEN_BARRIERS;
        replay->lacks_object = false;
        entry->open = !call->failed && PMPI_Comm_dup(lowering->comm, &entry->comm) == MPI_SUCCESS;
    } else if (role_is(call, "close") && entry->open && !call->failed) {
        lowering->ending = entry->comm;
        entry->open = false;
    }
    if (lowering->comm == MPI_COMM_NULL)
        lowering->barriers = 0;
    if (lowering->barriers > 0)
        barrier(replay, lowering->comm);
    if (call->failed)
        return;
    if (call_is(replay, call, CALL_MAKES_HANDLES))
        bind_stand_ins(replay, lowering->comm);
    /* The request is empty. Its transfer is replayed beneath whichever call made the POSIX calls. */
    if (arg_of_kind(call, "request") != NULL) {
        replay_begin_request(replay, arg_of_kind(call, "request")->value);
        replay_bind_request(replay, arg_of_kind(call, "request")->value, MPI_REQUEST_NULL, false);
        replay->uses_pool = false;
    }
}

static void catch_up(struct replay *replay, struct lowering *lowering, int barriers)
{
    for (; lowering->barriers_done < barriers && lowering->barriers_done < lowering->barriers;
         lowering->barriers_done++)
        barrier(replay, lowering->comm);
}

/* In MPI_File_open, all ranks look for the file, then one creates it, and then all open it. */
void lowering_continue(struct replay *replay, struct lowering *lowering)
{
    if (lowering->barriers > 1 && role_is(replay->call, "open"))
        catch_up(replay, lowering, has_constant(replay->call, "oflags", "O_CREAT") ? 1 : 2);
}

void lowering_end(struct replay *replay, struct lowering *lowering)
{
    if (lowering->barriers == 0)
        return;
    catch_up(replay, lowering, lowering->barriers);
    if (lowering->ending != MPI_COMM_NULL)
        PMPI_Comm_free(&lowering->ending);
    lowering->barriers = 0;
}

/* Replaces a non-blocking or persistent collective. */
static void synchronise_later(struct replay *replay, MPI_Comm comm, int64_t slot)
{
    bool persistent = call_is(replay, replay->call, CALL_PERSISTENT);
    MPI_Request request = MPI_REQUEST_NULL;
    replay_begin_request(replay, slot);
    if (replay->lacks_object) {
        replay_skip(replay);
        return;
    }
    replay_unlock(replay);
    if (!persistent)
        PMPI_Ibarrier(comm, &request);
#ifdef HAVE_MPI_Barrier_init
    else
        PMPI_Barrier_init(comm, MPI_INFO_NULL, &request);
#endif
    replay_lock(replay);
    replay_bind_request(replay, slot, request, persistent);
    replay->uses_pool = false;
}

/* A rooted call stays rooted, since a barrier would hold up ranks that the job let go on. */
void synchronise_like(struct replay *replay)
{
    const rondo_call *call = replay->call;
    const rondo_arg *root = arg_of_kind(call, "rank");
    MPI_Comm comm = decode_comm(replay, arg_of_kind(call, "comm")->value);
    unsigned char token = 0, result;
    if (arg_of_kind(call, "request") != NULL) {
        synchronise_later(replay, comm, arg_of_kind(call, "request")->value);
        return;
    }
    if (replay->lacks_object) {
        replay_skip(replay);
        return;
    }
    replay_unlock(replay);
    if (root != NULL && call_is(replay, call, CALL_FROM_ROOT))
        PMPI_Bcast(&token, 1, MPI_BYTE, (int)decode_rank(replay, root->value), comm);
    else if (root != NULL)
        PMPI_Reduce(&token, &result, 1, MPI_BYTE, MPI_BOR, (int)decode_rank(replay, root->value), comm);
    else
        PMPI_Barrier(comm);
    replay_lock(replay);
}

static bool is_payload_size(const rondo_call *call, const rondo_param *param)
{
    bool has_payload =
        role_is(call, "send") || role_is(call, "receive") || role_is(call, "exchange") || role_is(call, "rma");
    return has_payload && strstr(param->name, "count") != NULL;
}

const rondo_arg *emptied_arguments(struct replay *replay)
{
    const rondo_call *call = replay->call;
    rondo_arg *args = arena_copy(&replay->call_arena, call->args, call->function->param_count * sizeof *args);
    for (size_t i = 0; i < call->function->param_count; i++)
        if (is_payload_size(call, &call->function->params[i]))
            args[i].value = 0;
    return args;
}
