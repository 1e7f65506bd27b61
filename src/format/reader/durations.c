#include "format/reader/durations.h"

#include "format/reader/call_grouper.h"
#include "format/token_traits.h"

struct size_class {
    struct duration duration;
    double group_calls;
    /* Once files are told apart: the stream's calls, and how many calls on an ordinary file would take as long. */
    double calls, weight;
};

/* One size class of a file that has a mean time of its own. */
struct file_share {
    double factor, excess, calls;
};

struct file_shares {
    struct arena *arena;
    struct name_rows *names;
    struct table shares; /* the ref of each, by share_key() */
    uint8_t *room;       /* for a file's key */
    int64_t row;
    uint64_t hash; /* of that row's key */
};

static uint64_t share_key(uint64_t file_hash, uint32_t size_class)
{
    return hash_pair(file_hash, size_class);
}

static struct size_class *class_of(const struct durations *durations, uint32_t size_class)
{
    return durations->place_of[size_class] == 0 ? NULL : &durations->classes[durations->place_of[size_class] - 1];
}

static void take_timers(struct view *view, const struct group *group, struct durations *durations)
{
    size_t count;
    const struct timer *timers = timing_find(group, durations->token, &count);
    durations->classes = ARENA_NEW(&view->arena, struct size_class, smaller(count, SIZE_CLASS_COUNT));
    for (const struct timer *timer = timers; timer < timers + count; timer++) {
        if (timer->kind != TIMER_DURATION || durations->place_of[timer->key] != 0)
            continue;
        struct bin total = histogram_total(&timer->histogram);
        durations->classes[durations->class_count++] =
            (struct size_class){{total.count > 0 ? total.sum / total.count / 1e9 : 0, timer->histogram.max / 1e9},
                                .group_calls = total.count};
        durations->place_of[timer->key] = (uint8_t)durations->class_count;
    }
}

static void take_stream_means(struct view *view, struct durations *durations)
{
    size_t count;
    const struct mean_time *times = mean_times_find(&view->trace->timing.means, durations->token, &count);
    for (size_t i = 0; i < count; i++) {
        struct size_class *class = class_of(durations, times[i].size_class);
        if (times[i].kind != MEAN_OF_STREAM || class == NULL)
            continue;
        double mean = view_mean_time(view, &times[i]) / 1e9;
        class->duration.mean = mean > 0 ? mean : class->duration.mean;
    }
}

struct durations durations_of_token(struct view *view, const struct group *group, size_t token)
{
    struct durations durations = {.token = token, .size_class = UINT32_MAX};
    if (group == NULL)
        return durations;
    take_timers(view, group, &durations);
    take_stream_means(view, &durations);
    double calls = 0, seconds = 0;
    for (const struct size_class *class = durations.classes; class < durations.classes + durations.class_count;
         class ++) {
        calls += class->group_calls;
        seconds += class->group_calls * class->duration.mean;
        if (class->duration.longest > durations.all.longest)
            durations.all.longest = class->duration.longest;
    }
    durations.all.mean = calls > 0 ? seconds / calls : 0;
    durations.differs_by_size = durations.class_count > 1 && view->trace->timing.means.are_known;
    return durations;
}

static struct file_share *share_of(struct file_shares *files, uint32_t size_class, int64_t row)
{
    if (row != files->row) {
        struct slice key = mean_time_file_key(files->names->columns, files->names->column_count, row, files->room);
        files->hash = hash_bytes(key.data, key.size, 0);
        files->row = row;
    }
    ref found = (ref)table_get(files->arena, &files->shares, share_key(files->hash, size_class));
    return found == 0 ? NULL : arena_at(files->arena, found);
}

void durations_look_up(struct durations *durations, uint32_t size_class, int64_t row)
{
    const struct size_class *class = class_of(durations, size_class);
    struct duration *latest = &durations->latest;
    durations->size_class = size_class;
    durations->row = row;
    *latest = class != NULL ? class->duration : durations->all;
    if (class != NULL && durations->files != NULL && class->weight > 0) {
        const struct file_share *share = share_of(durations->files, size_class, row);
        double weight = share != NULL && share->calls > 0 ? share->factor + share->excess / share->calls : 1;
        latest->mean *= weight * class->calls / class->weight;
    }
}

