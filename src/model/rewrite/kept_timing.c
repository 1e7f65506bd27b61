/* Makes the new trace's timing. Durations keep their groups, histograms and mean times. The gaps and the pace also stay
 * if no stream that keeps any calls loses one of depth 0. Otherwise they come from kept_pace.c. */
#include "base/sort.h"
#include "compress/times/log_scale.h"
#include "model/rewrite/rewrite_state.h"

/* As in timing_merge.c. */
enum { PACE_BYTES = 1024, MANY_TIMERS = 256 };

static const struct stream_class *class_at(const struct rewrite *rewrite, size_t new_stream)
{
    return &rewrite->classes[rewrite->class_of[rewrite->order[new_stream]]];
}

/* Returns a membership series as an array in `spare`, by original stream. A value beyond the limit becomes the limit.
 */
static const uint32_t *members_of(struct rewrite *rewrite, struct slice membership, size_t limit)
{
    uint32_t *members = ARENA_NEW(&rewrite->spare, uint32_t, rewrite->streams);
    if (membership.size == 0)
        return members;
    struct series_reader reader = series_reader_of(&rewrite->spare, membership);
    for (size_t s = 0; s < rewrite->streams; s++)
        members[s] = (uint32_t)smaller((uint64_t)series_next(&reader), limit);
    return members;
}

static struct slice lasting_series(struct rewrite *rewrite, const struct column *column)
{
    struct slice series = column_series(&rewrite->spare, column, &rewrite->spare);
    return (struct slice){arena_copy(&rewrite->lasting, series.data, series.size), series.size};
}

static struct slice membership_by_class(struct rewrite *rewrite, const size_t *by_class)
{
    struct column members = {0};
    for (size_t s = 0; s < rewrite->streams; s++)
        column_put(&rewrite->spare, &members, (int64_t)by_class[rewrite->class_of[rewrite->order[s]]]);
    return lasting_series(rewrite, &members);
}

