#include "replay/mpi/handles.h"

#include "replay/buffer_pool.h"
#include "replay/mpi/large_count_workaround.h"
#include "replay/mpi/requests.h"
#include "replay/mpi/send_buffers.h"

struct object *object_at(struct replay *replay, enum object_kind kind, int64_t slot)
{
    struct vector *objects = &replay->process->objects[kind];
    if (LIKELY((uint64_t)slot < objects->count))
        return &VECTOR_ITEMS(replay->arena, objects, struct object)[slot];
    return replay_slot(replay, objects, slot, sizeof(struct object));
}

int64_t object_look_up(struct replay *replay, enum object_kind kind, struct constants constants, int64_t code)
{
    if (code < 0) {
        /* An unknown datatype may be one that the call ignores. If not, the call fails and is counted. */
        replay->lacks_object |= kind != OBJECT_datatype;
        return constants.values[0];
    }
    /* Do not wait in a callback: its calls are replayed after the outer call, which may have freed the object. */
    while (object_at(replay, kind, code)->state == OBJECT_UNMADE && replay->concurrent && !replay->in_callback)
        replay_wait_for_change(replay);
    const struct object *object = object_at(replay, kind, code);
    replay->lacks_object |= object->state != OBJECT_PRESENT;
    return object->state == OBJECT_PRESENT ? object->handle : constants.values[0];
}

int64_t object_for_files(struct replay *replay, struct constants constants, int64_t code)
{
    int64_t handle = object_look_up(replay, OBJECT_datatype, constants, code);
    struct object *object = code < 0 ? NULL : object_at(replay, OBJECT_datatype, code);
    if (object == NULL || object->state != OBJECT_PRESENT)
        return handle;
    if (object->for_files == 0) {
        pacer_expect_work(&replay->pacer);
        object->for_files = (int64_t)(intptr_t)plain_type_of(replay, (MPI_Datatype)(intptr_t)handle);
    }
    return object->for_files;
}

/* A new communicator or group belongs to the session of the first such object that the call was given. */
static int64_t session_of_call(struct replay *replay)
{
    const rondo_function *function = replay->call->function;
    for (size_t i = 0; i < function->param_count; i++) {
        const char *kind = function->params[i].kind;
        int64_t code = replay->call->args[i].value;
        if (strcmp(kind, "session") == 0)
            return code < 0 ? 0 : 1 + code;
        if (strcmp(kind, "comm") == 0 || strcmp(kind, "group") == 0)
            return code < 0 ? 0 : object_at(replay, kind[0] == 'c' ? OBJECT_comm : OBJECT_group, code)->session;
    }
    return 0;
}

static void push(struct replay *replay, enum object_kind kind, int64_t slot, enum object_state state, int64_t handle)
{
    int64_t session = kind == OBJECT_comm || kind == OBJECT_group ? session_of_call(replay) : 0;
    struct object *object = object_at(replay, kind, slot);
    if (object->state != state || object->handle != handle) {
        struct object *under =
            object->state == OBJECT_UNMADE ? NULL : arena_copy(replay->arena, object, sizeof *object);
        *object = (struct object){.state = state, .handle = handle, .session = session, .under = under};
    }
    object->holders++;
    replay->process->bindings += kind == OBJECT_datatype;
    replay_announce_change(replay);
}

void object_bind(struct replay *replay, enum object_kind kind, int64_t code, int64_t handle)
{
    if (code >= 0)
        push(replay, kind, code, OBJECT_PRESENT, handle);
}

void object_bind_absent(struct replay *replay, enum object_kind kind, int64_t code)
{
    if (code >= 0)
        push(replay, kind, code, OBJECT_ABSENT, 0);
}

void object_unbind(struct replay *replay, enum object_kind kind, int64_t code)
{
    struct object *object = code < 0 ? NULL : object_at(replay, kind, code);
    if (object == NULL || object->state == OBJECT_UNMADE || --object->holders > 0)
        return;
    if (object->for_files != 0 && object->for_files != object->handle)
        PMPI_Type_free(&(MPI_Datatype){(MPI_Datatype)(intptr_t)object->for_files});
    if (kind == OBJECT_comm || kind == OBJECT_session)
        send_buffer_forget(replay, kind, code);
    pool_move(&object->pooled, &replay->pooled);
    *object = object->under != NULL ? *object->under : (struct object){.state = OBJECT_UNMADE};
}

void object_keep_buffers(struct replay *replay, enum object_kind kind, int64_t code)
{
    if (code >= 0)
        pool_move(&replay->pooled, &object_at(replay, kind, code)->pooled);
}

void object_release_buffers(struct replay *replay, enum object_kind kind, int64_t code)
{
    if (code >= 0)
        pool_move(&object_at(replay, kind, code)->pooled, &replay->pooled);
}

void replay_bind_error(struct replay *replay, int64_t code, int error)
{
    if (error != MPI_SUCCESS)
        table_put(replay->arena, &replay->process->errors, (uint64_t)code, (unsigned)error);
}

int decode_error(struct replay *replay, int64_t code)
{
    struct constants classes = CONSTANTS(MPI_ERROR_CONSTANTS);
    if (code == 0 || (code < 0 && (uint64_t)(-1 - code) < classes.count))
        return (int)named_decode(classes, code);
    /* Any other code described one failure in the job's MPI, and means nothing to this MPI. */
    uint64_t added = table_get(replay->arena, &replay->process->errors, (uint64_t)code);
    return added != 0 ? (int)added : MPI_ERR_OTHER;
}

void replay_leave_out(struct replay *replay)
{
    const rondo_call *call = replay->call;
    const rondo_arg *made = last_arg_of_kind(call, "comm");
    if (made != NULL && !call->failed && role_is(call, "connect"))
        object_bind_absent(replay, OBJECT_comm, made->value);
    replay_abandon_requests(replay);
}

void replay_callback_call(struct replay *replay, const struct replayer *replayer)
{
    if (replayer == NULL || replayer->reissue == NULL || replay->call->failed || role_is(replay->call, "local")) {
        replay_leave_out(replay);
        return;
    }
    replay->unseen = replay->in_callback = true;
    replayer->reissue(replay, replay->call->args);
    replay->unseen = replay->in_callback = replay->left_out = replay->differs = false;
}
