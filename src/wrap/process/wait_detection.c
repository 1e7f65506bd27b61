#include "wrap/process/wait_detection.h"

#include "compress/times/log_scale.h"
#include "wrap/core/thread.h"
#include "wrap/core/tracer.h"
#include "wrap/process/shared_state.h"

/* A cause that did not hold the thread up matters only on other hardware, and only if it is this many ticks old. */
static const uint64_t LEAST_SPARE_LAG = 1 << 23;

static __thread struct {
    uint64_t read_at, busy; /* the last reading of the time on a processor or asleep */
    uint64_t slept;
    uint64_t since;       /* the time is accounted for up to here */
    uint64_t waited;      /* since the last recorded call */
    struct causes causes; /* the next recorded call gets edges to these */
    uint32_t generation;
    bool is_new_thread, was_alone;
} own __attribute__((tls_model("initial-exec")));

static struct {
    _Atomic uint32_t generation;
    _Atomic uint64_t mark, time; /* the first cause of its start; the time is 0 if it is the job's first */
} process;

static uint64_t minus(uint64_t a, uint64_t b)
{
    return a - smaller(a, b);
}

/* Returns the ticks spent on a processor or asleep. A child of vfork asks for its parent's, whose memory it uses. */
static uint64_t busy_ticks(bool for_parent)
{
    enum { PID_SHIFT = 3, SCHEDULER_CLOCK = 2 };
    clockid_t clock =
        for_parent ? (clockid_t)(~(unsigned)tracer.pid << PID_SHIFT | SCHEDULER_CLOCK) : CLOCK_THREAD_CPUTIME_ID;
    return (uint64_t)((double)clock_nanoseconds(clock) / clock_nanoseconds_per_tick()) + own.slept;
}

static uint64_t time_in_calls(const struct thread *thread)
{
    uint64_t sum = 0;
    for (size_t e = 0; thread != NULL && thread->stream.state != NULL && e < TIMELINE_BUCKETS; e++)
        sum += thread->stream.state->timeline.buckets[e][TIME_COMMUNICATING] +
               thread->stream.state->timeline.buckets[e][TIME_IN_IO];
    return sum;
}

static uint64_t idle_since(const struct thread *thread)
{
    return clock_shared(thread == NULL ? 0 : thread->stream.state != NULL ? thread->stream.state->idle : thread->idle);
}

static void add_cause(struct causes *causes, struct cause cause, uint64_t now)
{
    struct cause *latest = &causes->items[1], *end = causes->items + causes->count;
    if (causes->count > 0 && minus(now, cause.time) < LEAST_SPARE_LAG)
        return;
    for (struct cause *known = causes->items; known < end; known++) {
        if (known->mark == cause.mark) {
            known->time = smaller(known->time, cause.time);
            return;
        }
        latest = known > causes->items && known->time > latest->time ? known : latest;
    }
    if (causes->count < WAIT_CAUSES)
        causes->items[causes->count++] = cause;
    else if (cause.time < latest->time)
        *latest = cause;
}

static struct causes causes_of(const struct notice *notice)
{
    struct causes causes = {smaller(RELAXED(notice->count), WAIT_CAUSES), RELAXED(notice->time), {{0, 0}}};
    for (size_t i = 0; i < causes.count; i++)
        causes.items[i] = (struct cause){RELAXED(notice->marks[i]), RELAXED(notice->times[i])};
    return causes;
}

/* Returns what may have ended a wait between two times: the ends of the process's threads and children, or the last
 * long call of another stream if such calls fill at least a quarter of the wait. */
