#include "model/loops/sample_streams.h"

#include "base/sort.h"

static bool admits_rank(const rondo_loop_filter *filter, int64_t rank)
{
    return filter->rank == NULL || filter->rank(rank, filter->context);
}

static void add_stream(struct stream_sample *sample, uint64_t stream)
{
    size_t at = FIRST_INDEX_WHERE(i, 0, sample->count, sample->streams[i] >= stream);
    if (at < sample->count && sample->streams[at] == stream)
        return;
    sample->is_complete &= sample->count < MOST_SAMPLED;
    if (sample->count == MOST_SAMPLED)
        return;
    memmove(sample->streams + at + 1, sample->streams + at, (sample->count++ - at) * sizeof stream);
    sample->streams[at] = stream;
}

static void add_timing_groups(struct view *view, const rondo_loop_filter *filter, struct stream_sample *sample)
{
    const rondo_trace *trace = view->trace;
    if (trace->timing.group_count == 0)
        return;
    struct arena *lasting = &view->cache_owner->lasting;
    struct series_reader groups = series_reader_of(lasting, trace->timing.membership);
    bool *is_seen = ARENA_NEW(lasting, bool, trace->timing.group_count);
    size_t unseen = smaller(trace->timing.group_count, SAMPLED_RANKS);
    for (uint64_t stream = 0, run; stream < trace->calls.streams && unseen > 0; stream += run) {
        run = series_next_equal(&groups, trace->calls.streams - stream);
        if ((uint64_t)groups.value >= trace->timing.group_count || is_seen[groups.value])
            continue;
        is_seen[groups.value] = true;
        unseen--;
        view_select(view, stream);
        if (admits_rank(filter, view->rank))
            add_stream(sample, stream);
    }
}

static void add_rank(struct view *view, int64_t rank, struct vector *listed, struct stream_sample *sample)
{
    view_list_streams(view, rank, -1, listed);
    const struct listed_stream *streams = VECTOR_ITEMS(&view->cache_owner->lasting, listed, struct listed_stream);
    sample->is_complete &= listed->count <= SAMPLED_OF_RANK;
    for (size_t i = 0, count = smaller(listed->count, SAMPLED_OF_RANK); i < count; i++)
        add_stream(sample, streams[i * listed->count / count].stream);
}

/* Returns which of the admitted ranks is pick number `pick`. Equal steps could fall on one edge of a process grid. */
static uint64_t picked_index(uint64_t pick, uint64_t picks, uint64_t ranks)
{
    uint64_t first = pick * ranks / picks, end = (pick + 1) * ranks / picks;
    return pick == 0 ? 0 : first + hash_pair(pick, 0) % (end - first);
}

void sample_streams(struct view *view, const rondo_loop_filter *filter, struct stream_sample *sample)
{
    *sample = (struct stream_sample){0};
    for (int64_t rank = 0; rank < view->trace->info.ranks; rank++)
        sample->rank_count += admits_rank(filter, rank);
    uint64_t ranks = (uint64_t)sample->rank_count, picks = smaller(ranks, SAMPLED_RANKS), index = 0;
    struct vector listed = {0};
    sample->is_complete = picks == ranks;
    add_timing_groups(view, filter, sample);
    for (int64_t rank = 0, pick = 0; (uint64_t)pick < picks; pick++) {
        for (uint64_t wanted = picked_index((uint64_t)pick, picks, ranks); index <= wanted; rank++)
            index += admits_rank(filter, rank);
        add_rank(view, rank - 1, &listed, sample);
    }
}
