/* The MPI objects that stand for the job's, by kind and slot.
 *
 * An object is *absent* if the call that made it was not replayed, as with a communicator to spawned processes. A call
 * that needs one is left out, and what it would have made is absent too. */
#pragma once

#include "replay/replay_state.h"

enum object_state { OBJECT_UNMADE, OBJECT_PRESENT, OBJECT_ABSENT };

struct object {
    enum object_state state;
    uint32_t holders; /* MPI may hand out one handle several times */
    int64_t handle;
    int64_t for_files; /* a datatype's stand-in there, once it has been needed: see plain_datatypes.h */
    struct pooled_buffer *loans;
    struct object *under; /* an earlier one, where the job's MPI gave the same handle again and this one did not */
};

struct object *object_at(struct replay *replay, enum object_kind kind, int64_t slot);
/* For any code. Waits if another thread has yet to make the object, and sets replay->lacks_object if it is absent. */
int64_t object_look_up(struct replay *replay, enum object_kind kind, struct constants constants, int64_t code);
/* The same for a datatype in a call on a file. */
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

/* These ignore a code that is no slot. */
void object_bind(struct replay *replay, enum object_kind kind, int64_t code, int64_t handle);
void object_bind_absent(struct replay *replay, enum object_kind kind, int64_t code);
/* Before the call that frees it, which takes over its loans. */
void object_unbind(struct replay *replay, enum object_kind kind, int64_t code);
/* Moves the current call's loans to the object, or the object's to the call, which returns them when it ends. */
void object_keep_loans(struct replay *replay, enum object_kind kind, int64_t code);
void object_give_up_loans(struct replay *replay, enum object_kind kind, int64_t code);

/* Error classes and codes that the job added have other numbers here. */
void replay_bind_error(struct replay *replay, int64_t code, int error);
int decode_error(struct replay *replay, int64_t code);

/* For the engine: keeps the tables right when it leaves the current call out. */
void replay_leave_out(struct replay *replay);
/* For the engine: the current call was made by a callback of the job's, whose stand-in did nothing. */
void replay_callback_call(struct replay *replay, const struct replayer *replayer);