/* Returns the draft of an entity if it is a token with calls, or else NULL. */
static const struct draft *kept_token(const struct rewrite *rewrite, size_t entity)
{
    const struct draft *draft = rewrite->numbers[entity] == 0 ? NULL : draft_at(rewrite, rewrite->numbers[entity] - 1);
    return draft != NULL && draft->entity.type == ENTITY_TOKEN && draft->shares.count > 0 ? draft : NULL;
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

/* The classes' paces are merged as if the streams of each class were neighbours. */
static struct pace merge_paces(struct rewrite *rewrite, size_t calls_bytes)
{
    struct arena *arena = &rewrite->lasting;
    arena_reset(&rewrite->spare);
    uint32_t *same = ARENA_NEW(&rewrite->spare, uint32_t, rewrite->drafts.count);
    for (uint32_t e = 0; e < rewrite->drafts.count; e++)
        same[e] = e;
    struct stream_class *classes = rewrite->classes;
    for (size_t c = 0; c < rewrite->class_count; c++)
        if (classes[c].pace.count == 0)
            classes[c].pace = (struct pace){
                1,
                arena_copy(arena, &(struct pacing){.streams = classes[c].size, .reference = 1}, sizeof(struct pacing)),
                series_of_constant(arena, 0)};
    for (size_t width = 1; width < rewrite->class_count; width *= 2)
        for (size_t c = 0; c + width < rewrite->class_count; c += 2 * width)
            classes[c].pace =
                pace_merge(arena, &classes[c].pace, &classes[c + width].pace, same, PACE_BYTES + calls_bytes);
    struct pace pace = classes->pace;
    struct series membership = series_parse(&rewrite->spare, pace.membership);
    size_t *by_class = ARENA_NEW(&rewrite->spare, size_t, rewrite->class_count);
    for (uint64_t c = 0, first = 0; c < rewrite->class_count; first += classes[c++].size)
        by_class[c] = (size_t)series_at(&membership, first);
    pace.membership = membership_by_class(rewrite, by_class);
    return pace;
}

static double mean_of_group(const struct rewrite *rewrite, size_t group, const struct mean_time *time)
{
    size_t count = 0;
    const struct timing *timing = &rewrite->trace->timing;
    const struct timer *timers =
        group < timing->group_count ? timing_find(&timing->groups[group], time->token, &count) : NULL;
    for (size_t i = 0; i < count; i++) {
        struct bin all = histogram_total(&timers[i].histogram);
        if (timers[i].kind == TIMER_DURATION && timers[i].key == time->size_class && all.count > 0)
            return all.sum / all.count;
    }
    return 0;
}

struct ranked_bin {
    double value;
    size_t original;
};

static int by_value(const void *left, const void *right)
{
    const struct ranked_bin *a = left, *b = right;
    return (a->value > b->value) - (a->value < b->value);
}

/* Keeps the bins of the streams that keep the token. After a tail was joined a bin may be 0 for "the group's mean",
 * which a file cannot say, so each group's mean counts as a further bin. Returns false if no stream needs the time. */
static bool copy_mean_time(struct rewrite *rewrite, struct mean_time *time)
{
    struct arena *spare = &rewrite->spare;
    arena_reset(spare);
    const struct share **shares = draft_shares_by_class(rewrite, kept_token(rewrite, time->token));
    const uint32_t *old_bins = members_of(rewrite, time->membership, time->bin_count);
    size_t all = time->bin_count + rewrite->trace->timing.group_count + 1, count = 0;
    uint32_t *bins = ARENA_NEW(spare, uint32_t, rewrite->streams), *numbers = ARENA_NEW(spare, uint32_t, all);
    struct ranked_bin *ranked = ARENA_NEW(spare, struct ranked_bin, all);
    bool is_needed = false;
    for (size_t s = 0; s < rewrite->streams; s++) {
        size_t bin = old_bins[rewrite->order[s]], group = class_at(rewrite, s)->group;
        if (shares[rewrite->class_of[rewrite->order[s]]] == NULL)
            continue;
        if (bin == time->bin_count)
            arena_fail_damaged(spare);
        double value = time->bins[bin].value;
        bin = value == 0 && time->kind == MEAN_OF_STREAM ? time->bin_count + group : bin;
        is_needed |= value != (time->kind == MEAN_OF_STREAM ? 0 : 1);
        bins[s] = (uint32_t)bin + 1;
        if (numbers[bin]++ == 0)
            ranked[count++] =
                (struct ranked_bin){bin < time->bin_count ? value : mean_of_group(rewrite, group, time), bin};
    }
    if (!is_needed)
        return false;
    sort_items(spare, ranked, count, sizeof *ranked, by_value);
    /* A stream's mean with one bin would be left out as equal to its group's. */
    time->bin_count = larger(count, 1 + (time->kind == MEAN_OF_STREAM));
    time->bins = ARENA_NEW(&rewrite->lasting, struct mean_time_bin, time->bin_count);
    for (size_t i = 0; i < time->bin_count; i++)
        time->bins[i].value = ranked[smaller(i, count - 1)].value;
    for (uint32_t i = 0; i < count; i++)
        numbers[ranked[i].original] = i;
    struct column members = {0};
    for (size_t s = 0; s < rewrite->streams; s++)
        column_put(spare, &members, bins[s] == 0 ? members.last : numbers[bins[s] - 1]);
    time->membership = lasting_series(rewrite, &members);
    time->token = rewrite->numbers[time->token] - 1;
    return true;
}

static struct mean_times copy_mean_times(struct rewrite *rewrite)
{
    const struct mean_times *old = &rewrite->trace->timing.means;
    struct vector *all = &rewrite->file_means;
    for (const struct mean_time *time = old->items; time < old->items + old->count; time++)
        if (time->kind == MEAN_OF_STREAM)
            *VECTOR_PUSH(&rewrite->lasting, all, struct mean_time) = *time;
    struct mean_time *items = VECTOR_ITEMS(&rewrite->lasting, all, struct mean_time);
    size_t count = 0, distinct = 0;
    for (size_t i = 0; i < all->count; i++)
        if (kept_token(rewrite, items[i].token) != NULL && copy_mean_time(rewrite, &items[i]))
            items[count++] = items[i];
    sort_items(&rewrite->lasting, items, count, sizeof *items, mean_time_compare);
    for (size_t i = 0; i < count; i++)
        if (distinct == 0 || mean_time_compare(&items[distinct - 1], &items[i]) != 0)
            items[distinct++] = items[i];
    return (struct mean_times){true, .count = distinct, items};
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
        bool is_kept = false;
        for (size_t s = FIRST_INDEX_WHERE(i, 0, rewrite->streams, rewrite->ranks[rewrite->order[i]] >= call->rank);
             s < rewrite->streams && rewrite->ranks[rewrite->order[s]] == call->rank; s++)
            is_kept |= shares[rewrite->class_of[rewrite->order[s]]] != NULL;
        if (is_kept)
            timing_note_slow(
                timing, (struct slow_call){rewrite->numbers[call->token] - 1, call->rank, call->start, call->duration});
    }
}

struct timing rewrite_timing(struct rewrite *rewrite, size_t calls_bytes)
{
    const struct timing *old = &rewrite->trace->timing;
    struct timing timing = {.bucket_width = old->bucket_width, .io = {old->io.most, old->io.least}};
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
    timing.means = copy_mean_times(rewrite);
    copy_slow_calls(rewrite, &timing);
    return timing;
}
