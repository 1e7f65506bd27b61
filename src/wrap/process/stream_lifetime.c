/* The part of stream_order.h that gives streams their ids and parents, and notes when they end. */
#include "wrap/process/stream_order.h"

#include "wrap/core/thread.h"
#include "wrap/core/tracer.h"
#include "wrap/process/shared_state.h"

static struct {
    struct thread *_Atomic first; /* the only thread with calls, until tracer.keeps_order is set */
    struct order_parent parent;
    atomic_bool has_active_threads; /* besides the first */
} process;

static uint64_t mark_of_thread(const struct thread *thread)
{
    uint64_t finished = thread->order.finished;
    return finished != 0 ? mark_of(thread->order.stream_id, finished) : thread->order.parent;
}

struct order_parent order_for_child(bool reserve_number)
{
    struct thread *thread = this_thread != NULL ? this_thread : process.first;
    if (this_thread != NULL && this_thread->order.is_idle)
        order_activate_thread(this_thread);
    tracer.keeps_order = true;
    if (this_thread != NULL)
        this_thread->order.has_children = true;
    tracer_end_repeats();
    return (struct order_parent){thread != NULL ? mark_of_thread(thread) : process.parent.mark,
                                 reserve_number ? ++shared_state->logical_clock : 0};
}

void order_inherit(struct order_parent parent)
{
    process.parent = parent;
    tracer.keeps_order = true;
}

void order_forget(void)
{
    process.first = NULL;
    tracer.has_threads = tracer.keeps_order = process.has_active_threads = false;
    process.parent = (struct order_parent){0};
}

struct cause order_first_cause(void)
{
    const struct thread *first = process.first;
    uint64_t calls = first == NULL || first == this_thread ? 0 : first->order.timed_calls;
    return calls == 0 ? (struct cause){0, 0}
                      : (struct cause){mark_of(first->order.stream_id, calls), first->order.timed_at};
}

void order_leave_tree(uint64_t logical_clock)
{
    struct thread *thread = process.first;
    process.parent = (struct order_parent){0};
    tracer_end_repeats();
    waits_forget();
    if (process.has_active_threads) {
        /* Each thread notices the new generation, and forgets where its access records were. */
        shared_state->logical_clock = logical_clock;
        shared_state->conflicts.generation = 1U << 31;
        return;
    }
    tracer.keeps_order = false;
    if (thread == NULL)
        return;
    thread->order = (struct order_state){.finished = thread->order.finished, .is_main = thread->order.is_main};
    if (thread->stream.state != NULL)
        thread->stream.state->order = (struct stream_order){.calls = thread->stream.state->order.calls};
}

void order_attach_thread(struct thread *thread, bool is_main)
{
    struct order_state *order = &thread->order;
    struct thread *first = NULL;
    if (atomic_compare_exchange_strong(&process.first, &first, thread)) {
        uint64_t reserved = process.parent.stream_id;
        *order = (struct order_state){.parent = process.parent.mark, .is_main = is_main};
        order->stream_id = reserved != 0 ? reserved : tracer.keeps_order ? ++shared_state->logical_clock : 0;
        return;
    }
    tracer.has_threads = true;
    tracer_end_repeats();
    order->is_main = is_main;
    order->is_idle = true;
    /* A thread that takes over an ended thread's stream keeps that stream's id. */
    if (thread->stream.state != NULL)
        order_activate_thread(thread);
    else
        order->stream_id = 0;
}

/* The thread depends on all that the first has done so far, so nothing is lost by keeping no order until now. */
void order_activate_thread(struct thread *thread)
{
    struct order_state *order = &thread->order;
    order->is_idle = false;
    process.has_active_threads = tracer.keeps_order = true;
    tracer_end_repeats();
    order->parent = mark_of_thread(process.first);
    order->ends = shared_state->ends;
    order->has_children = false;
    if (order->stream_id == 0)
        order->stream_id = ++shared_state->logical_clock;
}

void order_renew_stream(struct thread *thread)
{
    struct order_state *order = &thread->order;
    if (order->is_idle)
        return;
    *order = (struct order_state){.parent = mark_of_thread(thread),
                                  .stream_id = ++shared_state->logical_clock,
                                  .is_main = order->is_main,
                                  .has_children = order->has_children};
    order->parent = tracer.keeps_order ? order->parent : 0;
}

void order_end(const struct thread *thread, bool is_for_good)
{
    uint64_t number = thread->order.stream_id;
    if (!tracer.keeps_order || thread->order.finished == 0)
        return;
    shared_state->ends++;
    shared_state->order_changes++;
    if (is_for_good && number < SHARED_STREAMS)
        shared_state->has_ended[number / 64] |= (uint64_t)1 << number % 64;
}

void order_open_stream(struct thread *thread)
{
    struct stream_order *stored = &thread->stream.state->order;
    if (thread->order.is_idle)
        order_activate_thread(thread);
    stored->stream_id = stored->end_clock = thread->order.stream_id;
}
