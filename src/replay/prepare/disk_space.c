#include "replay/prepare/disk_space.h"

#include "base/sort.h"
#include "replay/posix/path_mapping.h"
#include "replay/prepare/file_survey.h"
#include "replay/summary.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { BLOCK = 4096, EXACT_EXTENTS = 16384 };

static uint64_t saturating_add(uint64_t a, uint64_t b)
{
    return a + b < a ? UINT64_MAX : a + b;
}

static bool same_file(const struct extent *a, const struct extent *b)
{
    return a->file == b->file && a->is_read == b->is_read;
}

static void join(struct extent *into, const struct extent *next)
{
    into->start = smaller(into->start, next->start);
    into->end = larger(into->end, next->end);
    into->touched = smaller(saturating_add(into->touched, next->touched), into->end - into->start);
}

static int compare_extents(const void *left, const void *right)
{
    const struct extent *a = left, *b = right;
    if (a->file != b->file)
        return compare_numbers(a->file, b->file);
    return a->is_read != b->is_read ? compare_numbers(a->is_read, b->is_read) : compare_numbers(a->start, b->start);
}

/* Joins extents that overlap. With `coarsen`, it also joins the remaining extents of a file in pairs. */
static void merge_extents(const struct arena *arena, struct vector *list, bool coarsen)
{
    struct extent *items = VECTOR_ITEMS(arena, list, struct extent);
    qsort(items, list->count, sizeof *items, compare_extents);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (kept > 0 && same_file(&items[kept - 1], &items[i]) &&
            (items[i].start < items[kept - 1].end || (coarsen && i % 2 == 1)))
            join(&items[kept - 1], &items[i]);
        else
            items[kept++] = items[i];
    }
    list->count = kept;
}

void extents_compact(struct arena *arena, struct extents *extents)
{
    merge_extents(arena, &extents->list, false);
    if (extents->list.count > EXACT_EXTENTS / 2)
        merge_extents(arena, &extents->list, true);
    extents->limit = larger(EXACT_EXTENTS, 2 * extents->list.count);
}

void extents_add(struct arena *arena, struct extents *extents, struct extent extent)
{
    extent.start = extent.start / BLOCK * BLOCK;
    extent.end = saturating_add(extent.end, BLOCK - 1) / BLOCK * BLOCK;
    extent.touched = extent.end - extent.start;
    struct extent *last = VECTOR_ITEMS(arena, &extents->list, struct extent) + extents->list.count - 1;
    if (extents->list.count > 0 && same_file(last, &extent) && extent.start <= last->end && last->start <= extent.end &&
        last->touched == last->end - last->start) {
        join(last, &extent);
        return;
    }
    if (extents->list.count >= extents->limit)
        extents_compact(arena, extents);
    *VECTOR_PUSH(arena, &extents->list, struct extent) = extent;
}

static void measure_file_system(struct replay *replay, const char *root, struct space *space)
{
    char *path = arena_string(&replay->call_arena, root, strlen(root));
    struct statfs facts;
    while (syscall(SYS_statfs, *path == '\0' ? "/" : path, &facts) != 0) {
        if (*path == '\0')
            replay_fail(replay, "cannot find the free space in %s", root);
        *strrchr(path, '/') = '\0';
    }
    space->available = facts.f_blocks == 0 ? UINT64_MAX : (uint64_t)facts.f_bavail * facts.f_frsize;
    space->device = hash_bytes(&facts.f_fsid, sizeof facts.f_fsid, facts.f_blocks);
}

struct space *space_needed(struct replay *replay, struct extents *extents)
{
    struct space *spaces = ARENA_NEW(replay->arena, struct space, replay->options.root_count);
    uint64_t *largest_removed = ARENA_NEW(replay->arena, uint64_t, replay->options.root_count);
    struct extent *items = VECTOR_ITEMS(replay->arena, &extents->list, struct extent);
    for (size_t i = 0; i < extents->list.count; i++) {
        if (items[i].is_read && !is_input(path_flags(replay, items[i].file)))
            items[i].start = items[i].end = items[i].touched = 0;
        items[i].is_read = false;
    }
    merge_extents(replay->arena, &extents->list, false);

    for (size_t i = 0, next; i < extents->list.count; i = next) {
        uint64_t bytes = 0, flags = path_flags(replay, items[i].file);
        for (next = i; next < extents->list.count && items[next].file == items[i].file; next++)
            bytes = saturating_add(bytes, items[next].touched);
        struct space *space = &spaces[items[i].root];
        space->files += bytes > 0;
        space->total = saturating_add(space->total, bytes);
        space->inputs = saturating_add(space->inputs, flags & PATH_WRITTEN ? 0 : bytes);
        if (flags & PATH_REMOVED)
            largest_removed[items[i].root] = larger(largest_removed[items[i].root], bytes);
        else
            space->least = saturating_add(space->least, bytes);
    }
    for (size_t r = 0; r < replay->options.root_count; r++) {
        spaces[r].least = larger(spaces[r].least, largest_removed[r]);
        spaces[r].available = UINT64_MAX;
        if (replay->options.roots[r].given != NULL)
            measure_file_system(replay, replay->options.roots[r].real, &spaces[r]);
    }
    return spaces;
}

void space_check(struct replay *replay, const struct space *spaces)
{
    for (size_t r = 0; r < replay->options.root_count; r++) {
        uint64_t needed = 0;
        for (size_t other = 0; other < replay->options.root_count; other++)
            needed = saturating_add(needed, spaces[other].device == spaces[r].device ? spaces[other].least : 0);
        if (needed > spaces[r].available && spaces[r].least > 0 && !replay->options.force)
            replay_fail(replay, "too little space in %s: the replay needs %s and %s is free; --force tries anyway",
                        replay->options.roots[r].real, size_text((double)needed).text,
                        size_text((double)spaces[r].available).text);
    }
}
