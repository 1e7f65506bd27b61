/* The steps by which a generated stub records a call. The steps in parentheses come from src/gen/kinds.def.
 *
 *     call_enter     returns NULL if the stub is to make the real call and nothing else
 *     (before)       each parameter saves what the real call would overwrite
 *     call_start
 *     the real call  further stubs may run inside it
 *     call_stop      returns false if recording has ended meanwhile
 *     (track)        each parameter updates the tracer's tables, whether or not the call is recorded
 *     call_select    finds the call's token. If it succeeds, (put) stores each value, and call_commit follows
 *     (release)
 *     call_leave */
#pragma once

#include "format/constants.h"
#include "wrap/core/thread.h"
#include "wrap/core/tracer.h"

#include <errno.h>

#define AS_FUNCTION_ID(name, descriptor, reason) FUNCTION_##name,
enum function_id { RONDO_FUNCTIONS(AS_FUNCTION_ID) FUNCTION_COUNT };

struct call *call_enter_unusual(enum function_id function, enum layer layer, const void *caller, uintptr_t frame);
ref call_find_site(struct call *call, struct call_stack *stack);
bool call_find_token(struct call *call, struct cached_token *cached, struct cached_token key, ref site);
bool call_find_active_call(const struct call *call, struct cached_active_call *cached);
void call_add_paths(struct call *call);
/* Counts a call that cannot be recorded for lack of memory. */
void call_lose(struct call *call);
/* Ends the innermost call, which never returned because of longjmp, an exception or the thread's end. */
void call_abandon(struct thread *thread);

/* See repeat_path.h. The first fills in calls[0] from thread->repeating. The second ends a token's repeat. */
void repeat_expand_call(struct thread *thread);
void repeat_end(struct token *token);

const char *function_descriptor(enum function_id function);

/* Marks the thread as busy in the tracer. Returns false if recording has ended. See threads_pause(). */
ALWAYS_INLINE bool thread_begin_work(struct thread *thread)
{
    SET_RELAXED(thread->busy, true);
    IN_ORDER();
    return LIKELY(tracer_is_recording()) || thread_wait_to_work(thread);
}

ALWAYS_INLINE void thread_end_work(struct thread *thread)
{
    IN_ORDER();
    SET_RELEASED(thread->busy, false);
}

ALWAYS_INLINE struct call *call_prepare(struct thread *thread, enum function_id function, enum layer layer,
                                        const struct known_caller *known, uintptr_t frame)
{
    struct call *call = &thread->calls[thread->depth];
    thread->calls[0].is_known = false;
    call->thread = thread;
    call->return_address = known->caller;
    call->caller = site_caller(&thread->sites, known, frame);
    call->frame = frame;
    call->function = function;
    call->layer = layer;
    call->depth = thread->depth++;
    call->level = 0;
    call->wanted = !layer_is_libc(layer); /* a libc call is wanted only once it proves to be on a file */
    call->may_adopt = true;
    call->ok = call->pushed = false;
    call->name_count = 0;
    call->names[0].name = call->names[1].name = 0;
    call->paths[0] = call->paths[1] = NULL;
    call->file = call->opened = NULL;
    call->last_path = NULL;
    call->token = NULL;
    call->creating = NULL;
    call->position_lock = NULL;
    call->effect = EFFECT_BY_ROLE;
    call->moves_descriptor = call->runs_callbacks = call->has_long_path = false;
    call->bytes = 0;
    call->overhead = 0;
    return call;
}

/* Reads the clock on entry, when one of the program's loads may still be waiting for a cache miss. A plain reading
 * counts that latency as the tracer's, and a fenced reading counts it as the program's. Untraced, the program would
 * overlap an unknown part of it with its next work. Using each reading for half of the calls halves the worst error. */
ALWAYS_INLINE void call_note_entry(struct thread *thread)
{
    enum { CALLS_IN_TURN = 64 };
    if (RELAXED(thread->order.finished) & CALLS_IN_TURN)
        clock_order_reading();
    thread->entered = clock_ticks();
}

