#include "wrap/gather.h"

#include "compress/sort.h"
#include "compress/table.h"
#include "wrap/lineage.h"
#include "wrap/system.h"

#include <dirent.h>
#include <stdio.h>

struct journal {
    const char *path;        /* NULL for a stream in memory */
    const struct arena *own; /* which is this */
    struct stream_process process;
    uint64_t thread, calls, actor;
    uint64_t first_actor; /* of its process */
    bool taken;
};

static struct stream_state *state_of(const struct arena *image)
{
    return arena_at(image, arena_header(image)->root);
}

/* A private mapping, so that repairs stay out of the file. False if its process has not finished creating it. */
static bool map_journal(const char *path, uint64_t job, struct arena *image)
{
    struct stat status;
    int fd = system_open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    *image = (struct arena){.logged = true};
    if (fd >= 0 && system_stat(fd, "", &status) == 0 && status.st_uid == geteuid() && status.st_size > 0) {
        image->used = image->mapped = image->reserved = (size_t)status.st_size;
        image->base = system_map(NULL, image->mapped, MAP_PRIVATE, fd, 0);
    }
    if (fd >= 0)
        system_close(fd);
    if (image->base != NULL && (size_t)arena_header(image)->root * 8 + sizeof(struct stream_state) <= image->mapped &&
        state_of(image)->process.job == job)
        return true;
    arena_close(image);
    return false;
}

static void add_journal(struct gathering *gathering, const char *path, const struct arena *image)
{
    const struct stream_state *state = state_of(image);
    *VECTOR_PUSH(&gathering->arena, &gathering->journals, struct journal) = (struct journal){
        path, path == NULL ? image : NULL, state->process, state->thread, state->order.calls, state->order.actor, 0,
        false};
}

static bool is_harvested(const struct harvest *own, const char *path)
{
    for (size_t i = 0; i < own->count; i++)
        if (own->sheaves[i].spool.exists && strcmp(own->sheaves[i].spool.path, path) == 0)
            return true;
    return false;
}

static void look_at_file(struct gathering *gathering, const char *name)
{
    char prefix[32];
    struct arena image;
    int length = snprintf(prefix, sizeof prefix, "%016llx.", (unsigned long long)gathering->job);
    if (strncmp(name, prefix, (size_t)length) != 0 || name[length] < '0' || name[length] > '9')
        return;
    char *path = arena_array(&gathering->arena, strlen(gathering->spool) + strlen(name) + 2, 1);
    stpcpy(stpcpy(stpcpy(path, gathering->spool), "/"), name);
    if (is_harvested(gathering->own, path))
        return;
    if (map_journal(path, gathering->job, &image))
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

static int by_process(const void *left, const void *right)
{
    const struct journal *a = left, *b = right;
    int order = compare_numbers(a->process.number, b->process.number);
    return order != 0 ? order : compare_numbers(a->process.stretch, b->process.stretch);
}

/* The sort is stable, so a thread's streams stay in the order of their stretches. */
static int by_place_in_trace(const void *left, const void *right)
{
    const struct journal *a = left, *b = right;
    int order = compare_numbers(a->first_actor, b->first_actor);
    order = order != 0 ? order : compare_numbers(a->process.number, b->process.number);
    return order != 0 ? order : compare_numbers(a->thread, b->thread);
}

/* A process that is still running keeps its journals, and writes a trace of its own. */
static void choose(struct gathering *gathering, struct journal *first, const struct journal *end)
{
    const struct stream_process *last = &end[-1].process;
    bool taken = last->number == gathering->process ||
                 (gathering->takes_others && (last->ended || lineage_birth(last->pid) != last->birth));
    uint64_t first_actor = UINT64_MAX;
    for (const struct journal *journal = first; journal < end; journal++)
        first_actor = journal->calls > 0 ? smaller(first_actor, journal->actor) : first_actor;
    for (struct journal *journal = first; journal < end; journal++) {
        journal->taken = taken;
        journal->first_actor = first_actor;
    }
}

static bool try_to_list(struct gathering *gathering, int fd)
{
    jmp_buf jump;
    if (!ARENA_TRY(&gathering->arena, jump))
        return false;
    if (fd >= 0)
        list_spool(gathering, fd);
    for (size_t i = 0; i < gathering->own->count; i++)
        add_journal(gathering, NULL, &gathering->own->sheaves[i].stream.arena);
    size_t count = gathering->journals.count;
    struct journal *journals = VECTOR_ITEMS(&gathering->arena, &gathering->journals, struct journal);
    sort_items(&gathering->arena, journals, count, sizeof *journals, by_process);
    for (size_t first = 0, end = 1; first < count; end++) {
        if (end == count || journals[end].process.number != journals[first].process.number) {
            choose(gathering, journals + first, journals + end);
            first = end;
        }
    }
    sort_items(&gathering->arena, journals, count, sizeof *journals, by_place_in_trace);
    return true;
}

static struct bundle export_journal(struct gathering *gathering, const struct journal *journal, uint64_t rank)
{
    struct arena mapped = {0};
    if (journal->own == NULL && !map_journal(journal->path, gathering->job, &mapped))
        return NO_BUNDLE;
    if (journal->own == NULL)
        arena_rollback(&mapped);
    const struct arena *image = journal->own != NULL ? journal->own : &mapped;
    uint64_t start = larger(journal->process.origin, gathering->origin) - gathering->origin;
    state_of(image)->order.start = start / 1000;
    struct bundle bundle =
        harvest_export_image(gathering->own, image, rank, (struct job_clock){(double)start, (double)gathering->length});
    arena_close(&mapped);
    return bundle;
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
        if (!journal->taken || journal->calls == 0)
            continue;
        gathering->ranks += last == NULL || last->process.number != journal->process.number;
        pile_add(&pile, export_journal(gathering, journal, gathering->ranks - 1));
        last = journal;
    }
    return last != NULL ? pile_take(&pile)
                        : harvest_export_nothing(gathering->own, 0, (struct job_clock){0, (double)gathering->length});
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
