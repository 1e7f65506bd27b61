#include "wrap/process/merge_journals.h"

#include "base/raw_syscalls.h"
#include "format/descriptor.h"
#include "format/spool/journal_order.h"
#include "wrap/core/tracer.h"
#include "wrap/process/process_events.h"
#include "wrap/process/shared_state.h"

struct journal {
    struct journal_key entry;
    const char *path;        /* NULL for one of this process's streams */
    const struct arena *own; /* that stream's arena */
    bool taken;
};

/* Maps a journal privately, so that repairs stay out of the file. Returns false if it is still being created. */
static bool map_journal(const char *path, uint64_t run, struct arena *image)
{
    struct stat status;
    int fd = raw_open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    bool is_own = fd >= 0 && raw_stat(fd, "", &status) == 0 && status.st_uid == geteuid() && status.st_size > 0;
    /* The mapping has a byte to spare, as a blob's has. */
    struct blob bytes = {is_own ? raw_mmap(NULL, (size_t)status.st_size + 1, MAP_PRIVATE, fd, 0) : NULL,
                         is_own ? (size_t)status.st_size : 0};
    if (fd >= 0)
        raw_close(fd);
    bytes = journal_unpack(bytes, ARENA_LARGEST);
    *image = journal_image(bytes.data, bytes.size);
    image->reserved++;
    if (image->base != NULL && journal_check_head(image) == NULL && journal_label(image)->job.run == run)
        return true;
    arena_close(image);
    return false;
}

static void add_journal(struct journal_merge *merge, const char *path, const struct arena *image)
{
    struct journal_key entry = journal_key_of(image, path == NULL ? merge->own_process : journal_label(image)->process);
    *VECTOR_PUSH(&merge->arena, &merge->journals, struct journal) =
        (struct journal){entry, path, path == NULL ? image : NULL, false};
}

static uint64_t key_of(const char *path)
{
    return hash_bytes(path, strlen(path), 0);
}

static void look_at_file(const char *found, enum spool_entry entry, uint64_t parent, void *data)
{
    struct journal_merge *merge = data;
    struct arena image;
    (void)parent;
    if (entry != ENTRY_JOURNAL || table_get(&merge->arena, &merge->own_paths, key_of(found)) != 0)
        return;
    const char *path = arena_string(&merge->arena, found, strlen(found));
    if (map_journal(path, merge->run, &image))
        add_journal(merge, path, &image);
    else
        merge->leaves_some = true;
    arena_close(&image);
}

static bool is_terminated(uint64_t pid)
{
    return (uint64_t)shared_state->terminated[pid % SHARED_BUCKETS] == pid;
}

/* A process that the job has just sent SIGTERM gets a moment to end. */
static bool is_running(struct journal_merge *merge, const struct journal_process *process)
{
    enum { MOST_PAUSES = 200, PAUSE_MICROSECONDS = 500 };
    for (; !process->ended && process->birth != 0 && process_start_time(process->pid) == process->birth;
         merge->pauses++) {
        if (!is_terminated(process->pid) || merge->pauses >= MOST_PAUSES)
            return true;
        raw_usleep(PAUSE_MICROSECONDS);
    }
    return false;
}

/* A process that is still running keeps its journals, and adds them later. */
static bool is_taken(struct journal_merge *merge, const struct journal_process *last)
{
    return last->number == merge->own_process.number || (merge->takes_others && !is_running(merge, last));
}

static __attribute__((noinline)) void list_journals(struct journal_merge *merge)
{
    for (const struct collected_stream *collected_stream = merge->own->streams;
         collected_stream < merge->own->streams + merge->own->count; collected_stream++)
        if (collected_stream->journal.exists)
            table_put(&merge->arena, &merge->own_paths, key_of(collected_stream->journal.path), true);
    if (merge->spool != NULL)
        spool_walk(merge->spool, (struct spool_walk){look_at_file, merge});
    for (size_t i = 0; i < merge->own->count; i++)
        add_journal(merge, NULL, &merge->own->streams[i].stream.arena);
    size_t count = merge->journals.count;
    struct journal *journals = VECTOR_ITEMS(&merge->arena, &merge->journals, struct journal);
    journal_keys_sort(&merge->arena, journals, count, sizeof *journals, true);
    for (size_t i = 0; i < count; i++) {
        journals[i].taken = i > 0 && journals[i - 1].entry.process.number == journals[i].entry.process.number
                                ? journals[i - 1].taken
                                : is_taken(merge, &journals[i].entry.latest);
        merge->leaves_some |= !journals[i].taken;
    }
    table_reserve(&merge->arena, &merge->rank_numbers, count + 1);
}

