#include "format/mount_table.h"

#include "compress/name_patterns.h"

/* Entities, and so names, come first in a calls section. */
enum { MOST_SEARCHED = 1 << 20, MOST_STORED = 4096 };

static char *unescape(struct arena *arena, struct slice word)
{
    char *path = arena_array(arena, word.size + 2, 1), *out = path;
    for (const uint8_t *at = word.data, *end = at + word.size; at < end; at++) {
        bool is_escape = *at == '\\' && end - at > 3;
        *out++ = (char)(is_escape ? (at[1] & 3) << 6 | (at[2] & 7) << 3 | (at[3] & 7) : *at);
        at += is_escape ? 3 : 0;
    }
    return path;
}

static bool is_named(struct buffer *pattern, struct slice mount, struct slice calls)
{
    char *directory = unescape(pattern->arena, mount);
    directory[strlen(directory)] = '/';
    pattern->size = 0;
    name_pattern(slice_of_string(directory), false, pattern);
    return mount.size == 1 || memmem(calls.data, smaller(calls.size, MOST_SEARCHED), pattern->data, pattern->size);
}

const char *mounts_in_use(struct arena *arena, struct slice table, struct slice calls)
{
    struct buffer out = {.arena = arena}, pattern = {.arena = arena};
    while (table.size > 0) {
        struct slice line = slice_take_until(&table, '\n');
        slice_take_until(&line, ' ');
        struct slice path = slice_take_until(&line, ' '), type = slice_take_until(&line, ' ');
        if (line.size == 0 || path.size == 0 || out.size + path.size + type.size > MOST_STORED ||
            !is_named(&pattern, path, calls))
            continue;
        write_bytes(&out, path.data, path.size + 1 + type.size);
        write_bytes(&out, "\n", 1);
    }
    write_bytes(&out, "", 1);
    return (const char *)out.data;
}

const rondo_mount *mounts_parse(struct arena *arena, const char *stored, size_t *count)
{
    struct vector mounts = {0};
    for (struct slice text = slice_of_string(stored); text.size > 0;) {
        struct slice line = slice_take_until(&text, '\n');
        const char *path = unescape(arena, slice_take_until(&line, ' '));
        const char *type = arena_string(arena, line.data, line.size);
        *VECTOR_PUSH(arena, &mounts, rondo_mount) = (rondo_mount){path, type};
    }
    *count = mounts.count;
    return VECTOR_ITEMS(arena, &mounts, rondo_mount);
}

static bool is_beneath(const char *path, const char *directory)
{
    size_t size = strlen(directory);
    return strncmp(path, directory, size) == 0 && (size <= 1 || path[size] == '/' || path[size] == '\0');
}

/* A path beneath a symbolic link is on the file system of the link's target, unless a longer link also matches. */
static const char *follow_links(const rondo_info *info, const char *path)
{
    const rondo_link *best = NULL;
    for (const rondo_link *link = info->links; link < info->links + info->link_count; link++)
        if (is_beneath(path, link->path) && (best == NULL || strlen(link->path) > strlen(best->path)))
            best = link;
    return best != NULL ? best->target : path;
}

size_t mount_of(const rondo_info *info, const char *path)
{
    path = follow_links(info, path);
    size_t best = info->mount_count, longest = 0;
    for (size_t i = 0; i < info->mount_count; i++) {
        size_t size = strlen(info->mounts[i].path);
        if (size < longest || !is_beneath(path, info->mounts[i].path))
            continue;
        best = i;
        longest = size;
    }
    return best;
}