struct counter {
    struct grouper grouper; /* first, so that a pointer to it is a pointer to the counter */
    struct durations *durations;
    double seconds;
};

static void add_seconds(struct grouper *grouper, uint64_t first, uint64_t calls, uint64_t bytes)
{
    (void)first;
    struct counter *counter = (struct counter *)grouper;
    counter->seconds += (double)calls * durations_of_call(counter->durations, bytes / calls, 0)->mean;
}

static void begin_counting(struct counter *counter, struct view *view, struct durations *durations)
{
    grouper_begin(&counter->grouper, view, durations->token);
    counter->grouper.splits_sizes = durations->differs_by_size;
    counter->durations = durations;
    counter->seconds = 0;
}

double durations_total(struct view *view, struct durations *durations, uint64_t calls)
{
    struct counter counter;
    if (!durations->differs_by_size)
        return durations->all.mean * (double)calls;
    begin_counting(&counter, view, durations);
    counter.grouper.take = add_seconds;
    grouper_run(&counter.grouper, calls);
    return counter.seconds;
}

static void add_calls(struct grouper *grouper, uint64_t first, uint64_t calls, uint64_t bytes)
{
    struct durations *durations = ((struct counter *)grouper)->durations;
    uint32_t size_class = size_class_of(bytes / calls);
    struct size_class *class = class_of(durations, size_class);
    if (class == NULL)
        return;
    struct file_share *share =
        share_of(durations->files, size_class, grouper_column_at(&grouper->columns[GROUPER_KEYS], first));
    class->calls += (double)calls;
    class->weight +=
        share == NULL ? (double)calls : share->factor * (double)calls + (share->calls == 0) * share->excess;
    if (share != NULL)
        share->calls += (double)calls;
}

bool durations_have_files(const struct view *view, const struct durations *durations)
{
    size_t count;
    const struct mean_time *times = mean_times_find(&view->trace->timing.means, durations->token, &count);
    for (size_t i = 0; i < count; i++)
        if (times[i].kind != MEAN_OF_STREAM)
            return token_traits_of(&token_function(view->trace, durations->token)->layout).row_column != 0;
    return false;
}

static void take_file_means(struct view *view, size_t token, struct table *shares)
{
    size_t count;
    const struct mean_time *times = mean_times_find(&view->trace->timing.means, token, &count);
    for (size_t i = 0; i < count; i++) {
        double value = times[i].kind == MEAN_OF_STREAM ? 1 : view_mean_time(view, &times[i]);
        if (value == 1)
            continue;
        uint64_t key = share_key(hash_bytes(times[i].file.data, times[i].file.size, 0), times[i].size_class);
        struct file_share *share = arena_at(&view->arena, (ref)table_get(&view->arena, shares, key));
        if (table_get(&view->arena, shares, key) == 0) {
            share = arena_copy(&view->arena, &(struct file_share){.factor = 1}, sizeof *share);
            table_put(&view->arena, shares, key, arena_ref(&view->arena, share));
        }
        if (times[i].kind == MEAN_FILE_FACTOR)
            share->factor = value;
        else
            share->excess = value > 1 ? value - 1 : 0;
    }
}

void durations_tell_files_apart(struct view *view, struct durations *durations, uint64_t calls)
{
    size_t token = durations->token;
    struct file_shares files = {.arena = &view->arena};
    take_file_means(view, token, &files.shares);
    if (files.shares.count == 0)
        return;
    files.names = view_names(view, view->trace->calls.entities[token].refs[TOKEN_NAMES]);
    files.room = ARENA_NEW(&view->arena, uint8_t, files.names->column_count * VARINT_MAX + 1);
    files.row = -1;
    struct counter counter;
    begin_counting(&counter, view, durations);
    size_t row_column = token_traits_of(&token_function(view->trace, token)->layout).row_column - 1;
    counter.grouper.columns[counter.grouper.count++] = grouper_column_of(view_series(view, token, row_column), 1);
    counter.grouper.take = add_calls;
    durations->files = arena_copy(&view->arena, &files, sizeof files);
    durations->size_class = UINT32_MAX;
    grouper_run(&counter.grouper, calls);
}