static struct causes find_causes(uint64_t from, uint64_t until, uint64_t blocked)
{
    enum { LEAST_PART = 4 };
    const struct notices *notices = &shared_state->notices;
    struct causes ends = {0}, call = {0};
    uint64_t in_calls = 0, count = RELAXED(notices->count);
    for (uint64_t number = count; number > minus(count, WAIT_NOTICES); number--) {
        const struct notice *notice = &notices->items[number % WAIT_NOTICES];
        if (ACQUIRED(notice->number) != number)
            continue;
        struct causes told = causes_of(notice);
        uint64_t length = RELAXED(notice->length), audience = RELAXED(notice->audience);
        /* A later notice may have taken its place meanwhile. */
        atomic_thread_fence(memory_order_acquire);
        if (RELAXED(notice->number) != number || told.time > until)
            continue;
        if (told.time <= from)
            break;
        if (length > 0 && ends.count == 0) {
            in_calls += smaller(length, told.time - from);
            call = call.count == 0 ? told : call;
        } else if (audience == (uint64_t)tracer.pid) {
            ends.time = larger(ends.time, told.time);
            for (const struct cause *cause = told.items; cause < told.items + told.count; cause++)
                add_cause(&ends, (struct cause){cause->mark, cause->time + (ends.time - told.time)}, until);
        }
    }
    return in_calls * LEAST_PART >= blocked ? call : ends;
}

static void take_causes(uint64_t from, uint64_t until, uint64_t blocked)
{
    struct causes found = blocked < WAIT_SHORTEST ? (struct causes){0} : find_causes(from, until, blocked);
    uint64_t waited = smaller(blocked, minus(found.time, from));
    if (found.count == 0 || waited < WAIT_SHORTEST)
        return;
    if (own.causes.count > 0)
        add_cause(&found, (struct cause){own.causes.items[0].mark, own.causes.items[0].time + waited}, until);
    own.causes = found;
    own.waited += waited;
}

/* The tracer did not see the thread start. It assumes the latest start that the thread's CPU time allows. */
static void begin_thread(uint64_t now)
{
    struct cause first = order_first_cause();
    first = first.mark != 0 ? (struct cause){first.mark, clock_shared(first.time)}
                            : (struct cause){process.mark, process.time != 0 ? process.time : clock_shared(0)};
    own.busy = busy_ticks(false);
    own.read_at = own.since = now;
    own.is_new_thread = true;
    own.causes = (struct causes){1, now, {first}};
    uint64_t birth = minus(now, own.busy);
    take_causes(first.time, birth, minus(birth, first.time));
    own.waited = minus(birth, idle_since(this_thread));
}

static void account(const struct thread *thread, uint64_t now, bool for_parent)
{
    if (own.generation != RELAXED(process.generation))
        own.causes.count = own.waited = 0;
    own.generation = RELAXED(process.generation);
    if (own.read_at == 0) {
        begin_thread(now);
        return;
    }
    uint64_t since = larger(own.since, idle_since(thread));
    if (minus(now, since) < WAIT_SHORTEST)
        return;
    /* CPU time is read after each long call, so the time from that reading to the gap was spent on a processor. A
     * thread that was alone took no such readings, and may have been blocked in any of its calls. */
    uint64_t before = minus(minus(since, own.read_at), own.was_alone ? time_in_calls(thread) : 0);
    uint64_t busy = busy_ticks(for_parent);
    take_causes(since, now, minus(now - since, minus(busy, own.busy + before)));
    own.busy = busy;
    own.read_at = own.since = now;
    own.was_alone = !tracer.keeps_order;
}

struct causes waits_causes(void)
{
    const struct thread *thread = this_thread;
    if (tracer.clock == CLOCK_OFF)
        return (struct causes){0};
    uint64_t now = clock_shared(clock_ticks());
    account(thread, now, tracer_is_in_child());
    struct causes causes = own.causes;
    uint64_t finished = thread == NULL ? 0 : thread->order.finished;
    if (finished != 0 || causes.count == 0)
        add_cause(&causes,
                  (struct cause){finished == 0 ? 0 : mark_of(thread->order.stream_id, finished),
                                 idle_since(thread) + own.waited},
                  now);
    causes.time = now;
    return causes;
}

