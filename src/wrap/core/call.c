/* The steps of call.h that most calls do not need, and that are therefore not inlined. */
#include "wrap/core/call.h"

#include "format/token_traits.h"
#include "wrap/core/unwinding.h"
#include "wrap/process/process_tree.h"
#include "wrap/process/shared_state.h"

#include <sys/auxv.h>

#define AS_DESCRIPTOR(name, descriptor, reason) descriptor,
static const char *const DESCRIPTORS[] = {RONDO_FUNCTIONS(AS_DESCRIPTOR)};

const char *function_descriptor(enum function_id function)
{
    return DESCRIPTORS[function];
}

void call_lose(struct call *call)
{
    if (call->is_known)
        call->thread->entered = clock_ticks();
    call->wanted = call->is_known = false;
    call->name_count = 0;
    thread_lose_call(call->thread);
    shared_state->faults.lacks_memory = true;
}

/* Stores a failure for a call whose token is in the stream already. Without values of its own, the call would be read
 * with those of the next call that has the same token. */
static void put_failure(struct call *call)
{
    enum { UNNAMED_ERROR = 999 };
    struct layout layout;
    layout_parse(slice_of_string(DESCRIPTORS[call->function]), &layout);
    for (const struct param_layout *param = layout.params; param < layout.params + layout.param_count; param++) {
        bool is_offset = param->kind->coding == CODING_OFFSET;
        bool is_result = param->is_derived && slice_equal(param->name, slice_of_string("return"));
        call->column = call->token->columns + param->column;
        for (size_t c = 0; c < (param->is_array || is_offset ? 1 : param->kind->columns); c++)
            put(call, param->is_array ? -1 : is_result ? UNNAMED_ERROR : is_offset);
    }
    stream_finish_early(&call->thread->stream, call->token);
}

void call_abandon(struct thread *thread)
{
    struct call *call = &thread->calls[--thread->depth];
    call_release_locks(call);
    if (call->pushed && call->wanted) {
        if (call->token->repeat.held != NULL)
            repeat_end(call->token);
        put_failure(call);
        thread_lose_call(thread);
    }
    if (thread->stream.state != NULL)
        thread->stream.state->active_calls[call->depth] = 0;
    call->creating = NULL;
    call->position_lock = NULL;
    call->frame = 0;
}

/* A library's calls to itself show how it works, not what the job did. Calls from the program's callbacks do count. */
static bool is_internal(struct thread *thread, enum layer layer, enum origin origin)
{
    for (const struct call *outer = thread->calls; outer < thread->calls + thread->depth; outer++)
        if ((layer_is_library(layer) && outer->layer == layer) ||
            (layer_is_mpi(layer) && layer_is_mpi(outer->layer) && (origin != ORIGIN_PROGRAM || !tracer.mpi_is_shared)))
            return true;
    return origin == ORIGIN_TRANSPORT;
}

static struct call *enter_nested(struct thread *thread, enum function_id function, enum layer layer, const void *caller,
                                 uintptr_t frame)
{
    const struct call *outer = &thread->calls[thread->depth - 1];
    const struct known_caller *known = site_identify_caller(&thread->sites, caller);
    enum origin origin = known->origin;
    if (is_internal(thread, layer, origin))
        return NULL;
    bool outer_is_skipped = !outer->wanted && outer->name_count > 0;
    if ((layer_is_libc(outer->layer) && !outer_is_skipped) || thread->depth == CALL_DEPTHS) {
        /* This call comes from a callback or, in a static program, from the C library's work for the outer call. */
        if (getauxval(AT_BASE) != 0 || (outer->layer == LAYER_POSIX && outer->file != NULL))
            thread_lose_call(thread);
        return NULL;
    }
    if (thread->calls[0].start == NOT_TIMED)
        thread->calls[0].start = thread->entered;
    struct call *call = call_prepare(thread, function, layer, known, frame);
    call->level = outer->level + call_is_recorded(outer);
    call->may_adopt = outer->layer != LAYER_MPI || layer_is_mpi(layer) ||
                      (outer->runs_callbacks && origin == ORIGIN_PROGRAM && tracer.mpi_is_shared);
    return call;
}

