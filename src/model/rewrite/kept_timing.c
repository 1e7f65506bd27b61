/* Makes the new trace's timing. Durations keep their groups, histograms and mean times. The gaps and the pace also stay
 * if no stream that keeps any calls loses one of depth 0. Otherwise they come from kept_pace.c. */
#include "base/sort.h"
#include "model/rewrite/rewrite_state.h"

/* As in timing_merge.c. */
enum { PACE_BYTES = 1024, MANY_TIMERS = 256 };

static struct slice membership_by_class(struct rewrite *rewrite, const size_t *by_class)
{
    struct column members = {0};
    for (size_t s = 0; s < rewrite->streams; s++)
        column_put(&rewrite->spare, &members, (int64_t)by_class[rewrite->class_of[rewrite->order[s]]]);
    return lasting_series(rewrite, &members);
}

/* Returns the number of calls that the streams of each group keep of each token, by hash_pair(group, original). */
static struct table calls_by_group(struct rewrite *rewrite)
{
    struct table calls = {0};
    for (size_t e = 0; e < rewrite->trace->calls.entity_count; e++) {
        const struct draft *draft = kept_token(rewrite, e);
        for (size_t i = 0; draft != NULL && i < draft->shares.count; i++) {
            const struct share *share = &VECTOR_ITEMS(&rewrite->lasting, &draft->shares, struct share)[i];
            const struct stream_class *class = &rewrite->classes[share->class];
            uint64_t key = hash_pair(class->group, e);
            table_put(&rewrite->spare, &calls, key,
                      larger(1, table_get(&rewrite->spare, &calls, key) + share->calls * class->size));
        }
    }
    return calls;
}

/* Returns what a token's counts must be multiplied by, so that they count only the streams that keep it. */
static double scale_of(const struct group *group, size_t token, uint64_t calls)
{
    size_t count;
    const struct timer *timers = timing_find(group, token, &count);
    double all = 0;
    for (size_t i = 0; i < count; i++)
        all += timers[i].kind == TIMER_DURATION ? histogram_total(&timers[i].histogram).count : 0;
    return all > (double)calls ? (double)calls / all : 1;
}

static struct histogram scaled_copy(struct arena *arena, struct histogram histogram, double scale)
{
    histogram.bins = arena_copy(arena, histogram.bins, histogram.bin_count * sizeof *histogram.bins);
    struct bin all = histogram_total(&histogram);
    if (scale < 1 && all.count > 0) {
        /* Counts are stored as integers, and rounding those of several bins would move the mean. */
        double count = (double)larger(1, (uint64_t)(all.count * scale + 0.5));
        histogram.bin_count = 1;
        *histogram.bins = (struct bin){count, all.sum / all.count * count};
    }
    return histogram;
}

/* Returns the longest mean of a size class among the parts of a token, or -1 if some class keeps all its calls. */
static double longest_of_parts(const struct rewrite *rewrite, size_t token, size_t size_class)
{
    const struct vector *all = &kept_token(rewrite, token)->shares;
    const struct share *shares = VECTOR_ITEMS(&rewrite->lasting, all, struct share);
    double longest = 0;
    for (size_t i = 0; i < all->count && longest >= 0; i++)
        longest = shares[i].part == NULL                        ? -1
                  : shares[i].part->means[size_class] > longest ? shares[i].part->means[size_class]
                                                                : longest;
    return longest;
}

static void copy_timers(struct rewrite *rewrite, const struct table *calls, size_t index, bool with_gaps,
                        struct group *group)
{
    const struct group *old = &rewrite->trace->timing.groups[index];
    bool loses_streams = group->streams < old->streams;
    group->timers = ARENA_NEW(&rewrite->lasting, struct timer, old->timer_count);
    for (size_t i = 0; i < old->timer_count; i++) {
        struct timer timer = old->timers[i];
        uint64_t kept = table_get(&rewrite->spare, calls, hash_pair(index, timer.token));
        if (kept == 0 || (timer.kind == TIMER_GAP && !with_gaps))
            continue;
        if (timer.kind == TIMER_GAP && timer.key != 0 && kept_token(rewrite, timer.key - 1) == NULL)
            continue;
        double scale = loses_streams || rewrite->is_dropped[timer.token] ? scale_of(old, timer.token, kept) : 1;
        timer.histogram = scaled_copy(&rewrite->lasting, timer.histogram, scale);
        /* The span and the extremes of a token that is kept in part may be those of files that are gone. */
        double longest = timer.kind == TIMER_GAP ? -1 : longest_of_parts(rewrite, timer.token, timer.key);
        if (longest == 0 || (longest > 0 && timer.histogram.bin_count == 0))
            continue;
        if (longest > 0) {
            double count = histogram_total(&timer.histogram).count;
            timer.histogram = (struct histogram){longest, longest, 1, timer.histogram.bins};
            *timer.histogram.bins = (struct bin){count, count * longest};
        }
        timer.token = rewrite->numbers[timer.token] - 1;
        timer.key = timer.kind == TIMER_GAP && timer.key != 0 ? rewrite->numbers[timer.key - 1] : timer.key;
        group->timers[group->timer_count++] = timer;
    }
    timing_sort(&rewrite->lasting, group);
}