ALWAYS_INLINE struct call *call_enter(enum function_id function, enum layer layer, const void *caller,
                                      const void *frame)
{
    struct thread *thread = this_thread;
    if (UNLIKELY(thread == NULL || RELAXED(thread->busy) || thread->depth > 0))
        return call_enter_unusual(function, layer, caller, (uintptr_t)frame);
    if (!thread_begin_work(thread))
        return NULL;
    call_note_entry(thread);
    const struct known_caller *known = site_identify_caller(&thread->sites, caller);
    if (layer_is_libc(layer) && UNLIKELY(known->origin != ORIGIN_PROGRAM)) {
        SET_RELEASED(thread->busy, false);
        return NULL;
    }
    return call_prepare(thread, function, layer, known, (uintptr_t)frame);
}

/* Writes the call's identity to the journal, so that recovery can name the call if it never returns. */
ALWAYS_INLINE void call_announce(struct stream_state *state, uint32_t depth, uint64_t active_call)
{
    if (UNLIKELY(RELAXED(state->hold) != 0))
        journal_file_wait_for_reader(state);
    state->active_calls[depth] = active_call;
}

/* Subtracts the tracer's own ticks from the gap or from the enclosing call. Exact times are not changed. */
ALWAYS_INLINE void call_discount(struct call *call, uint64_t from, uint64_t to)
{
    struct stream_state *state = call->thread->stream.state;
    uint64_t ticks = to - smaller(from, to);
    if (UNLIKELY(call->level > 0)) {
        call[-1].overhead += tracer.is_exact ? 0 : ticks;
    } else if (LIKELY(state != NULL)) {
        stream_add_overhead(state, ticks);
    } else {
        call->thread->idle += ticks;
    }
}

/* Call this before work on an array. A long one takes the tracer longer than it estimates for a known call. */
ALWAYS_INLINE void call_expect_items(struct call *call, int64_t count)
{
    enum { MANY = 32 };
    if (LIKELY(count <= MANY) || !call->is_known)
        return;
    if (!call->is_measured)
        call->thread->entered = clock_ticks();
    call->is_measured = true;
    call->is_sample = false;
}

ALWAYS_INLINE void call_start(struct call *call)
{
    struct cached_active_call *cached =
        &call->thread->active_call[((uintptr_t)call->caller + call->function) * 0x9e3779b97f4a7c15U >> 55];
    if (LIKELY(cached->caller == call->caller && cached->function == call->function) ||
        call_find_active_call(call, cached)) {
        call_announce(call->thread->stream.state, call->depth, cached->active_call);
        if (layer_is_libc(call->layer))
            call->thread->label->last_non_file_call = call->wanted ? 0 : cached->active_call;
    }
    if (UNLIKELY(call->thread->order.is_idle) && (call->wanted || call->last_path != NULL))
        order_activate_thread(call->thread);
    if (UNLIKELY(RELAXED(tracer.keeps_order)))
        order_before(call);
    call->start = clock_ticks();
    call_discount(call, call->thread->entered, call->start);
    thread_end_work(call->thread);
}

/* Releases what other threads and processes may be waiting for. */
ALWAYS_INLINE void call_release_locks(const struct call *call)
{
    if (LIKELY(((uintptr_t)call->creating | (uintptr_t)call->position_lock) == 0))
        return;
    if (call->creating != NULL)
        --*call->creating;
    if (call->position_lock != NULL)
        atomic_store_explicit(call->position_lock, false, memory_order_release);
}

ALWAYS_INLINE void call_resume_interrupted(struct thread *thread)
{
    if (UNLIKELY(thread->interrupted != NULL) && thread->depth == 0)
        this_thread = thread->interrupted;
}

ALWAYS_INLINE bool call_stop(struct call *call, const void *frame, bool ok, int error)
{
    /* A call on another stack, as in a signal handler, has taken this call for abandoned and reused its entry. */
    if (UNLIKELY(call->frame != (uintptr_t)frame)) {
        thread_lose_call(NULL);
        return false;
    }
    call->end = clock_ticks() - call->overhead;
    call->ok = ok;
    call->error = error;
    if (LIKELY(thread_begin_work(call->thread)))
        return true;
    call_release_locks(call);
    call->thread->depth = call->depth;
    call_resume_interrupted(call->thread);
    return false;
}

ALWAYS_INLINE bool call_is_recorded(const struct call *call)
{
    return call->wanted && tracer_records(call->layer);
}

