#include "wrap/core/frame_sizes.h"

#include "wrap/arch/stack_frames.h"

static const void *address_below(uintptr_t bottom)
{
    return unsigned_return_address(((const void *const *)bottom)[-1]);
}

static struct known_frame *add_frame(struct arena *arena, struct frame_sizes *sizes, const void *address)
{
    if (!arena_ensure(arena, table_bytes_to_grow(&sizes->frames) + sizeof(struct known_frame)))
        return NULL;
    struct known_frame *known = ARENA_NEW(arena, struct known_frame, 1);
    loaded_module module = module_at(address);
    known->owner = owner_of(&module);
    table_put(arena, &sizes->frames, (uintptr_t)address, (uintptr_t)known);
    return known;
}

/* A frame pointer points just below a copy of the return address. Otherwise the register holds something else. */
bool frame_uses_pointer(const struct unwound_frame *frame)
{
    uintptr_t above = frame->frame_pointer + 2 * sizeof(void *);
    return frame->frame_pointer >= frame->bottom && above > frame->bottom && above <= frame[1].bottom &&
           above % sizeof(void *) == 0 && address_below(above) == frame[1].address;
}

static bool has_fixed_size(const struct unwound_frame *frame)
{
    uintptr_t top = frame[1].bottom;
    return top > frame->bottom && top - frame->bottom <= MOST_STACK_BYTES && address_below(top) == frame[1].address &&
           FRAME_POINTER_REGISTER >= 0 && !frame_uses_pointer(frame);
}

void frames_learn(struct arena *arena, struct frame_sizes *sizes, uintptr_t frame, const struct unwound_frame *frames,
                  size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct known_frame *known = frame_at(arena, sizes, frames[i].address);
        if (known == NULL && (known = add_frame(arena, sizes, frames[i].address)) == NULL)
            return;
        if (i == 0 && frames->bottom - frame <= MOST_STACK_BYTES)
            known->entry = (uint32_t)(frames->bottom - frame);
        if (i + 1 < count && CHAINS_FRAME_RECORDS)
            known->has_record = frame_uses_pointer(&frames[i]);
        else if (i + 1 < count)
            known->size = has_fixed_size(&frames[i]) ? (uint32_t)(frames[i + 1].bottom - frames[i].bottom) : 0;
        sizes->top = larger(sizes->top, frames[i].bottom);
    }
}

/* Returns the frame that made the record's function run. Its address is NULL if no record can be there. */
static struct unwound_frame frame_above(const struct frame_sizes *sizes, uintptr_t record, uintptr_t lowest)
{
    uintptr_t bottom = record + 2 * sizeof(void *);
    if (record < lowest || record > sizes->top || bottom > sizes->top || record % sizeof(void *) != 0)
        return (struct unwound_frame){0};
    return (struct unwound_frame){address_below(bottom), bottom, *(const uintptr_t *)record};
}

/* An entry point's own frame may lie between the stub's and the caller's. */
static size_t follow_records(const struct arena *arena, const struct frame_sizes *sizes, const void *caller,
                             uintptr_t frame, struct unwound_frame *frames, size_t most)
{
    enum { ENTRY_POINT_BYTES = 1024 };
    frames[0] = frame_above(sizes, frame, frame);
    if (frames[0].address != caller && frames[0].frame_pointer - frame < ENTRY_POINT_BYTES)
        frames[0] = frame_above(sizes, frames[0].frame_pointer, frames[0].bottom);
    const struct known_frame *known = frames[0].address == caller ? frame_at(arena, sizes, caller) : NULL;
    size_t count = 1;
    for (; known != NULL && count < most && known->owner != OWNER_SYSTEM; count++) {
        if (!known->has_record)
            return 0;
        frames[count] = frame_above(sizes, frames[count - 1].frame_pointer, frames[count - 1].bottom);
        known = frames[count].address == NULL ? NULL : frame_at(arena, sizes, frames[count].address);
    }
    return known == NULL ? 0 : count;
}

/* Each word that it reads must be a known return address, which also guards against a library that was replaced. */
size_t frames_recall(const struct arena *arena, const struct frame_sizes *sizes, const void *caller, uintptr_t frame,
                     struct unwound_frame *frames, size_t most)
{
    if (CHAINS_FRAME_RECORDS)
        return follow_records(arena, sizes, caller, frame, frames, most);
    const struct known_frame *known = frame_at(arena, sizes, caller);
    if (known == NULL || known->entry == 0 || frame + known->entry > sizes->top ||
        address_below(frame + known->entry) != caller)
        return 0;
    frames[0] = (struct unwound_frame){caller, frame + known->entry, 0};
    size_t count = 1;
    for (; count < most && known->owner != OWNER_SYSTEM; count++) {
        uintptr_t bottom = frames[count - 1].bottom + known->size;
        if (known->size == 0 || bottom > sizes->top)
            return 0;
        frames[count] = (struct unwound_frame){address_below(bottom), bottom, 0};
        if ((known = frame_at(arena, sizes, frames[count].address)) == NULL)
            return 0;
    }
    return count;
}