static void take_new_gaps(struct rewrite *rewrite, struct group *group, struct group *gaps)
{
    gaps->streams = 0;
    group_add(&rewrite->lasting, group, gaps);
    double total = group_time(group);
    for (struct timer *timer = group->timers; timer < group->timers + group->timer_count; timer++)
        if (timer->kind == TIMER_GAP)
            histogram_shrink(&timer->histogram, histogram_total(&timer->histogram).sum < 0.005 * total ? 1 : 3);
    if (gaps->timer_count >= MANY_TIMERS)
        group_drop_negligible_gaps(group);
}

/* Minor timers need few groups. The surplus, which tails and streams without calls cause, has next to no time. */
static void join_surplus_groups(struct rewrite *rewrite, struct timing *timing, size_t *by_class)
{
    size_t most_timers = 0;
    for (size_t g = 0; g < timing->group_count; g++)
        most_timers = larger(most_timers, timing->groups[g].timer_count);
    while (timing->group_count > TIMING_GROUPS && most_timers >= MANY_TIMERS) {
        size_t least[2] = {0, 1};
        for (size_t g = 2; g < timing->group_count; g++) {
            size_t *more = &least[timing->groups[least[0]].timer_count < timing->groups[least[1]].timer_count];
            *more = timing->groups[g].timer_count < timing->groups[*more].timer_count ? g : *more;
        }
        size_t into = smaller(least[0], least[1]), from = larger(least[0], least[1]), last = --timing->group_count;
        group_add(&rewrite->lasting, &timing->groups[into], &timing->groups[from]);
        timing->groups[from] = timing->groups[last];
        for (size_t *group = by_class; group < by_class + rewrite->class_count; group++)
            *group = *group == from ? into : *group == last ? from : *group;
    }
}

/* Streams that have lost all their calls form a group of their own. */
static void make_groups(struct rewrite *rewrite, struct timing *timing, bool keeps_gaps)
{
    const struct timing *old = &rewrite->trace->timing;
    arena_reset(&rewrite->spare);
    size_t *numbers = ARENA_NEW(&rewrite->spare, size_t, old->group_count + 1),
           *by_class = ARENA_NEW(&rewrite->spare, size_t, rewrite->class_count);
    timing->groups = ARENA_NEW(&rewrite->lasting, struct group, old->group_count + 1);
    for (size_t c = 0; c < rewrite->class_count; c++) {
        size_t *number = &numbers[rewrite->classes[c].group];
        *number = *number == 0 ? ++timing->group_count : *number;
        by_class[c] = *number - 1;
        timing->groups[*number - 1].streams += rewrite->classes[c].size;
    }
    struct table calls = calls_by_group(rewrite);
    for (size_t g = 0; g < old->group_count; g++) {
        if (numbers[g] == 0)
            continue;
        struct group *group = &timing->groups[numbers[g] - 1];
        copy_timers(rewrite, &calls, g, keeps_gaps, group);
        if (keeps_gaps && group->streams == old->groups[g].streams)
            memcpy(group->buckets, old->groups[g].buckets, sizeof group->buckets);
        else if (rewrite->new_gaps != NULL)
            take_new_gaps(rewrite, group, &rewrite->new_gaps[g]);
    }
    join_surplus_groups(rewrite, timing, by_class);
    timing->membership = membership_by_class(rewrite, by_class);
}

