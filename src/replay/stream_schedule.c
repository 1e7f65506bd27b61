#include "replay/stream_schedule.h"

#include "base/sort.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

struct schedule {
    size_t count;
    struct stream_progress *marks;   /* sorted by stream id */
    struct stream_progress **by_end; /* the same, sorted by their last logical clock value */
    _Atomic size_t known_finished;   /* how many at the start of `by_end` are known to have finished */
    _Atomic int running;             /* threads that are not waiting here */
    _Atomic uint64_t wakings;
    atomic_bool failed;
};

void *replay_shared_memory(struct replay *replay, size_t count, size_t size)
{
    void *memory = mmap(NULL, count * size + 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        replay_fail(replay, "out of memory");
    return memory;
}

struct point_list {
    struct arena *arena;
    struct vector points;
};

static void add_point(struct edge edge, void *context)
{
    struct point_list *list = context;
    if (edge.stream_id >= 0)
        *VECTOR_PUSH(list->arena, &list->points, struct timed_point) =
            (struct timed_point){(uint64_t)edge.stream_id, (uint64_t)edge.count, 0};
}

static int by_stream_and_calls(const void *left, const void *right)
{
    const struct timed_point *a = left, *b = right;
    return a->stream_id != b->stream_id ? compare_numbers(a->stream_id, b->stream_id)
                                        : compare_numbers(a->calls, b->calls);
}

/* Gives each stream its timed points, and one more for its end. */
static void share_points(struct replay *replay, struct schedule *schedule, struct vector *wanted)
{
    const struct timed_point *from = VECTOR_ITEMS(replay->arena, wanted, struct timed_point),
                             *end = from + wanted->count;
    struct timed_point *to = replay_shared_memory(replay, wanted->count + schedule->count, sizeof *to);
    sort_items(replay->arena, arena_at(replay->arena, wanted->items), wanted->count, sizeof *from, by_stream_and_calls);
    for (struct stream_progress *mark = schedule->marks; mark < schedule->marks + schedule->count; mark++) {
        mark->points = mark->next = to;
        for (; from < end && from->stream_id <= mark->stream_id; from++)
            if (from->stream_id == mark->stream_id && from->calls < UINT64_MAX)
                *to++ = *from;
        mark->end = to++;
        mark->end->calls = UINT64_MAX;
    }
}

static int by_stream_id(const void *left, const void *right)
{
    return compare_numbers(((const struct stream_info *)left)->stream_id,
                           ((const struct stream_info *)right)->stream_id);
}

static int by_end_clock(const void *left, const void *right)
{
    return compare_numbers((*(struct stream_progress *const *)left)->end_clock,
                           (*(struct stream_progress *const *)right)->end_clock);
}

struct schedule *schedule_make(struct replay *replay, int first, int end)
{
    size_t listed, count = 0;
    struct stream_info *streams = replay_list_streams(replay, first, end, &listed);
    for (size_t i = 0; i < listed; i++)
        if (!streams[i].is_empty)
            streams[count++] = streams[i];
    struct point_list list = {.arena = replay->arena};
    rondo_cursor *cursor = replay_open_cursor(replay, NULL);
    for (int rank = first; replay->options.delay && rank < end && order_visit_lags(cursor, rank, add_point, &list);)
        rank++;
    replay_close_cursor(replay, cursor);
    if (count <= 1)
        return NULL;
    sort_items(replay->arena, streams, count, sizeof *streams, by_stream_id);
    struct schedule *schedule = replay_shared_memory(replay, 1, sizeof *schedule);
    schedule->count = count;
    schedule->marks = replay_shared_memory(replay, count, sizeof *schedule->marks);
    schedule->by_end = arena_array(replay->arena, count, sizeof(void *));
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && streams[i].stream_id == streams[i - 1].stream_id)
            replay_fail(replay, "%s is damaged: two of its streams have one number", replay->options.trace);
        schedule->marks[i] = (struct stream_progress){0, UINT64_MAX, 0, streams[i].stream_id,
                                                      .end_clock = larger(streams[i].end_clock, streams[i].stream_id)};
        schedule->by_end[i] = &schedule->marks[i];
    }
    sort_items(replay->arena, schedule->by_end, count, sizeof(void *), by_end_clock);
    share_points(replay, schedule, &list.points);
    return schedule;
}

static int compare_id_to_mark(const void *stream_id, const void *mark)
{
    return compare_numbers(*(const uint64_t *)stream_id, ((const struct stream_progress *)mark)->stream_id);
}

struct stream_progress *schedule_find(struct schedule *schedule, uint64_t stream_id)
{
    return bsearch(&stream_id, schedule->marks, schedule->count, sizeof *schedule->marks, compare_id_to_mark);
}

void schedule_note_times(struct stream_progress *mark, uint64_t calls, double time)
{
    for (; mark->next < mark->end && mark->next->calls <= calls; mark->next++)
        mark->next->time = time;
    if (calls == UINT64_MAX)
        mark->end->time = time;
}