static bool try_to_list(struct journal_merge *merge)
{
    jmp_buf jump;
    if (!ARENA_TRY(&merge->arena, jump))
        return false;
    list_journals(merge);
    return true;
}

/* Returns whether a call that never returned may have changed a file. */
static bool was_writing(const struct arena *image)
{
    const struct stream_state *state = journal_state(image);
    if (state->active_calls[0] == 0 || state->active_calls[0] == journal_label(image)->last_non_file_call)
        return false;
    const struct text *descriptor = arena_at(image, (ref)state->active_calls[0]);
    struct layout layout;
    return !layout_parse((struct slice){descriptor->bytes, descriptor->size}, &layout) || state->active_calls[1] != 0 ||
           slice_equal(layout.role, slice_of_string("write"));
}

/* A worker that the job itself terminated counts as having ended normally, unless it was writing. */
static void mark_stop(const struct arena *image)
{
    struct stream_state *state = journal_state(image);
    journal_mark_stop(image);
    if (state->stop == STOP_CUT && is_terminated(journal_label(image)->process.pid) && !was_writing(image))
        state->stop = STOP_NONE;
}

/* A process that crashed may have overwritten its journal first, so the journal is checked and repaired. */
static struct blob export_journal(struct journal_merge *merge, const struct journal *journal, uint64_t rank)
{
    struct arena mapped = {0};
    const struct arena *image = journal->own != NULL ? journal->own : &mapped;
    uint64_t start = larger(journal->entry.process.origin, merge->origin) - merge->origin;
    struct job_clock clock = {(double)start, (double)merge->length, merge->journals.count, 0};
    struct blob bundle = NO_BLOB;
    uint64_t thread = merge->is_for_rank ? ++shared_state->threads : journal->entry.thread;
    if (journal->own != NULL || (map_journal(journal->path, merge->run, &mapped) && journal_repair(&mapped) == NULL)) {
        if (journal->own == NULL && !journal_is_closed(&mapped))
            mark_stop(&mapped);
        struct stream_state *state = journal_state(image);
        uint64_t own_thread = state->thread;
        state->order.start = start / 1000;
        state->thread = thread;
        state->process = merge->is_for_rank ? 1 + journal->entry.process.number : 0;
        bundle = collected_export_image(merge->own, image, rank, clock);
        state->thread = own_thread;
    }
    arena_close(&mapped);
    if (bundle.data != NULL)
        return bundle;
    merge->own->has_gaps = true;
    return bundle_of_missing_ranks((struct missing_ranks){rank, 1, journal->entry.calls, tracer.clock != CLOCK_OFF,
                                                          thread, journal->entry.stream_id},
                                   clock);
}

static uint64_t rank_of(uint64_t number, const void *context)
{
    const struct journal_merge *merge = context;
    return table_get(&merge->arena, &merge->rank_numbers, number);
}

struct blob merge_journals(struct journal_merge *merge)
{
    if (!arena_open(&merge->arena, false) || !try_to_list(merge)) {
        merge->ranks = 1;
        return NO_BLOB;
    }
    struct bundle_merger pile = {0};
    const struct journal *journals = VECTOR_ITEMS(&merge->arena, &merge->journals, struct journal), *last = NULL;
    for (const struct journal *journal = journals; journal < journals + merge->journals.count; journal++) {
        if (!journal->taken || journal->entry.calls == 0)
            continue;
        merge->ranks += last == NULL || last->entry.process.number != journal->entry.process.number;
        uint64_t rank = merge->first_rank + (merge->is_for_rank ? 0 : merge->ranks - 1);
        table_put(&merge->arena, &merge->rank_numbers, journal->entry.process.number, 1 + rank);
        bundle_merger_add(&pile, export_journal(merge, journal, rank));
        last = journal;
    }
    return last != NULL ? bundle_merger_finish(&pile)
                        : collected_export_nothing(merge->own, merge->first_rank,
                                                   (struct job_clock){0, (double)merge->length, 1, 0});
}

struct blob merge_attach_processes(const struct journal_merge *merge, struct blob streams)
{
    struct log_reading reading = {.origin = merge->origin,
                                  .rank_of = rank_of,
                                  .context = merge,
                                  .owner = merge->is_for_rank ? 1 + merge->first_rank : 0};
    return events_attach(streams, reading, !merge->takes_others);
}

void merge_journals_end(struct journal_merge *merge, bool remove)
{
    for (size_t i = 0; remove && i < merge->journals.count; i++) {
        const struct journal *journal = &VECTOR_ITEMS(&merge->arena, &merge->journals, struct journal)[i];
        if (journal->taken && journal->path != NULL)
            raw_unlink(journal->path, 0);
    }
    if (remove)
        collected_remove_journals(merge->own);
    arena_close(&merge->arena);
}