static struct pacing copy_pacing(struct rewrite *rewrite, const struct pacing *old, uint64_t streams)
{
    struct pacing pacing = *old;
    double scale = (double)streams / (double)larger(old->streams, 1);
    pacing.streams = streams;
    pacing.phases = ARENA_NEW(&rewrite->lasting, struct phase, old->phase_count);
    for (size_t i = 0; i < old->phase_count; i++)
        pacing.phases[i] = (struct phase){old->phases[i].calls, old->phases[i].gaps * scale};
    pacing.tracks = ARENA_NEW(&rewrite->lasting, struct gap_track, old->track_count);
    pacing.track_count = 0;
    for (const struct gap_track *from = old->tracks; from < old->tracks + old->track_count; from++) {
        if (kept_token(rewrite, from->token) == NULL ||
            (from->previous != 0 && kept_token(rewrite, from->previous - 1) == NULL))
            continue;
        struct gap_track *track = &pacing.tracks[pacing.track_count++];
        *track = *from;
        track->token = rewrite->numbers[from->token] - 1;
        track->previous = from->previous == 0 ? 0 : rewrite->numbers[from->previous - 1];
        track->apart_count = 0;
        for (size_t i = 0; i < from->apart_count; i++)
            if (kept_token(rewrite, from->apart[i] - 1) != NULL)
                track->apart[track->apart_count++] = rewrite->numbers[from->apart[i] - 1];
    }
    sort_items(&rewrite->lasting, pacing.tracks, pacing.track_count, sizeof *pacing.tracks, gap_track_compare);
    return pacing;
}

static struct pace copy_pace(struct rewrite *rewrite)
{
    const struct pace *old = &rewrite->trace->timing.pace;
    arena_reset(&rewrite->spare);
    const uint32_t *pacings = members_of(rewrite, old->membership, old->count);
    size_t *numbers = ARENA_NEW(&rewrite->spare, size_t, old->count + 1);
    struct pace pace = {.pacings = ARENA_NEW(&rewrite->lasting, struct pacing, old->count + 1)};
    struct column members = {0};
    for (size_t s = 0; s < rewrite->streams; s++) {
        size_t *number = &numbers[class_at(rewrite, s)->calls == 0 ? old->count : pacings[rewrite->order[s]]];
        *number = *number == 0 ? ++pace.count : *number;
        pace.pacings[*number - 1].streams++;
        column_put(&rewrite->spare, &members, (int64_t)*number - 1);
    }
    for (size_t i = 0; i < old->count; i++)
        if (numbers[i] != 0)
            pace.pacings[numbers[i] - 1] = copy_pacing(rewrite, &old->pacings[i], pace.pacings[numbers[i] - 1].streams);
    pace.membership = lasting_series(rewrite, &members);
    return pace;
}

/* The classes' paces are merged as if the streams of each class were neighbours. Streams without calls stay out of
 * that, since a join with them would shorten the others' gaps. */
static struct pace merge_paces(struct rewrite *rewrite, size_t calls_bytes)
{
    struct arena *arena = &rewrite->lasting, *spare = &rewrite->spare;
    arena_reset(spare);
    uint32_t *same = ARENA_NEW(spare, uint32_t, rewrite->drafts.count);
    for (uint32_t e = 0; e < rewrite->drafts.count; e++)
        same[e] = e;
    const struct stream_class *classes = rewrite->classes;
    struct pace *paces = ARENA_NEW(spare, struct pace, rewrite->class_count);
    size_t count = 0, *by_class = ARENA_NEW(spare, size_t, rewrite->class_count);
    for (size_t c = 0; c < rewrite->class_count; c++)
        if (classes[c].calls > 0)
            paces[count++] = classes[c].pace;
    for (size_t width = 1; width < count; width *= 2)
        for (size_t i = 0; i + width < count; i += 2 * width)
            paces[i] = pace_merge(arena, &paces[i], &paces[i + width], same, PACE_BYTES + calls_bytes);
    struct series membership = series_parse(spare, paces->membership);
    struct pace pace = {paces->count + (count < rewrite->class_count),
                        .pacings = ARENA_NEW(arena, struct pacing, paces->count + 1)};
    memcpy(pace.pacings, paces->pacings, paces->count * sizeof *pace.pacings);
    for (uint64_t c = 0, first = 0; c < rewrite->class_count; c++) {
        by_class[c] = classes[c].calls == 0 ? paces->count : (size_t)series_at(&membership, first);
        *(classes[c].calls == 0 ? &pace.pacings[paces->count].streams : &first) += classes[c].size;
    }
    pace.membership = membership_by_class(rewrite, by_class);
    return pace;
}

