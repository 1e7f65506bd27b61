/* A file's mean time has a key made of numbers from its name (see mean_time_file_key()). This keeps the mean times of
 * the files that are still used, under the keys of their new names. */
#include "model/rewrite/rewrite_state.h"

struct keyed_time {
    const struct mean_time *time;
    struct keyed_time *next; /* with the same key */
};

/* The columns of a name before or after the rewrite. */
struct key_source {
    size_t count;
    struct field_members *columns;
    size_t varying; /* in the stream at hand */
    struct series_reader *readers;
    uint8_t *key;
};

static struct key_source source_of(struct rewrite *rewrite, const struct entity *name)
{
    struct arena *spare = &rewrite->spare;
    struct key_source source = {name->field_count, ARENA_NEW(spare, struct field_members, name->field_count), 0,
                                ARENA_NEW(spare, struct series_reader, name->field_count),
                                ARENA_NEW(spare, uint8_t, name->field_count * VARINT_MAX + 1)};
    for (size_t c = 0; c < source.count; c++)
        source.columns[c] = field_members_of(spare, &name->fields[c], rewrite->streams);
    return source;
}

/* Keys leave out constant columns, so streams that differ only in those have the same keys. */
static uint64_t hash_of_keys(uint64_t hash, const struct key_source *source, uint64_t stream)
{
    for (size_t c = 0; c < source->count; c++) {
        struct member member = field_member(&source->columns[c], stream);
        hash = member.variant == NULL || member_is_constant(member) ? hash_pair(hash, 0) : member_hash(hash, member);
    }
    return hash;
}

static void open_keys(struct arena *arena, struct key_source *source, uint64_t stream)
{
    source->varying = 0;
    for (size_t c = 0; c < source->count; c++) {
        struct series series = series_parse(arena, member_series(arena, field_member(&source->columns[c], stream)));
        if (!series_is_constant(&series))
            series_read(arena, &series, &source->readers[source->varying++]);
    }
}

static struct slice next_key(struct key_source *source)
{
    uint8_t *end = source->key;
    for (size_t c = 0; c < source->varying; c++)
        end = store_varint(end, (uint64_t)series_next(&source->readers[c]));
    return (struct slice){source->key, (size_t)(end - source->key)};
}

/* Returns the files' mean times of the kept tokens whose first name this is, by the hash of their keys. */
static struct table times_by_key(struct rewrite *rewrite, size_t name)
{
    const struct mean_times *means = &rewrite->trace->timing.means;
    struct arena *spare = &rewrite->spare;
    struct table table = {0};
    for (const struct mean_time *time = means->items; time < means->items + means->count; time++) {
        const struct entity *token = original_entity(rewrite, time->token);
        if (time->kind == MEAN_OF_STREAM || rewrite->numbers[time->token] == 0 || token->type != ENTITY_TOKEN ||
            token->ref_count <= TOKEN_NAMES || token->refs[TOKEN_NAMES] != name)
            continue;
        uint64_t key = hash_bytes(time->file.data, time->file.size, 0);
        ref first = (ref)table_get(spare, &table, key);
        struct keyed_time keyed = {time, first == 0 ? NULL : arena_at(spare, first)};
        table_put(spare, &table, key, arena_ref(spare, arena_copy(spare, &keyed, sizeof keyed)));
    }
    return table;
}

static void keep_times(struct rewrite *rewrite, const struct keyed_time *keyed, struct slice key, struct table *seen)
{
    for (; keyed != NULL; keyed = keyed->next) {
        uint64_t hash = hash_bytes(key.data, key.size, (uintptr_t)keyed);
        if (table_get(&rewrite->spare, seen, hash) != 0)
            continue;
        table_put(&rewrite->spare, seen, hash, 1);
        struct mean_time time = *keyed->time;
        time.file = slice_copy(&rewrite->lasting, key);
        *VECTOR_PUSH(&rewrite->lasting, &rewrite->file_means, struct mean_time) = time;
    }
}

void file_means_keep(struct rewrite *rewrite, const struct draft *name)
{
    struct arena *spare = &rewrite->spare, *scratch = &rewrite->view.arena;
    arena_reset(spare);
    struct table times = times_by_key(rewrite, name->original), seen = {0};
    if (times.count == 0)
        return;
    const struct share **shares = draft_shares_by_class(rewrite, name);
    struct key_source old = source_of(rewrite, original_entity(rewrite, name->original)),
                      new = source_of(rewrite, &name->entity);
    for (size_t s = 0; s < rewrite->streams; s++) {
        const struct share *share = shares[rewrite->class_of[rewrite->order[s]]];
        if (share == NULL)
            continue;
        uint64_t hash = hash_of_keys(hash_of_keys((uintptr_t)share->rows, &old, rewrite->order[s]), &new, s);
        if (table_get(spare, &seen, hash) != 0)
            continue;
        table_put(spare, &seen, hash, 1);
        arena_reset(scratch);
        open_keys(scratch, &old, rewrite->order[s]);
        open_keys(scratch, &new, s);
        for (size_t row = 0; row < share->rows->count; row++) {
            struct slice old_key = next_key(&old), new_key = next_key(&new);
            ref found = (ref)table_get(spare, &times, hash_bytes(old_key.data, old_key.size, 0));
            if (found != 0 && share->rows->is_used[row])
                keep_times(rewrite, arena_at(spare, found), new_key, &seen);
        }
    }
}
