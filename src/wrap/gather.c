#include "wrap/gather.h"

#include "format/roster.h"
#include "wrap/lineage.h"
#include "wrap/system.h"
#include "wrap/tracer.h"

#include <dirent.h>
#include <stdio.h>

struct journal {
    struct roster_entry entry;
    const char *path;        /* NULL for a stream in memory */
    const struct arena *own; /* which is this */
    bool taken;
};

/* A private mapping, so that repairs stay out of the file. False if its process has not finished creating it. */
static bool map_journal(const char *path, uint64_t run, struct arena *image)
{
    struct stat status;
    int fd = system_open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    *image = (struct arena){0};
    if (fd >= 0 && system_stat(fd, "", &status) == 0 && status.st_uid == geteuid() && status.st_size > 0)
        *image = journal_image(system_map(NULL, (size_t)status.st_size, MAP_PRIVATE, fd, 0), (size_t)status.st_size);
    if (fd >= 0)
        system_close(fd);
    if (image->base != NULL && image->used < JOURNAL_HEAD_BYTES) {
        struct bundle unpacked = journal_unpack((struct slice){(const uint8_t *)image->base, image->used});
        arena_close(image);
        *image = journal_image(unpacked.data, unpacked.size);
        image->reserved++; /* as a bundle is mapped */
    }
    if (image->base != NULL && journal_check_head(image) == NULL && journal_label(image)->job.run == run)
        return true;
    arena_close(image);
    return false;
}

static void add_journal(struct gathering *gathering, const char *path, const struct arena *image)
{
    struct roster_entry entry =
        roster_entry_of(image, path == NULL ? gathering->own_process : journal_label(image)->process);
    *VECTOR_PUSH(&gathering->arena, &gathering->journals, struct journal) =
        (struct journal){entry, path, path == NULL ? image : NULL, false};
}

static uint64_t key_of(const char *path)
{
    return hash_bytes(path, strlen(path), 0);
}

static void look_at_file(struct gathering *gathering, const char *name)
{
    char prefix[32];
    struct arena image;
    int length = snprintf(prefix, sizeof prefix, "%016llx.", (unsigned long long)gathering->run);
    if (strncmp(name, prefix, (size_t)length) != 0 || name[length] < '0' || name[length] > '9')
        return;
    char *path = arena_array(&gathering->arena, strlen(gathering->spool) + strlen(name) + 2, 1);
    stpcpy(stpcpy(stpcpy(path, gathering->spool), "/"), name);
    if (table_get(&gathering->arena, &gathering->harvested, key_of(path)) != 0)
        return;
    if (map_journal(path, gathering->run, &image))
        add_journal(gathering, path, &image);
    else
        gathering->leaves_some = true;
    arena_close(&image);
}

static void list_spool(struct gathering *gathering, int fd)
{
    char *entries = arena_scratch(&gathering->arena);
    for (long size; (size = syscall(SYS_getdents64, fd, entries, ARENA_SCRATCH_BYTES)) > 0;)
        for (char *at = entries; at < entries + size; at += ((struct dirent64 *)at)->d_reclen)
            look_at_file(gathering, ((struct dirent64 *)at)->d_name);
}

/* A process that is still running keeps its journals, and writes a trace of its own. */
static bool is_taken(const struct gathering *gathering, const struct journal_process *last)
{
    return last->number == gathering->own_process.number ||
           (gathering->takes_others && (last->ended || last->birth == 0 || lineage_birth(last->pid) != last->birth));
}

static bool try_to_list(struct gathering *gathering, int fd)
{
    jmp_buf jump;
    if (!ARENA_TRY(&gathering->arena, jump))
        return false;
    for (const struct sheaf *sheaf = gathering->own->sheaves; sheaf < gathering->own->sheaves + gathering->own->count;
         sheaf++)
        if (sheaf->spool.exists)
            table_put(&gathering->arena, &gathering->harvested, key_of(sheaf->spool.path), true);
    if (fd >= 0)
        list_spool(gathering, fd);
    for (size_t i = 0; i < gathering->own->count; i++)
        add_journal(gathering, NULL, &gathering->own->sheaves[i].stream.arena);
    size_t count = gathering->journals.count;
    struct journal *journals = VECTOR_ITEMS(&gathering->arena, &gathering->journals, struct journal);
    roster_sort(&gathering->arena, journals, count, sizeof *journals, true);
    for (size_t i = 0; i < count; i++)
        journals[i].taken = i > 0 && journals[i - 1].entry.process.number == journals[i].entry.process.number
                                ? journals[i - 1].taken
                                : is_taken(gathering, &journals[i].entry.latest);
    return true;
}

/* A process that crashed may have written over its journal first. */
static struct bundle export_journal(struct gathering *gathering, const struct journal *journal, uint64_t rank)
{
    struct arena mapped = {0};
    const struct arena *image = journal->own != NULL ? journal->own : &mapped;
    uint64_t start = larger(journal->entry.process.origin, gathering->origin) - gathering->origin;
    struct job_clock clock = {(double)start, (double)gathering->length, gathering->journals.count};
    struct bundle bundle = NO_BUNDLE;
    if (journal->own != NULL ||
        (map_journal(journal->path, gathering->run, &mapped) && journal_repair(&mapped) == NULL)) {
        if (journal->own == NULL && !journal_is_closed(&mapped))
            journal_mark_stop(&mapped);
        journal_state(image)->order.start = start / 1000;
        bundle = harvest_export_image(gathering->own, image, rank, clock);
    }
    arena_close(&mapped);
    if (bundle.data != NULL)
        return bundle;
    gathering->own->has_gaps = true;
    return bundle_of_absence((struct absence){rank, 1, journal->entry.calls, tracer.clock != CLOCK_OFF,
                                              journal->entry.thread, journal->entry.actor},
                             clock);
}

struct bundle gather_streams(struct gathering *gathering)
{
    int fd = gathering->spool == NULL ? -1 : system_open(gathering->spool, O_RDONLY | O_DIRECTORY);
    bool listed = arena_open(&gathering->arena, false) && try_to_list(gathering, fd);
    if (fd >= 0)
        system_close(fd);
    if (!listed) {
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
        pile_add(&pile, export_journal(gathering, journal, gathering->ranks - 1));
        last = journal;
    }
    return last != NULL
               ? pile_take(&pile)
               : harvest_export_nothing(gathering->own, 0, (struct job_clock){0, (double)gathering->length, 1});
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
    /* Of two processes that end together, at least one now sees that the other's have gone. */
    for (size_t i = 0; i < gathering->journals.count; i++) {
        const struct journal *journal = &VECTOR_ITEMS(&gathering->arena, &gathering->journals, struct journal)[i];
        gathering->leaves_some |= journal->path != NULL && system_stat(AT_FDCWD, journal->path, &(struct stat){0}) == 0;
    }
    arena_close(&gathering->arena);
}
