#include "wrap/core/collect_streams.h"

#include "format/lossy_rounding.h"
#include "wrap/core/call.h"
#include "wrap/core/settings.h"
#include "wrap/process/shared_state.h"

/* A running call will end in the thread's next stream, which does not have the call's file names yet. */
static void carry_over(struct call *call)
{
    if (!call->wanted)
        return;
    if (call->pushed || (layer_is_library(call->layer) && call->name_count > 0)) {
        call->wanted = false;
        tracer.lost += !call->pushed; /* a pushed call shows as unfinished instead */
    } else if (call->file != NULL) {
        call->paths[0] = call->file->path;
    }
}

static void renew(struct thread *thread)
{
    if (thread->echoing != NULL)
        echo_spell_out(thread);
    for (uint32_t depth = 0; depth < thread->depth; depth++)
        carry_over(&thread->calls[depth]);
    thread->idle = clock_ticks();
    thread->label = NULL;
    thread->stream = (struct stream){0};
    thread->spool = (struct spool_file){0};
    memset(&thread->offsets, 0, sizeof thread->offsets);
    thread_clear_caches(thread);
    order_end(thread, true);
    order_rebirth(thread);
}

/* This is a Shell sort, which needs no memory. The items are large, and there may be thousands. */
static void sort_by_thread(struct harvest *harvest)
{
    static struct sheaf moved;
    for (size_t step = harvest->count; step > 1;) {
        step = (step + 1) / 3;
        for (size_t i = step; i < harvest->count; i++) {
            size_t at = i;
            moved = harvest->sheaves[i];
            for (; at >= step && harvest->sheaves[at - step].stream.state->thread > moved.stream.state->thread;
                 at -= step)
                harvest->sheaves[at] = harvest->sheaves[at - step];
            harvest->sheaves[at] = moved;
        }
    }
}

struct harvest harvest_take(void)
{
    struct thread *threads = threads_all();
    size_t room = 0;
    for (const struct thread *thread = threads; thread != NULL; thread = thread->next)
        room++;
    struct harvest harvest = {.memory = blob_make(room * sizeof(struct sheaf))};
    harvest.sheaves = (void *)harvest.memory.data;
    spool_suspend();
    for (struct thread *thread = threads; thread != NULL; thread = thread->next) {
        harvest.skipped += thread->skipped;
        thread->skipped = 0;
        if (thread->stream.state == NULL)
            continue;
        /* A thread that never left the tracer's code may have left its stream half changed. */
        arena_rollback(&thread->stream.arena);
        uint64_t calls = thread->stream.state->order.calls;
        if (thread->stream.full || (calls > 0 && harvest.sheaves == NULL))
            board->faults.lacks_memory = true;
        if (calls == 0) {
            spool_remove(&thread->spool);
        } else if (harvest.sheaves != NULL) {
            harvest.sheaves[harvest.count++] = (struct sheaf){thread->stream, thread->spool};
        } else {
            harvest.lost += calls;
            harvest.has_gaps = true;
        }
        renew(thread);
    }
    sort_by_thread(&harvest);
    harvest.lost += atomic_exchange(&tracer.lost, 0);
    return harvest;
}

uint64_t harvest_calls(const struct harvest *harvest)
{
    uint64_t calls = harvest->lost;
    for (size_t i = 0; i < harvest->count; i++)
        calls += harvest->sheaves[i].stream.state->order.calls;
    return calls;
}

struct blob harvest_export_image(struct harvest *harvest, const struct arena *image, uint64_t rank,
                                 struct job_clock clock)
{
    struct stream_state *state = journal_state(image);
    state->rank = rank;
    state->nanoseconds_per_tick = clock_nanoseconds_per_tick();
    state->lost += harvest->lost;
    state->skipped += harvest->skipped;
    journal_label(image)->lost = journal_label(image)->skipped = harvest->lost = harvest->skipped = 0;
    struct blob bundle = bundle_of_stream(image, clock);
    struct rounding rounding = {settings.lossy, .keeps_trips = state->exact || tracer.keeps_order};
    return settings.lossy == 0 ? bundle : bundle_round(bundle, rounding, &harvest->rounding_digest);
}

struct blob harvest_export_nothing(struct harvest *harvest, uint64_t rank, struct job_clock clock)
{
    struct stream stream;
    if (!thread_open_stream(&stream, 0))
        return NO_BUNDLE;
    struct blob bundle = harvest_export_image(harvest, &stream.arena, rank, clock);
    stream_close(&stream);
    return bundle;
}

struct blob harvest_export(struct harvest *harvest, uint64_t rank, struct job_clock clock)
{
    struct bundle_pile pile = {0};
    uint64_t calls = harvest_calls(harvest);
    for (size_t i = 0; i < harvest->count; i++)
        pile_add(&pile, harvest_export_image(harvest, &harvest->sheaves[i].stream.arena, rank, clock));
    struct blob all = harvest->count > 0 ? pile_take(&pile) : harvest_export_nothing(harvest, rank, clock);
    if (all.data != NULL)
        return all;
    harvest->has_gaps = true;
    return bundle_of_absence((struct absence){rank, 1, calls, .timed = tracer.clock != CLOCK_OFF}, clock);
}

void harvest_remove_journals(struct harvest *harvest)
{
    for (size_t i = 0; i < harvest->count; i++)
        spool_remove(&harvest->sheaves[i].spool);
}

void harvest_free(struct harvest *harvest)
{
    for (size_t i = 0; i < harvest->count; i++)
        stream_close(&harvest->sheaves[i].stream);
    blob_free(harvest->memory);
    arenas_let_go();
    *harvest = (struct harvest){0};
}