ALWAYS_INLINE bool call_select(struct call *call)
{
    struct thread *thread = call->thread;
    if (UNLIKELY(!call_is_recorded(call))) {
        thread->skipped += !call->wanted && call->level == 0 && call->name_count > 0 && !call->has_long_path;
        if (thread->label != NULL)
            thread->label->skipped = thread->skipped;
        return false;
    }
    if (UNLIKELY(call->pushed)) {
        call->column = call->token->columns;
        return true;
    }
    if (call->paths[0] != NULL || call->paths[1] != NULL)
        call_add_paths(call);
    /* A nested call takes the call site of the outermost call. */
    const struct call *outermost = thread->calls;
    struct call_stack *stack = stack_find(&thread->sites, outermost->return_address, outermost->frame, true);
    thread->sites.previous = stack;
    ref site = LIKELY(stack != NULL && stack->site != 0) ? stack->site : call_find_site(call, stack);
    struct cached_token key = {(uint64_t)call->names[1].name << 32 | call->names[0].name,
                               (uint64_t)site << 32 | call->function << 8 | call->level, NULL};
    struct cached_token *cached = &thread->tokens[(key.names * 8191 + key.context) * 0x9e3779b97f4a7c15U >> 55];
    _Static_assert(TOKEN_CACHE == 1 << 9, "the index has nine bits");
    if (UNLIKELY(cached->names != key.names || cached->context != key.context || site == 0) &&
        !call_find_token(call, cached, key, site))
        return false;
    call->token = cached->token;
    call->column = call->token->columns;
    if (UNLIKELY(call->token->repeat.held != NULL))
        repeat_end(call->token);
    return true;
}

ALWAYS_INLINE void put(struct call *call, int64_t value)
{
    stream_put(&call->thread->stream, call->column++, value);
}

/* To store an array, put() its length, put_item() each column of each item, and then call_skip_columns(). */
static inline void put_item(struct call *call, size_t column, int64_t value)
{
    stream_put(&call->thread->stream, call->column + column, value);
}

static inline void call_skip_columns(struct call *call, size_t count)
{
    call->column += count;
}

/* Ends an array of unknown length, whose items were put first with put_item(call, 1, item). */
static inline void put_length(struct call *call, int64_t length)
{
    put(call, length);
    call_skip_columns(call, 1);
}

void call_push_outer(struct call *call);
void call_log_times(struct call *call);

static inline void call_commit(struct call *call)
{
    struct stream *stream = &call->thread->stream;
    if (UNLIKELY(call->depth > 0))
        call_push_outer(call);
    if (UNLIKELY(RELAXED(tracer.keeps_order)) && call->level == 0 && !call->pushed)
        waits_add_edges(call->thread, smaller(call->thread->entered, call->start));
    if (LIKELY(!call->pushed))
        stream_push(stream, call->token);
    else
        stream_finish_early(stream, call->token);
    if (UNLIKELY(tracer.is_exact))
        call_log_times(call);
    if (UNLIKELY(RELAXED(tracer.keeps_order)))
        order_after(call);
    if (LIKELY(call->depth == 0))
        SET_RELEASED(call->thread->order.finished, stream->state->order.calls);
    if (LIKELY(tracer.clock != CLOCK_OFF))
        stream_time(stream, call->token, call->start, call->end, (uint64_t)call->bytes);
    if (UNLIKELY(RELAXED(tracer.keeps_order)) && call->depth == 0 && call->end > call->start + WAIT_SHORTEST)
        waits_after_long_call(call->thread, call->start, call->end + call->overhead);
}

ALWAYS_INLINE void call_leave(struct call *call)
{
    struct order_state *order = &call->thread->order;
    uint64_t now = clock_ticks();
    call_discount(call, call->end, now);
    if (call->token != NULL && call->depth == 0) {
        /* This call wrote the trace, so the first gap of the thread's next stream begins only now. */
        if (UNLIKELY(call->thread->stream.state == NULL))
            call->thread->idle = now;
        SET_RELAXED(order->timed_at, now);
        SET_RELEASED(order->timed_calls, RELAXED(order->finished));
    }
    call_release_locks(call);
    if (LIKELY(call->thread->stream.state != NULL))
        call->thread->stream.state->active_calls[call->depth] = 0;
    call->thread->depth = call->depth;
    thread_end_work(call->thread);
    call_resume_interrupted(call->thread);
}
