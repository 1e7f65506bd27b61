#include "compress/merge.h"

#include "base/hash_table.h"
#include "compress/coding/stream_coding.h"
#include "compress/stream_field.h"
#include "compress/times/exact_times.h"

struct blob bundle_of_contents(struct arena *arena, const struct contents *contents)
{
    struct buffer times = {.arena = arena}, out = {.arena = arena};
    timing_write(&contents->timing, false, &times);
    write_unsigned(&out, !contents->is_coded && section_needs_coding(&contents->calls));
    write_unsigned(&out, contents->coding_gain);
    write_slice(&out, buffer_slice(&times));
    write_slice(&out, contents->exact);
    write_slice(&out, contents->processes);
    calls_section_write(&contents->calls, false, &out);
    return blob_move(&out);
}

struct contents contents_parse(struct arena *arena, struct stored_contents stored)
{
    struct contents contents = {.calls = calls_section_parse(arena, stored.calls),
                                .exact = stored.exact,
                                .processes = stored.processes,
                                .calls_bytes = stored.calls.size};
    contents.timing = timing_parse(arena, stored.timing, &contents.calls);
    return contents;
}

static struct contents contents_of_bundle(struct arena *arena, struct blob bundle)
{
    struct input input = input_of(arena, blob_slice(bundle));
    bool needs_coding = read_unsigned(&input);
    uint64_t coding_gain = read_unsigned(&input);
    struct stored_contents stored = {.timing = read_slice(&input)};
    stored.exact = read_slice(&input);
    stored.processes = read_slice(&input);
    stored.calls = read_bytes(&input, (uint64_t)(input.end - input.at));
    struct contents contents = contents_parse(arena, stored);
    contents.is_coded = !needs_coding;
    contents.coding_gain = coding_gain;
    return contents;
}

/* The budgets for times follow this size, so that smaller calls do not make the times less accurate. */
static size_t uncoded_bytes(const struct contents *contents)
{
    return contents->calls_bytes + contents->calls_bytes * contents->coding_gain / 100;
}

static void code_contents(struct arena *arena, struct contents *contents, void *unused)
{
    (void)unused;
    if (contents->is_coded)
        return;
    size_t saved = section_code(arena, &contents->calls, contents->timing.bucket_width * TIMING_BUCKETS / 2);
    contents->calls_bytes -= smaller(saved, contents->calls_bytes - 1);
    contents->coding_gain = 100 * saved / contents->calls_bytes;
    contents->is_coded = true;
}

static struct blob try_edit(struct arena *arena, struct blob bundle, contents_editor *edit, void *context)
{
    jmp_buf jump;
    if (!ARENA_TRY(arena, jump))
        return NO_BLOB;
    struct contents contents = contents_of_bundle(arena, bundle);
    edit(arena, &contents, context);
    return bundle_of_contents(arena, &contents);
}

struct blob bundle_edit(struct blob bundle, contents_editor *edit, void *context)
{
    struct arena arena = {0};
    struct blob edited =
        bundle.data != NULL && arena_open_cached(&arena) ? try_edit(&arena, bundle, edit, context) : NO_BLOB;
    arena_close_cached(&arena);
    return edited;
}

static void add_processes(struct arena *arena, struct contents *contents, void *data)
{
    const struct slice *rows = data;
    struct buffer all = {.arena = arena};
    write_bytes(&all, contents->processes.data, contents->processes.size);
    write_bytes(&all, rows->data, rows->size);
    contents->processes = buffer_slice(&all);
}

struct blob bundle_extend(struct blob streams, contents_editor *add, struct slice added)
{
    struct blob longer = added.size == 0 ? NO_BLOB : bundle_edit(streams, add, &added);
    if (longer.data == NULL)
        return streams;
    blob_free(streams);
    return longer;
}

struct blob bundle_with_processes(struct blob streams, struct slice rows)
{
    return bundle_extend(streams, add_processes, rows);
}

static uint32_t intern_entity(struct arena *arena, struct calls_section *section, struct table *known,
                              const struct entity *entity)
{
    uint64_t key = hash_bytes(entity->bytes.data, entity->bytes.size, entity->type);
    key = hash_bytes(entity->refs, entity->ref_count * sizeof *entity->refs, key);
    for (uint64_t found; (found = table_get(arena, known, key)) != 0; key = table_next(key))
        if (entity_equal(&section->entities[found - 1], entity))
            return (uint32_t)found - 1;
    section->entities[section->entity_count++] = *entity;
    table_put(arena, known, key, section->entity_count);
    return (uint32_t)section->entity_count - 1;
}

/* The left entities keep their numbers. The new numbers of the right entities are returned in `renumbered`. */
static struct calls_section merge_sections(struct arena *arena, struct arena *spare, const struct calls_section *left,
                                           struct calls_section *right, uint32_t *renumbered, bool are_final)
{
    size_t most = left->entity_count + right->entity_count;
    struct calls_section merged = {left->streams + right->streams,
                                   left->calls + right->calls,
                                   left->lost + right->lost,
                                   left->skipped + right->skipped,
                                   0,
                                   ARENA_NEW(arena, struct entity, most)};
    struct table known = {0};
    table_reserve(arena, &known, larger(left->entity_count, right->entity_count));
    for (size_t e = 0; e < left->entity_count; e++)
        if (intern_entity(arena, &merged, &known, &left->entities[e]) != e)
            arena_fail_damaged(arena);
    const struct entity **right_entities = arena_array(arena, most, sizeof(void *));
    for (size_t e = 0; e < right->entity_count; e++) {
        struct entity *entity = &right->entities[e];
        for (size_t r = 0; r < entity->ref_count; r++)
            entity->refs[r] = renumbered[entity->refs[r]];
        renumbered[e] = intern_entity(arena, &merged, &known, entity);
        right_entities[renumbered[e]] = entity;
    }

