#include "replay/schedule.h"

#include "compress/sort.h"
#include "replay/pacer.h"

#include <linux/futex.h>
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
    struct vector streams;
};

static void add_stream(const struct stream_facts *facts, void *context)
{
    struct census *census = context;
    if (!facts->is_empty)
        *VECTOR_PUSH(census->arena, &census->streams, struct stream_facts) = *facts;
}

static int by_actor(const void *left, const void *right)
{
    return compare_numbers(((const struct stream_facts *)left)->actor, ((const struct stream_facts *)right)->actor);
}

static int by_last_epoch(const void *left, const void *right)
{
    return compare_numbers((*(struct progress_mark *const *)left)->last_epoch,
                           (*(struct progress_mark *const *)right)->last_epoch);
}

struct schedule *schedule_make(struct replay *replay, int first, int end)
{
    struct census census = {.arena = replay->arena};
    rondo_cursor *cursor = replay_open_cursor(replay, NULL);
    for (int rank = first; rank < end && order_visit_streams(cursor, rank, add_stream, &census);)
        rank++;
    replay_close_cursor(replay, cursor);
    size_t count = census.streams.count;
    if (count <= 1)
        return NULL;
    struct stream_facts *streams = VECTOR_ITEMS(replay->arena, &census.streams, struct stream_facts);
    sort_items(replay->arena, streams, count, sizeof *streams, by_actor);
    struct schedule *schedule = replay_shared_memory(replay, 1, sizeof *schedule);
    schedule->count = count;
    schedule->marks = replay_shared_memory(replay, count, sizeof *schedule->marks);
    schedule->leaving = arena_array(replay->arena, count, sizeof(void *));
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && streams[i].actor == streams[i - 1].actor)
            replay_fail(replay, "%s is damaged: two of its streams have one number", replay->options.trace);
        schedule->marks[i] =
            (struct progress_mark){0, UINT64_MAX, 0, streams[i].actor, larger(streams[i].last_epoch, streams[i].actor)};
        schedule->leaving[i] = &schedule->marks[i];
    }
    sort_items(replay->arena, schedule->leaving, count, sizeof(void *), by_last_epoch);
    return schedule;
}

struct progress_mark *schedule_find(struct schedule *schedule, uint64_t actor)
{
    size_t low = 0, high = schedule->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (schedule->marks[middle].actor < actor)
            low = middle + 1;
        else
            high = middle;
    }
    return low < schedule->count && schedule->marks[low].actor == actor ? &schedule->marks[low] : NULL;
}

void schedule_ring(struct progress_mark *mark)
{
    mark->wanted = UINT64_MAX;
    mark->bell++;
    syscall(SYS_futex, &mark->bell, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

/* A ring can be missed, since schedule_advance() has no fence, so no sleep is long. */
static void doze(struct progress_mark *mark, uint64_t calls, long nanoseconds)
{
    uint32_t bell = mark->bell;
    uint64_t wanted = mark->wanted;
    while (calls < wanted && !atomic_compare_exchange_weak(&mark->wanted, &wanted, calls))
        continue;
    if (mark->calls < calls)
        syscall(SYS_futex, &mark->bell, FUTEX_WAIT, bell, &(struct timespec){0, nanoseconds}, NULL, 0);
}

static void await_calls(struct replay *replay, struct progress_mark *mark, uint64_t calls)
{
    enum { SHORTEST_DOZE = 200000, LONGEST_DOZE = 50000000, STUCK_DOZES = 60 };
    struct schedule *schedule = replay->schedule;
    uint64_t wakings = 0;
    int stuck = 0;
    replay_unlock(replay);
    schedule->running--;
    for (long length = SHORTEST_DOZE; mark->calls < calls && !schedule->failed && stuck < STUCK_DOZES;
         length = (long)smaller(2 * (uint64_t)length, LONGEST_DOZE)) {
        doze(mark, calls, length);
        stuck = schedule->running > 0 || wakings != schedule->wakings ? 0 : stuck + 1;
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

double schedule_await(struct replay *replay, struct edge edge)
{
    struct schedule *schedule = replay->schedule;
    double start = 0;
    if (edge.actor != EDGE_GATE) {
        struct progress_mark *mark = schedule_find(schedule, (uint64_t)edge.actor);
        if (mark == NULL || mark->calls >= (uint64_t)edge.count)
            return 0;
        start = now_seconds();
        await_calls(replay, mark, (uint64_t)edge.count);
        return now_seconds() - start;
    }
    size_t at = schedule->have_left;
    for (; at < schedule->count && schedule->leaving[at]->last_epoch < (uint64_t)edge.count; at++) {
        if (schedule->leaving[at]->calls == UINT64_MAX)
            continue;
        start = start > 0 ? start : now_seconds();
        await_calls(replay, schedule->leaving[at], UINT64_MAX);
    }
    if (at > schedule->have_left)
        schedule->have_left = at;
    return start > 0 ? now_seconds() - start : 0;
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