/* Time in which several streams of a rank are in I/O counts once, as in io_time_extremes.h. */
static double io_time_of_rank(const struct rewrite *rewrite, size_t first, size_t end)
{
    double busiest = 0, total = 0, width = rewrite->trace->timing.bucket_width * TIMING_BUCKETS / IO_SLICES;
    for (size_t s = first; s < end; s++)
        busiest = class_at(rewrite, s)->io_time > busiest ? class_at(rewrite, s)->io_time : busiest;
    for (size_t slice = 0; end - first > 1 && slice < IO_SLICES; slice++) {
        double sum = 0;
        for (size_t s = first; s < end; s++)
            sum += class_at(rewrite, s)->io_slices == NULL ? 0 : class_at(rewrite, s)->io_slices[slice];
        total += sum < width ? sum : width;
    }
    return total > busiest ? total : busiest;
}

static struct io_extremes find_io_extremes(const struct rewrite *rewrite)
{
    struct io_extremes io = {0};
    for (size_t first = 0, end; first < rewrite->streams; first = end) {
        uint32_t rank = rewrite->ranks[rewrite->order[first]];
        for (end = first + 1; end < rewrite->streams && rewrite->ranks[rewrite->order[end]] == rank;)
            end++;
        struct rank_time own = {rank, io_time_of_rank(rewrite, first, end)};
        io.most = first == 0 || own.time > io.most.time ? own : io.most;
        io.least = first == 0 || own.time < io.least.time ? own : io.least;
    }
    return io;
}

static void copy_slow_calls(struct rewrite *rewrite, struct timing *timing)
{
    const struct timing *old = &rewrite->trace->timing;
    for (const struct slow_call *call = old->slow; call < old->slow + old->slow_count; call++) {
        if (kept_token(rewrite, call->token) == NULL)
            continue;
        arena_reset(&rewrite->spare);
        const struct share **shares = draft_shares_by_class(rewrite, kept_token(rewrite, call->token));
        bool is_kept = false, is_partial = false;
        for (size_t s = FIRST_INDEX_WHERE(i, 0, rewrite->streams, rewrite->ranks[rewrite->order[i]] >= call->rank);
             s < rewrite->streams && rewrite->ranks[rewrite->order[s]] == call->rank; s++) {
            const struct share *share = shares[rewrite->class_of[rewrite->order[s]]];
            is_kept |= share != NULL;
            is_partial |= share != NULL && share->part != NULL;
        }
        if (is_kept && !is_partial)
            timing_note_slow(
                timing, (struct slow_call){rewrite->numbers[call->token] - 1, call->rank, call->start, call->duration});
    }
}

struct timing rewrite_timing(struct rewrite *rewrite, size_t calls_bytes)
{
    const struct timing *old = &rewrite->trace->timing;
    struct timing timing = {.bucket_width = old->bucket_width, .io = {.most = old->io.most, .least = old->io.least}};
    if (old->group_count == 0)
        return timing;
    bool keeps_gaps = true, keeps_streams = true;
    for (struct stream_class *class = rewrite->classes; class < rewrite->classes + rewrite->class_count; class ++) {
        keeps_gaps &= class->keeps_pace || class->calls == 0;
        keeps_streams &= class->keeps_pace && class->is_admitted;
    }
    if (!keeps_streams) {
        rewrite->new_gaps = ARENA_NEW(&rewrite->lasting, struct group, old->group_count + 1);
        for (struct stream_class *class = rewrite->classes; class < rewrite->classes + rewrite->class_count; class ++) {
            if (class->calls == 0)
                continue;
            struct class_symbols symbols = class_select(rewrite, class);
            class_time_calls(rewrite, &symbols, !keeps_gaps);
        }
        timing.io = find_io_extremes(rewrite);
    }
    make_groups(rewrite, &timing, keeps_gaps);
    timing.pace = keeps_gaps ? copy_pace(rewrite) : merge_paces(rewrite, calls_bytes);
    timing.means = rewrite_mean_times(rewrite);
    copy_slow_calls(rewrite, &timing);
    return timing;
}
