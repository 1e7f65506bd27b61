#include "model/events/matching.h"

#include "model/events/events.h"

/* A pass learns more only if a thread uses what a thread that is read later has made, so real programs need few. */
enum { MOST_PASSES = 12 };

struct thread_census {
    const struct analysis *analysis;
    int thread; /* the latest that called MPI, or -1 */
    bool has_several;
    bool has_gaps; /* a thread stopped in an MPI call, whose arguments are then unknown, or its calls are missing */
};

static void add_thread(struct thread_census *census, int thread, bool has_gap)
{
    census->has_several |= census->thread >= 0 && census->thread != thread;
    census->thread = thread;
    census->has_gaps |= has_gap;
}

static void note_total(const rondo_total *total, void *data)
{
    struct thread_census *census = data;
    const struct facts *facts = &census->analysis->facts[total->function->index];
    bool has_gap = layer_is_mpi(facts->layer) && total->function->is_unfinished;
    if (has_gap || facts->scope >= 0 || facts->made >= 0 || facts->request >= 0 || facts->requests >= 0)
        add_thread(census, total->thread, has_gap);
}

static bool is_mpi(const char *function)
{
    return function != NULL && strncmp(function, "MPI_", 4) == 0;
}

static void note_stop(const rondo_stop *stop, void *census)
{
    if (stop->is_missing || is_mpi(stop->call) || is_mpi(stop->beneath))
        add_thread(census, stop->thread, true);
}

static bool job_cancels(const struct analysis *analysis)
{
    for (size_t i = 0; i < rondo_function_count(analysis->trace); i++)
        if (analysis->facts[i].flags & CALL_CANCELS)
            return true;
    return false;
}

void matching_open(struct events *events, int64_t rank)
{
    struct analysis *analysis = events->analysis;
    const rondo_info *info = analysis->info;
    struct thread_census census = {analysis, -1, false, false};
    rondo_cursor_totals(events->cursor, rank, note_total, &census);
    if (info->is_partial)
        rondo_cursor_stops(events->cursor, rank, note_stop, &census);
    analysis_check_cursor(analysis, events->cursor);

    /* A gap at the end of the only thread changes no earlier number. One in another thread may come before any call. */
    struct matching *matching = events->handles->matching = ARENA_NEW(&analysis->arena, struct matching, 1);
    struct numbering *numbering = &matching->numbering;
    *numbering = (struct numbering){&analysis->arena, census.has_several,
                                    .is_unreliable = info->lacks_mpi_calls || info->lost_calls > 0 ||
                                                     info->ranks_disagree || (census.has_several && census.has_gaps)};
    matching->identities = (struct identities){&events->handles->comms, .numbering = numbering};
    matching->channels = (struct channels){numbering, rank, .cancels = job_cancels(analysis)};
    if ((events->needs & NEEDS_MATCHES) == NEEDS_MATCHES)
        events->handles->messages.channels = &matching->channels;

    uint64_t calls = analysis->calls;
    enum event_needs needs = events->needs;
    events->needs &= ~NEEDS_STARTS;
    for (bool goes_on = census.has_several; goes_on;) {
        matching_restart(events);
        rondo_cursor_seek(events->cursor, rank);
        while (events_step(events) != NULL)
            analysis->calls = calls;
        numbering->is_unreliable |= numbering->has_learnt && numbering->pass == MOST_PASSES;
        goes_on = numbering->has_learnt && numbering->pass < MOST_PASSES;
    }
    events->needs = needs;
    matching_restart(events);
}

void matching_restart(struct events *events)
{
    numbering_restart(&events->handles->matching->numbering);
    events->matching.thread = -1;
    events->open = 0;
}

/* Threads that are read at the same time, as during a replay, each have their own cursors. */
static rondo_cursor *open_cursor_ahead(void *context, bool is_far)
{
    struct events *events = context;
    struct analysis *analysis = events->analysis;
    rondo_cursor *own = NULL, **cursor = events->cursor == analysis->cursor ? &analysis->cursors_ahead[is_far] : &own;
    if (*cursor == NULL)
        *cursor = analysis_open_cursor(analysis);
    rondo_cursor_seek_thread(*cursor, events->handles->comms.rank, events->matching.thread);
    return *cursor;
}

static void begin_thread(struct events *events, int thread)
{
    struct thread_matching *own = &events->matching;
    /* A copy of `events` must not share the tables of the original. */
    if (own->lookahead.context != events)
        own->lookahead = (struct lookahead){&events->analysis->arena, events->analysis->facts, open_cursor_ahead,
                                            events, .follows_sends = events->handles->matching->channels.cancels};
    lookahead_restart(&own->lookahead);
    own->thread = thread;
    own->calls = 0;
}

void matching_follow(struct events *events, const struct facts *facts, rondo_event *event)
{
    struct matching *matching = events->handles->matching;
    struct thread_matching *own = &events->matching;
    const rondo_call *call = event->call;
    if (call->thread != own->thread)
        begin_thread(events, call->thread);
    matching->channels.lookahead = &own->lookahead;
    matching->channels.position = own->calls++;
    matching->channels.thread = call->thread;
    own->use = identities_follow(&matching->identities, facts, call);
    event->comm = own->use.key.is_certain ? own->use.key.hash : 0;
    event->collective = own->use.collective;
}
