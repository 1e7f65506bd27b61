/* Gives ranks whose calls are not to be had a place in the trace. */
#include "compress/merge.h"
#include "compress/series.h"
#include "compress/stream_field.h"
#include "compress/stream_recorder.h"

static struct blob try_to_widen(struct arena *arena, struct blob one, struct absence absence)
{
    jmp_buf jump;
    if (!ARENA_TRY(arena, jump))
        return NO_BUNDLE;
    struct contents contents = contents_of_bundle(arena, one);
    struct buffer ranks = {.arena = arena};
    write_signed(&ranks, (int64_t)absence.first);
    write_bytes(&ranks, (const uint8_t[]){1, SERIES_RUN, (uint8_t)zigzag(1), SERIES_ENDLESS}, 4);
    struct field *field = &contents.part.entities[contents.part.entity_count - 1].fields[STREAM_RANK];
    *field = field_of_members(arena, buffer_slice(&ranks));
    contents.part.streams = absence.count;
    if (absence.timed)
        contents.timing.groups->streams = contents.timing.pace.pacings->streams = absence.count;
    return bundle_of_contents(arena, &contents);
}

struct blob bundle_of_absence(struct absence absence, struct job_clock clock)
{
    struct stream stream;
    struct arena arena = {0};
    if (!stream_open(&stream))
        return NO_BUNDLE;
    stream.state->rank = absence.first;
    stream.state->thread = absence.thread;
    stream.state->order.stream_id = absence.stream_id;
    stream.state->lost = absence.lost;
    stream.state->timed = absence.timed;
    stream.state->stop = STOP_MISSING;
    struct blob one = bundle_of_stream(&stream.arena, clock);
    stream_close(&stream);
    struct blob all = one.data != NULL && arena_borrow(&arena) ? try_to_widen(&arena, one, absence) : NO_BUNDLE;
    arena_give_back(&arena);
    blob_free(one);
    return all;
}