    for (size_t e = 0; e < merged.entity_count; e++) {
        struct entity *entity = &merged.entities[e];
        for (size_t f = 0; f < entity->field_count; f++) {
            struct field_side a = {e < left->entity_count ? &entity->fields[f] : NULL, left->streams, NULL};
            struct field_side b = {right_entities[e] != NULL ? &right_entities[e]->fields[f] : NULL, right->streams,
                                   renumbered};
            /* In the final form a constant does not say which streams have it. */
            if (!are_final || right_entities[e] != NULL || entity->fields[f].variant_count > 0)
                entity->fields[f] = field_join(arena, spare, a, b);
        }
    }
    return merged;
}

static void add_exact(struct buffer *out, const struct contents *contents)
{
    if (contents->exact.size == 0)
        exact_write_none(contents->calls.streams, out);
    write_bytes(out, contents->exact.data, contents->exact.size);
}

static struct contents join(struct arena *arena, struct arena *spare, struct contents left, struct contents right,
                            bool are_final)
{
    uint32_t *renumbered = ARENA_NEW(arena, uint32_t, right.calls.entity_count);
    struct contents joined = {.calls = merge_sections(arena, spare, &left.calls, &right.calls, renumbered, are_final)};
    joined.timing = are_final ? timing_append(arena, &left.timing, &right.timing, renumbered)
                              : timing_merge(arena, &left.timing, &right.timing, renumbered,
                                             larger(uncoded_bytes(&left), uncoded_bytes(&right)));
    joined.coding_gain = (left.calls_bytes * left.coding_gain + right.calls_bytes * right.coding_gain) /
                         larger(1, left.calls_bytes + right.calls_bytes);
    struct buffer exact = {.arena = arena};
    if (left.exact.size > 0 || right.exact.size > 0) {
        add_exact(&exact, &left);
        add_exact(&exact, &right);
    }
    joined.exact = buffer_slice(&exact);
    joined.processes = left.processes;
    add_processes(arena, &joined, &right.processes);
    return joined;
}

struct contents contents_append(struct arena *arena, struct arena *spare, struct contents left, struct contents right)
{
    return join(arena, spare, left, right, true);
}

struct merging {
    struct blob right;
    struct arena spare;
};

static void add_right(struct arena *arena, struct contents *left, void *context)
{
    struct merging *merging = context;
    merging->spare.escape = arena->escape;
    struct contents right = contents_of_bundle(arena, merging->right);
    code_contents(arena, left, NULL);
    code_contents(arena, &right, NULL);
    *left = join(arena, &merging->spare, *left, right, false);
}

struct blob bundle_merge(struct blob left, struct blob right)
{
    struct merging merging = {.right = right};
    bool can_merge = right.data != NULL && arena_open_cached(&merging.spare);
    struct blob merged = can_merge ? bundle_edit(left, add_right, &merging) : NO_BLOB;
    arena_close_cached(&merging.spare);
    return merged;
}

struct blob bundle_join(struct blob left, struct blob right)
{
    struct blob merged = bundle_merge(left, right);
    blob_free(left);
    blob_free(right);
    return merged;
}

/* A merge would code the bundle anyway, but perhaps on another rank, which has its own to code. */
static struct blob code_now(struct blob bundle)
{
    bool needs_coding = bundle.data != NULL && bundle.data[0] != 0;
    struct blob coded = needs_coding ? bundle_edit(bundle, code_contents, NULL) : NO_BLOB;
    if (coded.data == NULL)
        return bundle;
    blob_free(bundle);
    return coded;
}

void bundle_merger_add(struct bundle_merger *merger, struct blob bundle)
{
    bundle = code_now(bundle);
    unsigned bit = 0;
    for (; merger->count >> bit & 1; bit++)
        bundle = bundle_join(merger->joined[bit], bundle);
    merger->joined[bit] = bundle;
    merger->count++;
}

struct blob bundle_merger_finish(struct bundle_merger *merger)
{
    struct blob all = NO_BLOB;
    for (bool is_first = true; merger->count != 0; merger->count &= merger->count - 1, is_first = false) {
        struct blob earlier = merger->joined[__builtin_ctzll(merger->count)];
        all = is_first ? earlier : bundle_join(earlier, all);
    }
    return all;
}

struct stored_contents bundle_finish(struct arena *arena, struct blob bundle)
{
    struct buffer calls = {.arena = arena}, timing = {.arena = arena};
    struct contents contents = contents_of_bundle(arena, bundle);
    code_contents(arena, &contents, NULL);
    calls_section_write(&contents.calls, true, &calls);
    io_extremes_close(&contents.timing.io);
    timing_fit_budget(arena, &contents.timing, &contents.calls, uncoded_bytes(&contents));
    timing_write(&contents.timing, true, &timing);
    return (struct stored_contents){buffer_slice(&calls), buffer_slice(&timing), contents.exact, contents.processes};
}
