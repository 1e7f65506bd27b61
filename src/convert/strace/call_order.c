#include "convert/strace/call_order.h"

#include "convert/strace/call_queue.h"

/* The access record of one thread: what the thread has done to a file since the file was last changed. */
struct dealings {
    struct dealings *next;
    const struct task_thread *thread; /* NULL if it is not on the subject's list */
    uint64_t last[EARLIER_ACCESSES];  /* call numbers */
    int64_t low, high;                /* the range of all its writes */
    uint64_t queries_seen;
};

static void add_barrier_edge(struct tasks *tasks, struct task_thread *thread, uint64_t gate)
{
    if (gate > thread->gate) {
        thread->gate = ++tasks->epoch;
        tape_add_edge(tasks, thread, EDGE_BARRIER, thread->gate);
    }
}

static void depend_on(struct tasks *tasks, struct task_thread *thread, struct mark mark)
{
    if (mark.calls == 0 || mark.thread == thread)
        return;
    if (mark.thread->has_ended) {
        add_barrier_edge(tasks, thread, mark.thread->end_clock + 1);
        return;
    }
    size_t size = EDGE_PREDICTORS * sizeof *thread->known;
    if (thread->known == NULL)
        thread->known = memset(loan_room(tasks->store, &thread->known_room, size), 0, size);
    struct mark *known = &thread->known[mark.thread->stream_id % EDGE_PREDICTORS];
    if (known->thread != mark.thread || known->calls < mark.calls)
        tape_add_edge(tasks, thread, (int64_t)mark.thread->stream_id, (*known = mark).calls);
}

static struct dealings *access_record_of(struct tasks *tasks, const struct task_thread *thread, struct subject *subject)
{
    if (subject->dealings != NULL && subject->dealings->thread == thread)
        return subject->dealings;
    uint64_t key = (uint64_t)arena_ref(tasks->arena, subject) << 32 | arena_ref(tasks->arena, thread);
    uint64_t place = table_get(tasks->arena, &tasks->dealings, key);
    if (place == 0) {
        place = arena_ref(tasks->arena, ARENA_NEW(tasks->arena, struct dealings, 1));
        table_put(tasks->arena, &tasks->dealings, key, place);
    }
    struct dealings *own = arena_at(tasks->arena, (ref)place);
    if (own->thread == NULL) {
        *own = (struct dealings){subject->dealings, thread, .low = INT64_MAX};
        subject->dealings = own;
    }
    return own;
}

/* Adds edges to other threads' accesses. Drops the records of threads that have ended, or all after a change. */
static void follow_others(struct tasks *tasks, struct task_thread *thread, struct subject *subject,
                          struct access access)
{
    for (struct dealings **link = &subject->dealings, *other; (other = *link) != NULL;) {
        enum earlier_access which;
        if (access_follows(access, other->low, other->high, &which))
            depend_on(tasks, thread, (struct mark){other->thread, other->last[which]});
        if (other->thread->has_ended)
            subject->gate = larger(subject->gate, other->thread->end_clock + 1);
        if (access.effect == EFFECT_CHANGE || other->thread->has_ended) {
            other->thread = NULL;
            *link = other->next;
        } else {
            link = &other->next;
        }
    }
}

void order_touch(struct tasks *tasks, struct task_thread *thread, struct subject *subject, enum effect effect,
                 int64_t offset, int64_t bytes)
{
    struct access access = access_to_range(effect, offset, bytes);
    uint64_t call = thread->calls + 1;
    if (thread->calls == 0)
        depend_on(tasks, thread, thread->parent);
    add_barrier_edge(tasks, thread, thread->awaited);
    depend_on(tasks, thread, subject->changed);
    if (effect != EFFECT_USE)
        add_barrier_edge(tasks, thread, subject->gate);
    if (effect == EFFECT_CHANGE) {
        follow_others(tasks, thread, subject, access);
        subject->changed = (struct mark){thread, call};
        subject->news = subject->has_writers = 0;
        return;
    }
    struct dealings *own = access_record_of(tasks, thread, subject);
    if (access_may_conflict(effect, subject->has_writers, own->queries_seen != subject->news))
        follow_others(tasks, thread, subject, access);
    own->last[LAST_USE] = call;
    if (effect == EFFECT_QUERY_SIZE) {
        own->last[LAST_QUERY] = call;
        subject->news++;
    } else if (effect == EFFECT_WRITE) {
        own->last[LAST_WRITE] = call;
        own->low = access.low < own->low ? access.low : own->low;
        own->high = access.high > own->high ? access.high : own->high;
        own->queries_seen = subject->news;
        subject->has_writers = true;
    }
}

void order_touch_path(struct tasks *tasks, struct task_thread *thread, struct path *path, enum effect effect)
{
    for (struct path *above = path->parent; above != NULL && above->parent != NULL; above = above->parent)
        order_touch(tasks, thread, &above->subject, access_to_directory(effect, above == path->parent).effect, -1, 0);
    order_touch(tasks, thread, &path->subject, effect, -1, 0);
}