/* Returns whether a signal handler makes this call while its thread is in the tracer or in another traced call. */
static bool interrupts(struct thread *thread, const void *caller, uintptr_t frame)
{
    if (thread->busy)
        return origin_identify(caller).origin == ORIGIN_PROGRAM && unwind_finds_handler(caller, frame, NULL);
    if (thread->depth == 0)
        return false;
    SET_RELAXED(thread->busy, true);
    IN_ORDER();
    const void *outer =
        thread->repeating != NULL ? thread->repeating->caller : thread->calls[thread->depth - 1].return_address;
    bool is_handler = site_identify_caller(&thread->sites, caller)->origin == ORIGIN_PROGRAM &&
                      unwind_finds_handler(caller, frame, outer);
    thread_end_work(thread);
    return is_handler;
}

static struct call *enter_unusual(enum function_id function, enum layer layer, const void *caller, uintptr_t frame);

/* Records the handler as if it were another thread. It must not wait for a lock that the interrupted code may hold. */
static struct call *enter_from_handler(enum function_id function, enum layer layer, const void *caller, uintptr_t frame)
{
    struct thread *thread = this_thread;
    bool may_go_on = !thread->busy || (tracer_is_recording() && !descriptors_stay_locked());
    struct thread *other = may_go_on && !tracer_is_in_child() ? thread_for_handlers(thread) : NULL;
    if (other == NULL) {
        thread_lose_call(thread);
        return NULL;
    }
    other->interrupted = thread;
    this_thread = other;
    struct call *call = enter_unusual(function, layer, caller, frame);
    if (call == NULL)
        this_thread = thread;
    return call;
}

static struct call *enter_unusual(enum function_id function, enum layer layer, const void *caller, uintptr_t frame)
{
    tracer_start();
    if (!tracer_is_active())
        return NULL;
    uint64_t entered = clock_ticks();
    struct thread *thread = this_thread;
    bool is_posix = layer_is_libc(layer);
    if (thread == NULL && is_posix && (origin_identify(caller).origin != ORIGIN_PROGRAM || tracer_is_in_child()))
        return NULL;
    if (thread != NULL && is_posix && interrupts(thread, caller, frame))
        return enter_from_handler(function, layer, caller, frame);
    if (thread == NULL)
        thread = thread_attach();
    if (thread == NULL || thread->busy) {
        /* The thread is busy if the tracer itself is calling MPI, or if the program has jumped out of the tracer.
         * It is also busy within fork(), where UCX flushes its log. */
        if (thread == NULL || (is_posix && !thread->uses_mpi && origin_identify(caller).origin != ORIGIN_TRANSPORT))
            thread_lose_call(thread);
        if (thread == NULL)
            shared_state->faults.lacks_memory = true;
        return NULL;
    }
    if (!thread_begin_work(thread))
        return NULL;
    thread->entered = entered;
    if (thread->repeating != NULL)
        repeat_expand_call(thread);
    /* An unfinished call whose frame is not above this one was left by longjmp. */
    while (thread->depth > 0 && frame >= thread->calls[thread->depth - 1].frame)
        call_abandon(thread);

    struct call *call = NULL;
    const struct known_caller *known = site_identify_caller(&thread->sites, caller);
    if (thread->depth == 0 && (!is_posix || known->origin == ORIGIN_PROGRAM))
        call = call_prepare(thread, function, layer, known, frame);
    else if (thread->depth > 0)
        call = enter_nested(thread, function, layer, caller, frame);
    SET_RELEASED(thread->busy, call != NULL);
    return call;
}

struct call *call_enter_unusual(enum function_id function, enum layer layer, const void *caller, uintptr_t frame)
{
    int error = errno;
    struct call *call = enter_unusual(function, layer, caller, frame);
    errno = error;
    return call;
}

