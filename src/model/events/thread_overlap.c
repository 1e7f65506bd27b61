#include "model/events/thread_overlap.h"

/* Estimated start times are too rough to tell whether two short calls overlap, so they get wider slices. */
enum { ESTIMATED_SLICES = 1024, EXACT_SLICES = 16384 };

/* Longer than any run. Times are clamped to it, so that a damaged time cannot make the arithmetic overflow. */
static const double LATEST = 1e12;

struct slices {
    double width;
    double *items; /* first the seconds of calls in each slice, then their scale factor; NULL without calls */
};

struct overlap {
    size_t count;
    struct slices sets[OVERLAP_SETS];
};

static double within_run(double seconds)
{
    return seconds > 0 ? fmin(seconds, LATEST) : 0;
}

static double part_in(const struct slices *slices, size_t slice, double start, double end)
{
    return fmax(0, fmin(end, slices->width * (double)(slice + 1)) - fmax(start, slices->width * (double)slice));
}

static void widen(struct slices *slices, size_t count)
{
    for (size_t i = 0; i < count; i++)
        slices->items[i] = 2 * i < count ? slices->items[2 * i] + slices->items[2 * i + 1] : 0;
    slices->width *= 2;
}

static void add_call(struct analysis *analysis, struct overlap *overlap, size_t set, const rondo_event *event)
{
    struct slices *slices = &overlap->sets[set];
    double start = within_run(event->start), end = within_run(start + event->seconds);
    if (slices->items == NULL)
        *slices = (struct slices){fmax(within_run(analysis->info->seconds), 1e-6) / (double)overlap->count,
                                  ARENA_NEW(&analysis->arena, double, overlap->count)};
    while (end / slices->width >= (double)overlap->count)
        widen(slices, overlap->count);
    for (size_t slice = (size_t)(start / slices->width); slice <= (size_t)(end / slices->width); slice++)
        slices->items[slice] += part_in(slices, slice, start, end);
}

/* Turns each slice's seconds into a scale factor. Estimates can run past the end of the run, so `most` caps the sum. */
static void make_factors(struct slices *slices, size_t count, double most)
{
    double covered = 0;
    for (size_t i = 0; i < count; i++)
        covered += fmin(slices->items[i], slices->width);
    for (size_t i = 0; i < count; i++)
        slices->items[i] =
            slices->width / fmax(slices->items[i], slices->width) * (covered > most ? most / covered : 1);
}

static void add_event(struct analysis *analysis, struct overlap *overlap, const rondo_event *event)
{
    enum layer layer = facts_of(analysis, event->call)->layer;
    bool is_first_of_layer = layer < LAYERS, is_first_io = event->classes & RONDO_IO;
    for (const rondo_event *above = event->parent; above != NULL; above = above->parent) {
        if (!analysis_admits(analysis, above->call))
            continue;
        is_first_of_layer &= facts_of(analysis, above->call)->layer != layer;
        is_first_io &= !(above->classes & RONDO_IO);
    }
    if (is_first_of_layer)
        add_call(analysis, overlap, layer, event);
    if (is_first_io)
        add_call(analysis, overlap, OVERLAP_ALL_IO, event);
}

struct overlap *overlap_scan(struct analysis *analysis, int64_t rank)
{
    if (!analysis->info->timed || !rondo_cursor_seek(analysis->cursor, rank) ||
        rondo_cursor_thread_count(analysis->cursor) < 2)
        return NULL;
    struct overlap *overlap = ARENA_NEW(&analysis->arena, struct overlap, 1);
    overlap->count = analysis->info->has_exact_times ? EXACT_SLICES : ESTIMATED_SLICES;
    uint64_t calls = analysis->calls;
    struct events *events = events_open(analysis, rank, NEEDS_STARTS);
    for (const rondo_event *event; (event = events_next(events)) != NULL;)
        add_event(analysis, overlap, event);
    analysis->calls = calls;
    for (struct slices *slices = overlap->sets; slices < overlap->sets + OVERLAP_SETS; slices++)
        if (slices->items != NULL)
            make_factors(slices, overlap->count, longest_possible(analysis->info));
    return overlap;
}

double overlap_share(const struct overlap *overlap, size_t set, double start, double seconds)
{
    const struct slices *slices = &overlap->sets[set];
    if (slices->items == NULL)
        return seconds;
    start = within_run(start);
    double end = within_run(start + seconds), share = 0, last = (double)overlap->count - 1;
    for (size_t slice = (size_t)fmin(last, start / slices->width); (double)slice <= fmin(last, end / slices->width);
         slice++)
        share += part_in(slices, slice, start, end) * slices->items[slice];
    return share;
}
