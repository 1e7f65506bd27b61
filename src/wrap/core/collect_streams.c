#include "wrap/core/collect_streams.h"

#include "compress/stream_export.h"
#include "format/datatype_addresses.h"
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
    if (thread->repeating != NULL)
        repeat_expand_call(thread);
    for (uint32_t depth = 0; depth < thread->depth; depth++)
        carry_over(&thread->calls[depth]);
    thread->idle = clock_ticks();
    thread->label = NULL;
    thread->stream = (struct stream){0};
    thread->journal = (struct journal_file){0};
    memset(&thread->offsets, 0, sizeof thread->offsets);
    thread_clear_caches(thread);
    order_end(thread, true);
    order_renew_stream(thread);
}

/* This is a Shell sort, which needs no memory. The items are large, and there may be thousands. */
static void sort_by_thread(struct collected_streams *collected)
{
    static struct collected_stream moved;
    for (size_t step = collected->count; step > 1;) {
        step = (step + 1) / 3;
        for (size_t i = step; i < collected->count; i++) {
            size_t at = i;
            moved = collected->streams[i];
            for (; at >= step && collected->streams[at - step].stream.state->thread > moved.stream.state->thread;
                 at -= step)
                collected->streams[at] = collected->streams[at - step];
            collected->streams[at] = moved;
        }
    }
}

struct collected_streams collect_streams(void)
{
    struct thread *threads = threads_all();
    size_t room = 0;
    for (const struct thread *thread = threads; thread != NULL; thread = thread->next)
        room++;
    struct collected_streams collected = {.memory = blob_make(room * sizeof(struct collected_stream))};
    collected.streams = (void *)collected.memory.data;
    journal_files_suspend();
    for (struct thread *thread = threads; thread != NULL; thread = thread->next) {
        collected.skipped += thread->skipped;
        thread->skipped = 0;
        if (thread->stream.state == NULL)
            continue;
        /* A thread that never left the tracer's code may have left its stream half changed. */
        arena_rollback(&thread->stream.arena);
        uint64_t calls = thread->stream.state->order.calls;
        if (thread->stream.full || (calls > 0 && collected.streams == NULL))
            shared_state->faults.lacks_memory = true;
        if (calls == 0) {
            journal_file_remove(&thread->journal);
        } else if (collected.streams != NULL) {
            collected.streams[collected.count++] = (struct collected_stream){thread->stream, thread->journal};
        } else {
            collected.lost += calls;
            collected.has_gaps = true;
        }
        renew(thread);
    }
    sort_by_thread(&collected);
    collected.lost += atomic_exchange(&tracer.lost, 0);
    return collected;
}

uint64_t collected_calls(const struct collected_streams *collected)
{
    uint64_t calls = collected->lost;
    for (size_t i = 0; i < collected->count; i++)
        calls += collected->streams[i].stream.state->order.calls;
    return calls;
}

struct blob collected_export_image(struct collected_streams *collected, const struct arena *image, uint64_t rank,
                                   struct job_clock clock)
{
    struct stream_state *state = journal_state(image);
    state->rank = rank;
    state->nanoseconds_per_tick = clock_nanoseconds_per_tick() * (1 + clock.drift);
    state->lost += collected->lost;
    state->skipped += collected->skipped;
    journal_label(image)->lost = journal_label(image)->skipped = collected->lost = collected->skipped = 0;
    struct blob bundle =
        bundle_of_edited_stream(image, clock, collected->has_one_mpi_stream ? datatypes_drop_addresses : NULL);
    struct rounding rounding = {settings.lossy, .keeps_trips = state->exact || tracer.keeps_order};
    return settings.lossy == 0 ? bundle : bundle_round(bundle, rounding, &collected->rounding_digest);
}

struct blob collected_export_nothing(struct collected_streams *collected, uint64_t rank, struct job_clock clock)
{
    struct stream stream;
    if (!thread_open_stream(&stream, 0))
        return NO_BLOB;
    struct blob bundle = collected_export_image(collected, &stream.arena, rank, clock);
    stream_close(&stream);
    return bundle;
}

struct blob collected_export(struct collected_streams *collected, uint64_t rank, struct job_clock clock)
{
    struct bundle_merger pile = {0};
    uint64_t calls = collected_calls(collected);
    for (size_t i = 0; i < collected->count; i++)
        bundle_merger_add(&pile, collected_export_image(collected, &collected->streams[i].stream.arena, rank, clock));
    struct blob all =
        collected->count > 0 ? bundle_merger_finish(&pile) : collected_export_nothing(collected, rank, clock);
    if (all.data != NULL)
        return all;
    collected->has_gaps = true;
    return bundle_of_missing_ranks((struct missing_ranks){rank, 1, calls, .timed = tracer.clock != CLOCK_OFF}, clock);
}

void collected_remove_journals(struct collected_streams *collected)
{
    for (size_t i = 0; i < collected->count; i++)
        journal_file_remove(&collected->streams[i].journal);
}

void collected_free(struct collected_streams *collected)
{
    for (size_t i = 0; i < collected->count; i++)
        stream_close(&collected->streams[i].stream);
    blob_free(collected->memory);
    arena_free_cache();
    *collected = (struct collected_streams){0};
}
