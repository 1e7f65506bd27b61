#include "wrap/process/merge_journals.h"

#include "base/raw_syscalls.h"
#include "format/descriptor.h"
#include "format/spool/journal_order.h"
#include "wrap/core/tracer.h"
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
    int fd = system_open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    bool is_own = fd >= 0 && system_stat(fd, "", &status) == 0 && status.st_uid == geteuid() && status.st_size > 0;
    /* The mapping has a byte to spare, as a blob's has. */
    struct blob bytes = {is_own ? system_map(NULL, (size_t)status.st_size + 1, MAP_PRIVATE, fd, 0) : NULL,
                         is_own ? (size_t)status.st_size : 0};
    if (fd >= 0)
        system_close(fd);
    bytes = journal_unpack(bytes, ARENA_LARGEST);
    *image = journal_image(bytes.data, bytes.size);
    image->reserved++;
    if (image->base != NULL && journal_check_head(image) == NULL && journal_label(image)->job.run == run)
        return true;
    arena_close(image);
    return false;
}

static void add_journal(struct gathering *gathering, const char *path, const struct arena *image)
{
    struct journal_key entry =
        journal_key_of(image, path == NULL ? gathering->own_process : journal_label(image)->process);
    *VECTOR_PUSH(&gathering->arena, &gathering->journals, struct journal) =
        (struct journal){entry, path, path == NULL ? image : NULL, false};
}

static uint64_t key_of(const char *path)
{
    return hash_bytes(path, strlen(path), 0);
}

static void look_at_file(const char *found, enum spool_entry entry, uint64_t parent, void *data)
{
    struct gathering *gathering = data;
    struct arena image;
    (void)parent;
    if (entry != ENTRY_JOURNAL || table_get(&gathering->arena, &gathering->harvested, key_of(found)) != 0)
        return;
    const char *path = arena_string(&gathering->arena, found, strlen(found));
    if (map_journal(path, gathering->run, &image))
        add_journal(gathering, path, &image);
    else
        gathering->leaves_some = true;
    arena_close(&image);
}

static bool is_terminated(uint64_t pid)
{
    return (uint64_t)board->terminated[pid % BOARD_NAMES] == pid;
}

/* A process that the job has just sent SIGTERM gets a moment to end. */
static bool is_running(struct gathering *gathering, const struct journal_process *process)
{
    enum { MOST_PAUSES = 200, PAUSE_MICROSECONDS = 500 };
    for (; !process->ended && process->birth != 0 && process_birth(process->pid) == process->birth;
         gathering->pauses++) {
        if (!is_terminated(process->pid) || gathering->pauses >= MOST_PAUSES)
            return true;
        system_pause(PAUSE_MICROSECONDS);
    }
    return false;
}

/* A process that is still running keeps its journals, and adds them later. */
static bool is_taken(struct gathering *gathering, const struct journal_process *last)
{
    return last->number == gathering->own_process.number || (gathering->takes_others && !is_running(gathering, last));
}

static __attribute__((noinline)) void list_journals(struct gathering *gathering)
{
    for (const struct sheaf *sheaf = gathering->own->sheaves; sheaf < gathering->own->sheaves + gathering->own->count;
         sheaf++)
        if (sheaf->spool.exists)
            table_put(&gathering->arena, &gathering->harvested, key_of(sheaf->spool.path), true);
    if (gathering->spool != NULL)
        spool_walk(gathering->spool, (struct spool_walk){look_at_file, gathering});
    for (size_t i = 0; i < gathering->own->count; i++)
        add_journal(gathering, NULL, &gathering->own->sheaves[i].stream.arena);
    size_t count = gathering->journals.count;
    struct journal *journals = VECTOR_ITEMS(&gathering->arena, &gathering->journals, struct journal);
    journal_keys_sort(&gathering->arena, journals, count, sizeof *journals, true);
    for (size_t i = 0; i < count; i++) {
        journals[i].taken = i > 0 && journals[i - 1].entry.process.number == journals[i].entry.process.number
                                ? journals[i - 1].taken
                                : is_taken(gathering, &journals[i].entry.latest);
        gathering->leaves_some |= !journals[i].taken;
    }
}

