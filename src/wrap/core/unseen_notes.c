#include "wrap/core/unseen_notes.h"

#include "compress/name_patterns.h"
#include "wrap/core/private_stack.h"
#include "wrap/process/shared_state.h"

#include <errno.h>

/* A size always takes two bytes, which LEB128 allows. */
enum { SIZE_BYTES = 2, LONGEST_NOTE = 2 * NAME_LONGEST + 2, ROOM_FOR_KINDS = NOTE_KINDS * (SIZE_BYTES + 1) };

static _Atomic uint32_t own_kinds;

static struct slice note_at(const struct notes *notes, size_t at)
{
    return (struct slice){notes->bytes + at + SIZE_BYTES, (notes->bytes[at] & 0x7f) | notes->bytes[at + 1] << 7};
}

/* Returns whether the note is stored, now or from before. Links may take only a part of the room. */
static bool add(struct notes *notes, struct slice note)
{
    size_t room = note.size == 1                        ? NOTES_ROOM
                  : note.data[0] == NOTE_DIRECTORY_LINK ? NOTES_ROOM / 4
                  : note.data[0] == NOTE_LINK           ? NOTES_ROOM / 2
                                                        : NOTES_ROOM - ROOM_FOR_KINDS;
    for (size_t at = 0; at < notes->size; at += SIZE_BYTES + note_at(notes, at).size)
        if (slice_equal(note_at(notes, at), note))
            return true;
    if (notes->size + SIZE_BYTES + note.size > room)
        return false;
    uint8_t *end = notes->bytes + notes->size;
    end[0] = (uint8_t)(note.size | 0x80);
    end[1] = (uint8_t)(note.size >> 7);
    memcpy(end + SIZE_BYTES, note.data, note.size);
    IN_ORDER();
    notes->size += (uint32_t)(SIZE_BYTES + note.size);
    notes->pending |= note_is_of_unseen_io(note.data[0]) ? 1U << note.data[0] : 0;
    return true;
}

struct request {
    enum note_kind kind;
    const char *path, *target;
};

static void add_requested(void *data)
{
    const struct request *request = data;
    struct notes *notes = &shared_state->notes;
    uint8_t note[LONGEST_NOTE] = {(uint8_t)request->kind};
    uint8_t *end = mempcpy(note + 1, request->path, strnlen(request->path, NAME_LONGEST));
    if (request->target != NULL)
        end = mempcpy(end + 1, request->target, strnlen(request->target, NAME_LONGEST));
    shared_state_lock(&notes->lock);
    if (!add(notes, (struct slice){note, (size_t)(end - note)}) && note_is_of_unseen_io(request->kind))
        add(notes, (struct slice){note, 1});
    shared_state_unlock(&notes->lock);
}

void unseen_note(enum note_kind kind, const char *path)
{
    int error = errno;
    own_kinds |= 1U << kind;
    private_stack_run(add_requested, &(struct request){kind, path, NULL});
    errno = error;
}

void unseen_note_link(enum note_kind kind, const char *path, const char *target)
{
    private_stack_run(add_requested, &(struct request){kind, path, target});
}

void unseen_note_leaving(const char *trace)
{
    private_stack_run(add_requested, &(struct request){NOTE_CHILD, trace, NULL});
}

void unseen_visit_children(void (*visit)(const char *path, void *context), void *context)
{
    const struct notes *notes = &shared_state->notes;
    char path[LONGEST_NOTE];
    for (size_t at = 0; at < notes->size; at += SIZE_BYTES + note_at(notes, at).size) {
        struct slice note = note_at(notes, at);
        *(char *)mempcpy(path, note.data + 1, note.size - 1) = '\0';
        if (note.data[0] == NOTE_CHILD)
            visit(path, context);
    }
}

bool unseen_is_pending(void)
{
    return shared_state->notes.pending != 0;
}

struct blob unseen_attach(struct blob streams)
{
    struct notes *notes = &shared_state->notes;
    shared_state_lock(&notes->lock);
    struct blob noted =
        bundle_with_notes(streams, (struct slice){notes->bytes + notes->attached, notes->size - notes->attached});
    /* A trace without its notes would pass for complete. */
    if (noted.data == streams.data && notes->pending != 0) {
        blob_free(streams);
        noted = NO_BLOB;
    }
    notes->attached = notes->size;
    notes->pending = 0;
    shared_state_unlock(&notes->lock);
    return noted;
}

void unseen_carry_over(const struct notes *old, const char *trace)
{
    for (size_t at = 0; at < old->size; at += SIZE_BYTES + note_at(old, at).size) {
        struct slice note = note_at(old, at), path = {note.data + 1, note.size - 1};
        if (!note_is_of_unseen_io(note.data[0]) ||
            ((own_kinds >> note.data[0] & 1) && !slice_equal(path, slice_of_string(trace))))
            add(&shared_state->notes, note);
    }
}
