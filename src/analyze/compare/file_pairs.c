#include "analyze/compare/file_pairs.h"

#include "base/command/plain_text.h"

enum { MOST_COMPONENTS = 16, NAMED_FAMILIES = 2 };

/* The families whose paths end alike. */
struct candidates {
    size_t counts[RUNS];
    struct file_pair *pair;
};

const char *mapped_path(struct arena *arena, struct path_maps maps, const char *path)
{
    const struct path_map *best = NULL;
    for (size_t i = 0; i < maps.count; i++) {
        const struct path_map *map = &maps.items[i];
        /* With /run=/run2, a path under /run2 starts with both. */
        bool is_mapped = strlen(map->new) > map->old_length && strncmp(path, map->new, strlen(map->new)) == 0;
        if (!is_mapped && strncmp(path, map->old, map->old_length) == 0 &&
            (best == NULL || map->old_length > best->old_length))
            best = map;
    }
    return best == NULL ? path : arena_printf(arena, "%s%s", best->new, path + best->old_length);
}

static const struct family *family_at(const struct file_pairs *pairs, size_t run, size_t index)
{
    return ITEM_OF(string_table_at(&pairs->profiles[run]->files.families, index), struct family);
}

static struct file_pair *new_pair(struct file_pairs *pairs)
{
    struct file_pair *pair = ARENA_NEW(pairs->arena, struct file_pair, 1);
    pair->index = pairs->count++;
    return pair;
}

/* Returns the mapped path of each family with its numbers masked, or NULL for a family that has no one path. */
static const char **keys_of(const struct file_pairs *pairs, size_t run)
{
    const char **keys = ARENA_NEW(pairs->arena, const char *, pairs->family_counts[run]);
    for (size_t i = 0; i < pairs->family_counts[run]; i++) {
        const struct path_pattern *pattern = &family_at(pairs, run, i)->pattern;
        const char *path = mapped_path(pairs->arena, pairs->maps, pattern->first);
        struct buffer key = {.arena = pairs->arena};
        write_masking_numbers(&key, path, strlen(path), '0');
        write_bytes(&key, "", 1);
        keys[i] = pattern->is_mixed ? NULL : (const char *)key.data;
    }
    return keys;
}

static const char *last_components(const char *path, size_t count)
{
    for (const char *at = path + strlen(path); at > path; at--)
        if (at[-1] == '/' && --count == 0)
            return at;
    return path;
}

/* Pairs the remaining families by their last components. Whole paths need not be unique, since --map may join them. */
static void match_by_ends(struct file_pairs *pairs, const char **const keys[RUNS], size_t components)
{
    struct string_table ends = STRING_TABLE_OF(pairs->arena, struct candidates);
    for (size_t run = 0; run < RUNS; run++)
        for (size_t i = 0; i < pairs->family_counts[run]; i++)
            if (pairs->by_family[run][i] == NULL && keys[run][i] != NULL)
                ITEM_OF(string_table_add(&ends, last_components(keys[run][i], components)), struct candidates)
                    ->counts[run]++;
    for (size_t run = 0; run < RUNS; run++) {
        for (size_t i = 0; i < pairs->family_counts[run]; i++) {
            if (pairs->by_family[run][i] != NULL || keys[run][i] == NULL)
                continue;
            struct candidates *alike =
                ITEM_OF(string_table_find(&ends, last_components(keys[run][i], components)), struct candidates);
            size_t ways = alike->counts[0] * alike->counts[1];
            if (alike->pair == NULL && (ways == 1 || (ways > 1 && components == SIZE_MAX)))
                alike->pair = new_pair(pairs);
            pairs->by_family[run][i] = alike->pair;
        }
    }
}

static void add_family(struct arena *arena, struct file_pair *pair, size_t run, const struct family *family)
{
    size_t earlier = pair->families[run]++;
    pair->seconds[run] += family->usage.sums.seconds;
    if (earlier == 0)
        pair->names[run] = pattern_text(arena, &family->pattern);
    else if (earlier < NAMED_FAMILIES)
        pair->names[run] = arena_printf(arena, "%s, %s", pair->names[run], pattern_text(arena, &family->pattern));
    else if (earlier == NAMED_FAMILIES)
        pair->names[run] = arena_printf(arena, "%s and others", pair->names[run]);
}

struct file_pairs *file_pairs_match(struct arena *arena, struct io_profile *const profiles[RUNS], struct path_maps maps)
{
    struct file_pairs *pairs = ARENA_NEW(arena, struct file_pairs, 1);
    *pairs = (struct file_pairs){arena, maps, .profiles = {profiles[0], profiles[1]}};
    pairs->no_file = new_pair(pairs);
    pairs->unmatched = new_pair(pairs);
    const char **keys[RUNS];
    for (size_t run = 0; run < RUNS; run++) {
        pairs->family_counts[run] = profiles[run]->files.families.words.count;
        pairs->by_family[run] = ARENA_NEW(arena, struct file_pair *, pairs->family_counts[run]);
        pairs->by_family[run][profiles[run]->files.none.family->index] = pairs->no_file;
        keys[run] = keys_of(pairs, run);
    }
    match_by_ends(pairs, keys, SIZE_MAX);
    for (size_t components = MOST_COMPONENTS; components > 0; components--)
        match_by_ends(pairs, keys, components);
    for (size_t run = 0; run < RUNS; run++) {
        for (size_t i = 0; i < pairs->family_counts[run]; i++) {
            struct file_pair **pair = &pairs->by_family[run][i];
            *pair = *pair != NULL ? *pair : pairs->unmatched;
            if (*pair != pairs->no_file)
                add_family(arena, *pair, run, family_at(pairs, run, i));
        }
    }
    return pairs;
}

void file_pairs_begin_rank(const struct file_pairs *pairs, size_t run)
{
    arena_reset(&pairs->profiles[run]->analysis->arena);
    files_begin_rank(&pairs->profiles[run]->files);
}

struct file_pair *file_pair_of(const struct file_pairs *pairs, size_t run, const char *path, size_t hint)
{
    size_t family = files_find(&pairs->profiles[run]->files, path, hint)->family->index;
    return family < pairs->family_counts[run] ? pairs->by_family[run][family] : pairs->unmatched;
}

const char *file_pair_in_words(struct arena *arena, const struct file_pair *pair)
{
    const char *a = pair->names[0], *b = pair->names[1];
    if (a == NULL || b == NULL)
        return a != NULL ? a : b != NULL ? b : "";
    return strcmp(a, b) == 0 ? a : arena_printf(arena, "%s -> %s", a, b);
}
