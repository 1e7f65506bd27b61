/* Makes empty streams for ranks whose calls could not be collected, so that every rank is in the trace. See merge.h. */
#include "compress/merge.h"
#include "compress/series.h"
#include "compress/stream_field.h"
#include "compress/stream_recorder.h"

/* Turns the contents of one empty stream into those of one for each missing rank. */
static void repeat_for_each_rank(struct arena *arena, struct contents *contents, void *context)
{
    const struct missing_ranks *missing = context;
    struct buffer ranks = {.arena = arena};
    write_signed(&ranks, (int64_t)missing->first);
    write_bytes(&ranks, (const uint8_t[]){1, SERIES_RUN, (uint8_t)zigzag(1), SERIES_ENDLESS}, 4);
    struct entity *streams = &contents->calls.entities[contents->calls.entity_count - 1];
    streams->fields[STREAM_RANK] = field_of_members(arena, buffer_slice(&ranks));
    contents->calls.streams = missing->count;
    if (missing->timed)
        contents->timing.groups->streams = contents->timing.pace.pacings->streams = missing->count;
}

struct blob bundle_of_missing_ranks(struct missing_ranks missing_ranks, struct job_clock clock)
{
    struct stream stream;
    if (!stream_open(&stream))
        return NO_BLOB;
    stream.state->rank = missing_ranks.first;
    stream.state->thread = missing_ranks.thread;
    stream.state->order.stream_id = missing_ranks.stream_id;
    stream.state->lost = missing_ranks.lost;
    stream.state->timed = missing_ranks.timed;
    stream.state->stop = STOP_MISSING;
    struct blob one = bundle_of_stream(&stream.arena, clock);
    stream_close(&stream);
    struct blob all = bundle_edit(one, repeat_for_each_rank, &missing_ranks);
    blob_free(one);
    return all;
}