/* The thread must have a stream. The text is 0 if that is full. */
static const struct cached_function *function_in_stream(struct thread *thread, enum function_id function)
{
    struct cached_function *cached = &thread->functions[function % FUNCTION_CACHE];
    if (cached->text != 0 && cached->function == function)
        return cached;
    struct slice descriptor = slice_of_string(DESCRIPTORS[function]);
    struct layout layout;
    *cached = (struct cached_function){.function = function};
    if (layout_parse(descriptor, &layout))
        *cached =
            (struct cached_function){stream_text(&thread->stream, ENTITY_FUNCTION, descriptor.data, descriptor.size),
                                     function, (uint32_t)layout.name_count, token_traits_of(&layout)};
    return cached;
}

/* A libc call does not open a stream here, since it may prove to be on a pipe and so not be recorded. */
bool call_find_active_call(const struct call *call, struct cached_active_call *cached)
{
    struct thread *thread = call->thread;
    struct stream *stream = &thread->stream;
    if (stream->state == NULL && !(call_is_recorded(call) && layer_is_mpi(call->layer) && journal_files_are_ready()))
        return false;
    int error = errno;
    struct token_key key = {0};
    if (thread_has_stream(thread)) {
        key.function = function_in_stream(thread, call->function)->text;
        key.site = site_of_caller(&thread->sites, stream, call->caller);
    }
    errno = error;
    if (key.function == 0 || key.site == 0)
        return false;
    *cached = (struct cached_active_call){call->caller, call->function, active_call_of(&key)};
    return true;
}

/* A name that could not be stored is 0. */
static bool has_names(const struct call *call, size_t count)
{
    for (size_t i = 0; i < call->name_count; i++)
        if (call->names[i].name == 0)
            return false;
    return call->name_count == count;
}

ref call_find_site(struct call *call, struct call_stack *stack)
{
    struct thread *thread = call->thread;
    if (!thread_has_stream(thread))
        return 0;
    if (stack == NULL)
        return site_of_caller(&thread->sites, &thread->stream, thread->calls[0].caller);
    return stack->site = site_of_stack(&thread->sites, &thread->stream, stack);
}

bool call_find_token(struct call *call, struct cached_token *cached, struct cached_token key, ref site)
{
    struct thread *thread = call->thread;
    if (!layer_is_mpi(call->layer))
        tree_keep_journals();
    const struct cached_function *function =
        site != 0 && thread_has_stream(thread) ? function_in_stream(thread, call->function) : NULL;
    if (function != NULL && function->text != 0 && has_names(call, function->name_count)) {
        struct token_key identity = {function->text, site, {call->names[0].name, call->names[1].name}, call->level};
        key.token = stream_token(&thread->stream, &identity, &function->traits);
    }
    if (key.token == NULL) {
        call_lose(call);
        return false;
    }
    *cached = key;
    return true;
}

void call_add_paths(struct call *call)
{
    for (size_t i = 0; i < DESCRIPTOR_MOST_NAMES; i++) {
        if (call->paths[i] != NULL && thread_has_stream(call->thread))
            call->names[i] = stream_add_name(&call->thread->stream, call->paths[i]);
        call->paths[i] = NULL;
    }
}

/* A trace lists a call before those nested in it, so the first nested call pushes the outer call's token. The outer
 * call's values follow when it returns. */
void call_push_outer(struct call *call)
{
    for (struct call *outer = call->thread->calls; outer < call; outer++) {
        if (outer->pushed || !call_is_recorded(outer) || !call_select(outer))
            continue;
        if (tracer.keeps_order && outer->level == 0)
            waits_add_edges(call->thread, outer->start);
        stream_push_early(&call->thread->stream, outer->token);
        outer->pushed = true;
        if (tracer.is_exact)
            stream_log_time(&call->thread->stream, (int)outer->level, outer->start);
    }
}

void call_log_times(struct call *call)
{
    if (!call->pushed)
        stream_log_time(&call->thread->stream, (int)call->level, call->start);
    stream_log_time(&call->thread->stream, EXACT_END, call->end);
}
