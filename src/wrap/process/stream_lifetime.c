/* The part of stream_order.h that gives streams their ids and parents, and notes when they end. */
#include "wrap/process/stream_order.h"

#include "wrap/core/thread.h"
#include "wrap/core/tracer.h"
#include "wrap/process/shared_state.h"

static struct {
    struct thread *_Atomic first; /* the only thread, until tracer.keeps_order is set */
    struct heritage heritage;
} actors;

static uint64_t mark_of_thread(const struct thread *thread)
{
    uint64_t settled = thread->actor.settled;
    return settled != 0 ? mark_of(thread->actor.number, settled) : thread->actor.parent;
}

struct heritage order_bequeath(bool reserve_number)
{
    struct thread *thread = this_thread != NULL ? this_thread : actors.first;
    tracer.keeps_order = true;
    if (this_thread != NULL)
        this_thread->actor.has_children = true;
    tracer_end_echoes();
    return (struct heritage){thread != NULL ? mark_of_thread(thread) : actors.heritage.parent,
                             reserve_number ? ++board->epoch : 0};
}

void order_inherit(struct heritage heritage)
{
    actors.heritage = heritage;
    tracer.keeps_order = true;
}

void order_forget(void)
{
    actors.first = NULL;
    tracer.has_threads = tracer.keeps_order = false;
    actors.heritage = (struct heritage){0};
}

struct cause order_first_cause(void)
{
    const struct thread *first = actors.first;
    uint64_t calls = first == NULL || first == this_thread ? 0 : first->actor.timed_calls;
    return calls == 0 ? (struct cause){0, 0}
                      : (struct cause){mark_of(first->actor.number, calls), first->actor.timed_at};
}

void order_go_alone(uint64_t epoch)
{
    struct thread *thread = actors.first;
    actors.heritage = (struct heritage){0};
    tracer_end_echoes();
    waits_forget();
    if (tracer.has_threads) {
        /* Each thread notices the new generation, and forgets where its access records were. */
        board->epoch = epoch;
        board->conflicts.generation = 1U << 31;
        return;
    }
    tracer.keeps_order = false;
    if (thread == NULL)
        return;
    thread->actor = (struct actor){.settled = thread->actor.settled, .is_main = thread->actor.is_main};
    if (thread->stream.state != NULL)
        thread->stream.state->order = (struct stream_order){.calls = thread->stream.state->order.calls};
}

void order_birth(struct thread *thread, bool is_main)
{
    struct actor *actor = &thread->actor;
    struct thread *first = NULL;
    if (atomic_compare_exchange_strong(&actors.first, &first, thread)) {
        uint64_t reserved = actors.heritage.number;
        *actor = (struct actor){.parent = actors.heritage.parent, .is_main = is_main};
        actor->number = reserved != 0 ? reserved : tracer.keeps_order ? ++board->epoch : 0;
        return;
    }
    tracer.has_threads = tracer.keeps_order = true;
    tracer_end_echoes();
    actor->parent = mark_of_thread(first);
    actor->is_main = is_main;
    actor->ends = board->ends;
    /* A thread that takes over an ended thread's stream keeps that stream's id. */
    actor->has_children = false;
    if (thread->stream.state == NULL)
        actor->number = ++board->epoch;
}

void order_rebirth(struct thread *thread)
{
    struct actor *actor = &thread->actor;
    *actor = (struct actor){.parent = mark_of_thread(thread),
                            .number = ++board->epoch,
                            .is_main = actor->is_main,
                            .has_children = actor->has_children};
    actor->parent = tracer.keeps_order ? actor->parent : 0;
}

void order_end(const struct thread *thread, bool is_for_good)
{
    uint64_t number = thread->actor.number;
    if (!tracer.keeps_order || thread->actor.settled == 0)
        return;
    board->ends++;
    board->news++;
    if (is_for_good && number < BOARD_ACTORS)
        board->has_ended[number / 64] |= (uint64_t)1 << number % 64;
}

void order_open_stream(struct thread *thread)
{
    struct stream_order *stored = &thread->stream.state->order;
    stored->stream_id = stored->end_clock = thread->actor.number;
}