static uint64_t post(struct causes causes, uint64_t time, uint64_t length, uint64_t audience)
{
    struct notices *notices = &shared_state->notices;
    uint64_t number = ++notices->count;
    struct notice *notice = &notices->items[number % WAIT_NOTICES];
    SET_RELAXED(notice->number, 0);
    atomic_thread_fence(memory_order_release);
    SET_RELAXED(notice->time, time);
    SET_RELAXED(notice->length, length);
    SET_RELAXED(notice->audience, audience);
    SET_RELAXED(notice->count, causes.count);
    for (size_t i = 0; i < causes.count; i++) {
        SET_RELAXED(notice->marks[i], causes.items[i].mark);
        SET_RELAXED(notice->times[i], causes.items[i].time + (time - causes.time));
    }
    SET_RELEASED(notice->number, number);
    return number;
}

uint64_t waits_post(struct causes causes, uint64_t audience)
{
    return causes.count == 0 ? 0 : post(causes, clock_shared(clock_ticks()), 0, audience);
}

struct causes waits_read(uint64_t number)
{
    const struct notice *notice = &shared_state->notices.items[number % WAIT_NOTICES];
    return number != 0 && notice->number == number ? causes_of(notice) : (struct causes){0};
}

void waits_begin(struct causes causes)
{
    uint64_t now = clock_shared(clock_ticks());
    for (size_t i = 0; i < causes.count; i++)
        causes.items[i].time += minus(now, causes.time);
    memset(&own, 0, sizeof own);
    own.causes = causes;
    own.generation = process.generation;
    own.read_at = own.since = now;
    own.busy = tracer.clock == CLOCK_OFF ? 0 : busy_ticks(false);
    own.was_alone = !tracer.keeps_order;
    process.mark = causes.count > 0 ? causes.items[0].mark : 0;
    process.time = causes.count > 0 ? causes.items[0].time : 0;
}

void waits_forget(void)
{
    process.mark = process.time = 0;
    process.generation++;
}

void waits_note_sleep(uint64_t since)
{
    own.slept += minus(clock_ticks(), since);
}

void waits_before_call(const struct thread *thread)
{
    account(thread, clock_shared(thread->entered), false);
}

static int64_t lag_of(uint64_t ticks, double nanoseconds_per_tick)
{
    return log_scale_code(1 + (double)ticks * nanoseconds_per_tick / 1000, EDGE_LAG_BITS);
}

void waits_add_edges(struct thread *thread, uint64_t start)
{
    if (LIKELY(own.causes.count == 0) || own.generation != RELAXED(process.generation))
        return;
    double scale = clock_nanoseconds_per_tick();
    int64_t at = (int64_t)thread->stream.state->order.calls;
    uint64_t now = clock_shared(start);
    for (const struct cause *cause = own.causes.items; cause < own.causes.items + own.causes.count; cause++)
        stream_add_edge(&thread->stream,
                        (struct edge){at, cause->mark == 0 ? EDGE_START : (int64_t)mark_stream(cause->mark),
                                      (int64_t)mark_count(cause->mark), lag_of(minus(now, cause->time), scale)});
    /* A program's causes cover all the time before its first call. */
    if (at > 0 || own.is_new_thread)
        stream_add_edge(&thread->stream,
                        (struct edge){at, EDGE_BUSY, 0, lag_of(minus(now, idle_since(thread) + own.waited), scale)});
    own.causes.count = own.waited = 0;
    own.is_new_thread = false;
}

void waits_after_long_call(const struct thread *thread, uint64_t start, uint64_t end)
{
    uint64_t time = clock_shared(end);
    post((struct causes){1, time, {{mark_of(thread->order.stream_id, thread->order.finished), time}}}, time,
         end - start, 0);
    own.busy = busy_ticks(false);
    own.read_at = time;
    own.was_alone = false;
}
