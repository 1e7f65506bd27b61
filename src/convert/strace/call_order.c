#include "convert/strace/call_order.h"

#include "convert/strace/call_queue.h"

/* What one thread has done to a subject since that last changed. */
struct dealings {
    struct dealings *next;
    const struct task_thread *thread; /* NULL if it is not on the subject's list */
    uint64_t used, wrote, surveyed;   /* numbers of calls */
    int64_t low, high;                /* of what it wrote */
    uint64_t news_seen;
};

static void pass_gate(struct tasks *tasks, struct task_thread *thread, uint64_t gate)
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
        pass_gate(tasks, thread, mark.thread->end_clock + 1);
        return;
    }
    size_t size = EDGE_PREDICTORS * sizeof *thread->known;
    if (thread->known == NULL)
        thread->known = memset(loan_room(tasks->store, &thread->known_room, size), 0, size);
    struct mark *known = &thread->known[mark.thread->stream_id % EDGE_PREDICTORS];
    if (known->thread != mark.thread || known->calls < mark.calls)
        tape_add_edge(tasks, thread, (int64_t)mark.thread->stream_id, (*known = mark).calls);
}

static struct dealings *dealings_of(struct tasks *tasks, const struct task_thread *thread, struct subject *subject)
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

/* Drops from the list those that have ended, and after a change all. */
static void follow_others(struct tasks *tasks, struct task_thread *thread, struct subject *subject, enum touch touch,
                          int64_t low, int64_t high)
{
    for (struct dealings **link = &subject->dealings, *other; (other = *link) != NULL;) {
        bool overlaps = other->low < high && low < other->high;
        uint64_t calls = touch == TOUCH_CHANGE  ? other->used
                         : touch == TOUCH_WRITE ? other->surveyed
                         : overlaps             ? other->wrote
                                                : 0;
        depend_on(tasks, thread, (struct mark){other->thread, calls});
        if (other->thread->has_ended)
            subject->gate = larger(subject->gate, other->thread->end_clock + 1);
        if (touch == TOUCH_CHANGE || other->thread->has_ended) {
            other->thread = NULL;
            *link = other->next;
        } else {
            link = &other->next;
        }
    }
}

void order_touch(struct tasks *tasks, struct task_thread *thread, struct subject *subject, enum touch touch,
                 int64_t offset, int64_t bytes)
{
    int64_t low = offset < 0 || touch == TOUCH_SURVEY ? 0 : offset;
    int64_t high = offset < 0 || touch == TOUCH_SURVEY ? INT64_MAX : wrapping_add(offset, bytes);
    uint64_t call = thread->calls + 1;
    if (thread->calls == 0)
        depend_on(tasks, thread, thread->parent);
    pass_gate(tasks, thread, thread->awaited);
    depend_on(tasks, thread, subject->changed);
    if (touch != TOUCH_USE)
        pass_gate(tasks, thread, subject->gate);
    if (touch == TOUCH_CHANGE) {
        follow_others(tasks, thread, subject, touch, low, high);
        subject->changed = (struct mark){thread, call};
        subject->news = subject->has_writers = 0;
        return;
    }
    struct dealings *own = dealings_of(tasks, thread, subject);
    if (touch == TOUCH_WRITE ? own->news_seen != subject->news : touch != TOUCH_USE && subject->has_writers)
        follow_others(tasks, thread, subject, touch, low, high);
    own->used = call;
    if (touch == TOUCH_SURVEY) {
        own->surveyed = call;
        subject->news++;
    } else if (touch == TOUCH_WRITE) {
        *own = (struct dealings){own->next,
                                 thread,
                                 call,
                                 call,
                                 own->surveyed,
                                 low < own->low ? low : own->low,
                                 high > own->high ? high : own->high,
                                 subject->news};
        subject->has_writers = true;
    }
}

void order_touch_path(struct tasks *tasks, struct task_thread *thread, struct path *path, enum touch touch)
{
    for (struct path *above = path->parent; above != NULL && above->parent != NULL; above = above->parent)
        order_touch(tasks, thread, &above->subject,
                    touch == TOUCH_CHANGE && above == path->parent ? TOUCH_WRITE : TOUCH_USE, -1, 0);
    order_touch(tasks, thread, &path->subject, touch, -1, 0);
}
