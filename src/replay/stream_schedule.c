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
    struct progress_mark *marks;    /* by actor */
    struct progress_mark **leaving; /* by last epoch */
    _Atomic size_t have_left;       /* so many of those are known to have finished */
    _Atomic int running;            /* threads that are not waiting here */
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

struct census {
    struct arena *arena;
    struct vector moments;
};

static void add_moment(struct edge edge, void *context)
{
    struct census *census = context;
    if (edge.stream_id >= 0)
        *VECTOR_PUSH(census->arena, &census->moments, struct moment) =
            (struct moment){(uint64_t)edge.stream_id, (uint64_t)edge.count, 0};
}

static int by_actor_and_calls(const void *left, const void *right)
{
    const struct moment *a = left, *b = right;
    return a->stream_id != b->stream_id ? compare_numbers(a->stream_id, b->stream_id)
                                        : compare_numbers(a->calls, b->calls);
}

/* Each actor's last moment is its end. */
static void share_moments(struct replay *replay, struct schedule *schedule, struct vector *wanted)
{
    const struct moment *from = VECTOR_ITEMS(replay->arena, wanted, struct moment), *end = from + wanted->count;
    struct moment *to = replay_shared_memory(replay, wanted->count + schedule->count, sizeof *to);
    sort_items(replay->arena, arena_at(replay->arena, wanted->items), wanted->count, sizeof *from, by_actor_and_calls);
    for (struct progress_mark *mark = schedule->marks; mark < schedule->marks + schedule->count; mark++) {
        mark->moments = mark->next = to;
        for (; from < end && from->stream_id <= mark->stream_id; from++)
            if (from->stream_id == mark->stream_id && from->calls < UINT64_MAX)
                *to++ = *from;
        mark->end = to++;
        mark->end->calls = UINT64_MAX;
    }
}

static int by_actor(const void *left, const void *right)
{
    return compare_numbers(((const struct stream_facts *)left)->stream_id,
                           ((const struct stream_facts *)right)->stream_id);
}

static int by_end_clock(const void *left, const void *right)
{
    return compare_numbers((*(struct progress_mark *const *)left)->end_clock,
                           (*(struct progress_mark *const *)right)->end_clock);
}

struct schedule *schedule_make(struct replay *replay, int first, int end)
{
    size_t listed, count = 0;
    struct stream_facts *streams = replay_list_streams(replay, first, end, &listed);
    for (size_t i = 0; i < listed; i++)
        if (!streams[i].is_empty)
            streams[count++] = streams[i];
    struct census census = {.arena = replay->arena};
    rondo_cursor *cursor = replay_open_cursor(replay, NULL);
    for (int rank = first; replay->options.delay && rank < end && order_visit_lags(cursor, rank, add_moment, &census);)
        rank++;
    replay_close_cursor(replay, cursor);
    if (count <= 1)
        return NULL;
    sort_items(replay->arena, streams, count, sizeof *streams, by_actor);
    struct schedule *schedule = replay_shared_memory(replay, 1, sizeof *schedule);
    schedule->count = count;
    schedule->marks = replay_shared_memory(replay, count, sizeof *schedule->marks);
    schedule->leaving = arena_array(replay->arena, count, sizeof(void *));
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && streams[i].stream_id == streams[i - 1].stream_id)
            replay_fail(replay, "%s is damaged: two of its streams have one number", replay->options.trace);
        schedule->marks[i] = (struct progress_mark){0, UINT64_MAX, 0, streams[i].stream_id,
                                                    .end_clock = larger(streams[i].end_clock, streams[i].stream_id)};
        schedule->leaving[i] = &schedule->marks[i];
    }
    sort_items(replay->arena, schedule->leaving, count, sizeof(void *), by_end_clock);
    share_moments(replay, schedule, &census.moments);
    return schedule;
}

static int compare_id_to_mark(const void *stream_id, const void *mark)
{
    return compare_numbers(*(const uint64_t *)stream_id, ((const struct progress_mark *)mark)->stream_id);
}

struct progress_mark *schedule_find(struct schedule *schedule, uint64_t stream_id)
{
    return bsearch(&stream_id, schedule->marks, schedule->count, sizeof *schedule->marks, compare_id_to_mark);
}