static bool try_to_list(struct gathering *gathering)
{
    jmp_buf jump;
    if (!ARENA_TRY(&gathering->arena, jump))
        return false;
    list_journals(gathering);
    return true;
}

/* Returns whether a call that never returned may have changed a file. */
static bool was_writing(const struct arena *image)
{
    const struct stream_state *state = journal_state(image);
    if (state->under_way[0] == 0 || state->under_way[0] == journal_label(image)->off_files)
        return false;
    const struct text *descriptor = arena_at(image, (ref)state->under_way[0]);
    struct layout layout;
    return !layout_parse((struct slice){descriptor->bytes, descriptor->size}, &layout) || state->under_way[1] != 0 ||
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
static struct blob export_journal(struct gathering *gathering, const struct journal *journal, uint64_t rank)
{
    struct arena mapped = {0};
    const struct arena *image = journal->own != NULL ? journal->own : &mapped;
    uint64_t start = larger(journal->entry.process.origin, gathering->origin) - gathering->origin;
    struct job_clock clock = {(double)start, (double)gathering->length, gathering->journals.count};
    struct blob bundle = NO_BUNDLE;
    uint64_t thread = gathering->is_for_rank ? ++board->threads : journal->entry.thread;
    if (journal->own != NULL ||
        (map_journal(journal->path, gathering->run, &mapped) && journal_repair(&mapped) == NULL)) {
        if (journal->own == NULL && !journal_is_closed(&mapped))
            mark_stop(&mapped);
        struct stream_state *state = journal_state(image);
        uint64_t own_thread = state->thread;
        state->order.start = start / 1000;
        state->thread = thread;
        state->process = gathering->is_for_rank ? 1 + journal->entry.process.number : 0;
        bundle = harvest_export_image(gathering->own, image, rank, clock);
        state->thread = own_thread;
    }
    arena_close(&mapped);
    if (bundle.data != NULL)
        return bundle;
    gathering->own->has_gaps = true;
    return bundle_of_absence(
        (struct absence){rank, 1, journal->entry.calls, tracer.clock != CLOCK_OFF, thread, journal->entry.stream_id},
        clock);
}

struct blob gather_streams(struct gathering *gathering)
{
    if (!arena_open(&gathering->arena, false) || !try_to_list(gathering)) {
        gathering->ranks = 1;
        return NO_BUNDLE;
    }
    struct bundle_pile pile = {0};
    const struct journal *journals = VECTOR_ITEMS(&gathering->arena, &gathering->journals, struct journal),
                         *last = NULL;
    for (const struct journal *journal = journals; journal < journals + gathering->journals.count; journal++) {
        if (!journal->taken || journal->entry.calls == 0)
            continue;
        gathering->ranks += last == NULL || last->entry.process.number != journal->entry.process.number;
        pile_add(&pile, export_journal(gathering, journal,
                                       gathering->first_rank + (gathering->is_for_rank ? 0 : gathering->ranks - 1)));
        last = journal;
    }
    return last != NULL ? pile_take(&pile)
                        : harvest_export_nothing(gathering->own, gathering->first_rank,
                                                 (struct job_clock){0, (double)gathering->length, 1});
}

void gather_end(struct gathering *gathering, bool remove)
{
    for (size_t i = 0; remove && i < gathering->journals.count; i++) {
        const struct journal *journal = &VECTOR_ITEMS(&gathering->arena, &gathering->journals, struct journal)[i];
        if (journal->taken && journal->path != NULL)
            system_unlink(journal->path, 0);
    }
    if (remove)
        harvest_remove_journals(gathering->own);
    arena_close(&gathering->arena);
}