/* Returns when the stream had made so many calls, or 0 if no lag counts from there. */
static double time_of(const struct stream_progress *mark, uint64_t calls)
{
    struct timed_point wanted = {mark->stream_id, calls, 0};
    const struct timed_point *found =
        bsearch(&wanted, mark->points, (size_t)(mark->end - mark->points), sizeof wanted, by_stream_and_calls);
    return found == NULL ? 0 : found->time;
}

void schedule_wake(struct stream_progress *mark)
{
    mark->wanted = UINT64_MAX;
    mark->futex++;
    syscall(SYS_futex, &mark->futex, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

/* Returns whether it slept for the whole time. */
static bool sleep_on(struct stream_progress *mark, uint64_t calls, long nanoseconds)
{
    uint32_t futex = mark->futex;
    uint64_t wanted = mark->wanted;
    while (calls < wanted && !atomic_compare_exchange_weak(&mark->wanted, &wanted, calls))
        continue;
    return mark->calls < calls &&
           syscall(SYS_futex, &mark->futex, FUTEX_WAIT, futex, &(struct timespec){0, nanoseconds}, NULL, 0) != 0 &&
           errno == ETIMEDOUT;
}

/* Except at a stream's end, schedule_advance() has no memory fence, so a wake-up can be missed just as a sleep begins.
 * The first sleep is therefore short. */
static void await_calls(struct replay *replay, struct stream_progress *mark, uint64_t calls)
{
    enum { SHORTEST_SLEEP = 500000, LONGEST_SLEEP = 999999999, GROWTH = 16, STUCK_SLEEPS = 3 };
    struct schedule *schedule = replay->schedule;
    uint64_t wakings = 0;
    long first = calls == UINT64_MAX ? LONGEST_SLEEP : SHORTEST_SLEEP;
    int stuck = 0;
    replay_unlock(replay);
    schedule->running--;
    for (long length = first; mark->calls < calls && !schedule->failed && stuck < STUCK_SLEEPS;) {
        bool is_quiet = sleep_on(mark, calls, length);
        stuck = is_quiet && length == LONGEST_SLEEP && schedule->running <= 0 && wakings == schedule->wakings
                    ? stuck + 1
                    : 0;
        length = is_quiet ? (long)smaller(GROWTH * (uint64_t)length, LONGEST_SLEEP) : first;
        wakings = schedule->wakings;
        if (replay->while_waiting != NULL)
            replay->while_waiting(replay);
    }
    schedule->running++;
    schedule->wakings++;
    replay_lock(replay);
    if (mark->calls < calls)
        replay_fail(replay, "%s is damaged: its threads wait for each other", replay->options.trace);
}

/* Returns how many streams a barrier edge waits for. */
static size_t count_before_barrier(const struct schedule *schedule, uint64_t clock)
{
    size_t low = 0;
    for (size_t high = schedule->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (schedule->by_end[middle]->end_clock < clock)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static double await_barrier(struct replay *replay, uint64_t clock)
{
    struct schedule *schedule = replay->schedule;
    size_t count = count_before_barrier(schedule, clock);
    /* Wait first for the stream that is likely to end last. Otherwise each stream's end would wake every waiter. */
    if (count > 0 && schedule->by_end[count - 1]->calls != UINT64_MAX)
        await_calls(replay, schedule->by_end[count - 1], UINT64_MAX);
    for (size_t at = schedule->known_finished; at < count; at++) {
        struct stream_progress *mark = schedule->by_end[at];
        if (mark->calls != UINT64_MAX)
            await_calls(replay, mark, UINT64_MAX);
        double before = at == 0 ? 0 : schedule->by_end[at - 1]->all_ended_at;
        mark->all_ended_at = before > mark->end->time ? before : mark->end->time;
    }
    if (count > schedule->known_finished)
        schedule->known_finished = count;
    return count == 0 ? 0 : schedule->by_end[count - 1]->all_ended_at;
}

double schedule_await(struct replay *replay, struct edge edge)
{
    if (edge.stream_id == EDGE_BARRIER)
        return await_barrier(replay, (uint64_t)edge.count);
    struct stream_progress *mark = schedule_find(replay->schedule, (uint64_t)edge.stream_id);
    bool waits = mark != NULL && mark->calls < (uint64_t)edge.count;
    if (waits)
        await_calls(replay, mark, (uint64_t)edge.count);
    double time = mark != NULL && (waits || edge.lag != 0) ? time_of(mark, (uint64_t)edge.count) : 0;
    return time == 0 && waits ? now_seconds() : time;
}

void schedule_add_threads(struct schedule *schedule, int count)
{
    if (schedule != NULL)
        schedule->running += count;
}

bool schedule_fail(struct schedule *schedule)
{
    return schedule == NULL || !atomic_exchange(&schedule->failed, true);
}

bool schedule_has_failed(const struct schedule *schedule)
{
    return schedule != NULL && schedule->failed;
}