void schedule_note_moments(struct progress_mark *mark, uint64_t calls, double time)
{
    for (; mark->next < mark->end && mark->next->calls <= calls; mark->next++)
        mark->next->time = time;
    if (calls == UINT64_MAX)
        mark->end->time = time;
}

/* 0 if no lag counts from it. */
static double time_of(const struct progress_mark *mark, uint64_t calls)
{
    struct moment wanted = {mark->stream_id, calls, 0};
    const struct moment *found =
        bsearch(&wanted, mark->moments, (size_t)(mark->end - mark->moments), sizeof wanted, by_actor_and_calls);
    return found == NULL ? 0 : found->time;
}

void schedule_ring(struct progress_mark *mark)
{
    mark->wanted = UINT64_MAX;
    mark->bell++;
    syscall(SYS_futex, &mark->bell, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

/* Returns whether it slept for the whole time. */
static bool doze(struct progress_mark *mark, uint64_t calls, long nanoseconds)
{
    uint32_t bell = mark->bell;
    uint64_t wanted = mark->wanted;
    while (calls < wanted && !atomic_compare_exchange_weak(&mark->wanted, &wanted, calls))
        continue;
    return mark->calls < calls &&
           syscall(SYS_futex, &mark->bell, FUTEX_WAIT, bell, &(struct timespec){0, nanoseconds}, NULL, 0) != 0 &&
           errno == ETIMEDOUT;
}

/* Short of an actor's end, schedule_advance() has no fence, so a ring can be missed just as a sleep begins. The first
 * sleep is therefore short. */
static void await_calls(struct replay *replay, struct progress_mark *mark, uint64_t calls)
{
    enum { SHORTEST_DOZE = 500000, LONGEST_DOZE = 999999999, GROWTH = 16, STUCK_DOZES = 3 };
    struct schedule *schedule = replay->schedule;
    uint64_t wakings = 0;
    long first = calls == UINT64_MAX ? LONGEST_DOZE : SHORTEST_DOZE;
    int stuck = 0;
    replay_unlock(replay);
    schedule->running--;
    for (long length = first; mark->calls < calls && !schedule->failed && stuck < STUCK_DOZES;) {
        bool is_quiet = doze(mark, calls, length);
        stuck = is_quiet && length == LONGEST_DOZE && schedule->running <= 0 && wakings == schedule->wakings ? stuck + 1
                                                                                                             : 0;
        length = is_quiet ? (long)smaller(GROWTH * (uint64_t)length, LONGEST_DOZE) : first;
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

/* How many actors a gate waits for. */
static size_t count_before_gate(const struct schedule *schedule, uint64_t epoch)
{
    size_t low = 0;
    for (size_t high = schedule->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (schedule->leaving[middle]->end_clock < epoch)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static double await_gate(struct replay *replay, uint64_t epoch)
{
    struct schedule *schedule = replay->schedule;
    size_t count = count_before_gate(schedule, epoch);
    /* The last is likely to end last. Were all to wait for the first, each end would wake them all. */
    if (count > 0 && schedule->leaving[count - 1]->calls != UINT64_MAX)
        await_calls(replay, schedule->leaving[count - 1], UINT64_MAX);
    for (size_t at = schedule->have_left; at < count; at++) {
        struct progress_mark *mark = schedule->leaving[at];
        if (mark->calls != UINT64_MAX)
            await_calls(replay, mark, UINT64_MAX);
        double before = at == 0 ? 0 : schedule->leaving[at - 1]->all_left_at;
        mark->all_left_at = before > mark->end->time ? before : mark->end->time;
    }
    if (count > schedule->have_left)
        schedule->have_left = count;
    return count == 0 ? 0 : schedule->leaving[count - 1]->all_left_at;
}

double schedule_await(struct replay *replay, struct edge edge)
{
    if (edge.stream_id == EDGE_BARRIER)
        return await_gate(replay, (uint64_t)edge.count);
    struct progress_mark *mark = schedule_find(replay->schedule, (uint64_t)edge.stream_id);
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
