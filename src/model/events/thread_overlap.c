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

/* Some calls, and the slices that they are added to or take their share of. */
struct calls_in_slices {
    struct slices *slices;
    size_t count;
    double seconds, share; /* of all the calls */
};

/* Returns how much of a span's time its calls take. */
static double density_of(const struct calls_in_slices *in, struct time_span span)
{
    return span.to > span.from ? in->seconds * span.share / (span.to - span.from) : 0;
}

static void add_span(struct time_span span, void *data)
{
    const struct calls_in_slices *in = data;
    struct slices *slices = in->slices;
    double start = within_run(span.from), end = within_run(span.to), density = density_of(in, span);
    while (end / slices->width >= (double)in->count)
        widen(slices, in->count);
    for (size_t slice = (size_t)(start / slices->width); slice <= (size_t)(end / slices->width); slice++)
        slices->items[slice] += density * part_in(slices, slice, start, end);
}

struct overlap_scan {
    struct analysis *analysis;
    struct overlap *overlap;
    struct running_calls stack;
};

static void add_to_set(const struct overlap_scan *scan, size_t set, const struct like_calls *calls)
{
    struct slices *slices = &scan->overlap->sets[set];
    size_t count = scan->overlap->count;
    if (slices->items == NULL)
        *slices = (struct slices){fmax(within_run(scan->analysis->info->seconds), 1e-6) / (double)count,
                                  ARENA_NEW(&scan->analysis->arena, double, count)};
    like_calls_visit_spans(calls, slices->width, add_span,
                           &(struct calls_in_slices){slices, count, calls->seconds * (double)calls->count, 0});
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

static bool follow(struct visit *visit, struct like_calls *calls, void *data)
{
    (void)visit;
    struct overlap_scan *scan = data;
    calls->notes[0] = running_calls_follow(&scan->stack, scan->analysis, calls->call);
    return nesting_in(calls->notes[0]).is_admitted;
}

static void add(const struct like_calls *calls, void *data)
{
    enum { IO_LAYERS = ((1 << LAYER_REGION) - 1) & ~(1 << LAYER_MPI) };
    struct call_nesting nesting = nesting_in(calls->notes[0]);
    if (nesting.layer < LAYERS && (nesting.admitted_above >> nesting.layer & 1) == 0)
        add_to_set(data, nesting.layer, calls);
    if ((IO_LAYERS >> nesting.layer & 1) && (nesting.admitted_above & IO_LAYERS) == 0)
        add_to_set(data, OVERLAP_ALL_IO, calls);
}

struct overlap *overlap_scan(struct analysis *analysis, int64_t rank)
{
    if (!analysis->info->timed || !rondo_cursor_seek(analysis->cursor, rank) ||
        rondo_cursor_thread_count(analysis->cursor) < 2)
        return NULL;
    struct overlap *overlap = ARENA_NEW(&analysis->arena, struct overlap, 1);
    overlap->count = analysis->info->has_exact_times ? EXACT_SLICES : ESTIMATED_SLICES;
    struct overlap_scan scan = {analysis, overlap, {0}};
    uint32_t *params = ARENA_NEW(&analysis->arena, uint32_t, rondo_function_count(analysis->trace) + 1);
    analysis_visit_rank(
        analysis, (struct pass){{params, .has_starts = true, FILES_OF_ANY}, NULL, follow, add, NULL, &scan}, rank);
    for (struct slices *slices = overlap->sets; slices < overlap->sets + OVERLAP_SETS; slices++)
        if (slices->items != NULL)
            make_factors(slices, overlap->count, longest_possible(analysis->info));
    return overlap;
}

static void share_span(struct time_span span, void *data)
{
    struct calls_in_slices *in = data;
    const struct slices *slices = in->slices;
    double start = within_run(span.from), end = within_run(span.to), last = (double)in->count - 1;
    for (size_t slice = (size_t)fmin(last, start / slices->width); (double)slice <= fmin(last, end / slices->width);
         slice++)
        in->share += density_of(in, span) * part_in(slices, slice, start, end) * slices->items[slice];
}

double overlap_share(const struct overlap *overlap, size_t set, const struct like_calls *calls)
{
    struct slices slices = overlap->sets[set];
    struct calls_in_slices in = {&slices, overlap->count, calls->seconds * (double)calls->count, 0};
    if (slices.items == NULL)
        return in.seconds;
    like_calls_visit_spans(calls, slices.width, share_span, &in);
    return in.share;
}
