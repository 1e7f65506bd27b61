/* Maps the trace's slots to the replay's own communicators, datatypes and other MPI objects.
 *
 * An object is *absent* if the call that made it was not replayed, as with a communicator to spawned processes. A call
 * that needs an absent object is left out, and what it would have made is absent too. A `code` is a recorded argument:
 * a slot if it is 0 or more, and otherwise one of MPI's predefined handles. */
#pragma once

#include "replay/replay_state.h"

enum object_state { OBJECT_UNMADE, OBJECT_PRESENT, OBJECT_ABSENT };

struct object {
    enum object_state state;
    uint32_t holders; /* a reference count, since MPI may return one handle several times */
    int64_t handle;
    int64_t for_files; /* a datatype's copy for MPI-IO, or 0 until it is needed; see large_count_workaround.h */
    int64_t session;   /* 1 + the slot of the session that a communicator or group comes from, or 0 */
    struct pooled_buffer *pooled;
    struct object *under; /* the slot's earlier object, if the job's MPI reused a handle and this MPI did not */
};

struct object *object_at(struct replay *replay, enum object_kind kind, int64_t slot);
/* The slow path of object_of(). It waits if another thread has yet to make the object, and sets replay->lacks_object if
 * the object is absent. */
int64_t object_look_up(struct replay *replay, enum object_kind kind, struct constants constants, int64_t code);
/* Does the same for a datatype in an MPI-IO call. */
int64_t object_for_files(struct replay *replay, struct constants constants, int64_t code);

static inline int64_t object_of(struct replay *replay, enum object_kind kind, struct constants constants, int64_t code)
{
    const struct vector *objects = &replay->process->objects[kind];
    if (code < 0 && (uint64_t)(-1 - code) < constants.count)
        return constants.values[-1 - code];
    if (kind == OBJECT_datatype && UNLIKELY(replay->needs_plain_types))
        return object_for_files(replay, constants, code);
    if ((uint64_t)code < objects->count &&
        VECTOR_ITEMS(replay->arena, objects, struct object)[code].state == OBJECT_PRESENT)
        return VECTOR_ITEMS(replay->arena, objects, struct object)[code].handle;
    return object_look_up(replay, kind, constants, code);
}

/* These five ignore a code that is not a slot. */
void object_bind(struct replay *replay, enum object_kind kind, int64_t code, int64_t handle);
void object_bind_absent(struct replay *replay, enum object_kind kind, int64_t code);
/* Call this before the call that frees the object. That call takes over the object's pooled buffers. */
void object_unbind(struct replay *replay, enum object_kind kind, int64_t code);
/* These move the current call's pooled buffers to the object, and back to the call, which returns them when it ends. */
void object_keep_buffers(struct replay *replay, enum object_kind kind, int64_t code);
void object_release_buffers(struct replay *replay, enum object_kind kind, int64_t code);

/* Error classes and codes that the job added have other numbers in the replay. These two map them. */
void replay_bind_error(struct replay *replay, int64_t code, int error);
int decode_error(struct replay *replay, int64_t code);

/* Updates the tables of objects and requests when the engine leaves the current call out. */
void replay_leave_out(struct replay *replay);
/* Reissues, through PMPI, a call that the job made inside an MPI callback. Replay's own callbacks do nothing. */
void replay_callback_call(struct replay *replay, const struct replayer *replayer);
