#include "convert/strace/call_order.h"

#include "convert/strace/call_queue.h"

/* The access record of one thread: what the thread has done to a file since the file was last changed. */
struct access_record {
    struct access_record *next;
    const struct logged_thread *thread; /* NULL if it is not on the subject's list */
    uint64_t last[EARLIER_ACCESSES];    /* call numbers */
    int64_t low, high;                  /* the range of all its writes */
    uint64_t queries_seen;
};

static void add_barrier_edge(struct logged_job *logged, struct logged_thread *thread, uint64_t barrier)
{
    if (barrier > thread->barrier) {
        thread->barrier = ++logged->logical_clock;
        queue_add_edge(logged, thread, EDGE_BARRIER, thread->barrier);
    }
}

static void depend_on(struct logged_job *logged, struct logged_thread *thread, struct mark mark)
{
    if (mark.calls == 0 || mark.thread == thread)
        return;
    if (mark.thread->has_ended) {
        add_barrier_edge(logged, thread, mark.thread->end_clock + 1);
        return;
    }
    size_t size = EDGE_PREDICTORS * sizeof *thread->known;
    if (thread->known == NULL)
        thread->known = memset(pool_room(logged->store, &thread->known_buffer, size), 0, size);
    struct mark *known = &thread->known[mark.thread->stream_id % EDGE_PREDICTORS];
    if (known->thread != mark.thread || known->calls < mark.calls)
        queue_add_edge(logged, thread, (int64_t)mark.thread->stream_id, (*known = mark).calls);
}

static struct access_record *access_record_of(struct logged_job *logged, const struct logged_thread *thread,
                                              struct resource *resource)
{
    if (resource->access_record != NULL && resource->access_record->thread == thread)
        return resource->access_record;
    uint64_t key = (uint64_t)arena_ref(logged->arena, resource) << 32 | arena_ref(logged->arena, thread);
    uint64_t place = table_get(logged->arena, &logged->access_record, key);
    if (place == 0) {
        place = arena_ref(logged->arena, ARENA_NEW(logged->arena, struct access_record, 1));
        table_put(logged->arena, &logged->access_record, key, place);
    }
    struct access_record *own = arena_at(logged->arena, (ref)place);
    if (own->thread == NULL) {
        *own = (struct access_record){resource->access_record, thread, .low = INT64_MAX};
        resource->access_record = own;
    }
    return own;
}

/* Adds edges to other threads' accesses. Drops the records of threads that have ended, or all after a change. */
static void follow_others(struct logged_job *logged, struct logged_thread *thread, struct resource *resource,
                          struct access access)
{
    for (struct access_record **link = &resource->access_record, *other; (other = *link) != NULL;) {
        enum earlier_access which;
        if (access_follows(access, other->low, other->high, &which))
            depend_on(logged, thread, (struct mark){other->thread, other->last[which]});
        if (other->thread->has_ended)
            resource->barrier = larger(resource->barrier, other->thread->end_clock + 1);
        if (access.effect == EFFECT_CHANGE || other->thread->has_ended) {
            other->thread = NULL;
            *link = other->next;
        } else {
            link = &other->next;
        }
    }
}

void order_touch(struct logged_job *logged, struct logged_thread *thread, struct resource *resource, enum effect effect,
                 int64_t offset, int64_t bytes)
{
    struct access access = access_to_range(effect, offset, bytes);
    uint64_t call = thread->calls + 1;
    if (thread->calls == 0)
        depend_on(logged, thread, thread->parent);
    add_barrier_edge(logged, thread, thread->awaited);
    depend_on(logged, thread, resource->changed);
    if (effect != EFFECT_USE)
        add_barrier_edge(logged, thread, resource->barrier);
    if (effect == EFFECT_CHANGE) {
        follow_others(logged, thread, resource, access);
        resource->changed = (struct mark){thread, call};
        resource->size_queries = resource->has_writers = 0;
        return;
    }
    struct access_record *own = access_record_of(logged, thread, resource);
    if (access_may_conflict(effect, resource->has_writers, own->queries_seen != resource->size_queries))
        follow_others(logged, thread, resource, access);
    own->last[LAST_USE] = call;
    if (effect == EFFECT_QUERY_SIZE) {
        own->last[LAST_QUERY] = call;
        resource->size_queries++;
    } else if (effect == EFFECT_WRITE) {
        own->last[LAST_WRITE] = call;
        own->low = access.low < own->low ? access.low : own->low;
        own->high = access.high > own->high ? access.high : own->high;
        own->queries_seen = resource->size_queries;
        resource->has_writers = true;
    }
}

void order_touch_path(struct logged_job *logged, struct logged_thread *thread, struct path *path, enum effect effect)
{
    for (struct path *above = path->parent; above != NULL && above->parent != NULL; above = above->parent)
        order_touch(logged, thread, &above->resource, access_to_directory(effect, above == path->parent).effect, -1, 0);
    order_touch(logged, thread, &path->resource, effect, -1, 0);
}
