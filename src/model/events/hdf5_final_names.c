#include "model/events/hdf5_final_names.h"

#include <inttypes.h>

/* Groups can be linked into each other in a cycle. */
enum { MOST_NESTED = 64 };

struct anonymous {
    const char *name; /* given by its link, or NULL */
    /* After exec, a process numbers its objects from 1 again. A number that was used twice identifies nothing. */
    uint64_t creations;
};

struct scan {
    struct final_names *names;
    struct link_params {
        int number, name;
        bool is_link;
    } * params; /* by function */
};

static const char *key_of(struct final_names *names, const char *file, const char *text, size_t length)
{
    return join_names(&names->key, file, '\n', text, length);
}

static void note_batch(const rondo_batch *batch, void *data)
{
    const struct scan *scan = data;
    struct final_names *names = scan->names;
    const rondo_call *call = batch->call;
    const struct link_params *params = &scan->params[call->function->index];
    const char *name = text_of(call, params->name);
    int64_t number = value_or(call, params->number, 0);
    if (call->failed || call->file == NULL || name == NULL || number <= 0)
        return;
    char digits[24];
    size_t length = (size_t)snprintf(digits, sizeof digits, "%" PRId64, number);
    struct anonymous *object =
        ITEM_OF(string_table_add(&names->by_number, key_of(names, call->file, digits, length)), struct anonymous);
    if (params->is_link) {
        object->name = arena_string(names->key.arena, name, strlen(name));
        return;
    }
    object->creations += batch->count;
    struct string_entry *placeholder =
        string_table_add(&names->by_placeholder, key_of(names, call->file, name, strlen(name)));
    *ITEM_OF(placeholder, struct anonymous *) = object;
}

static struct link_params params_of(const struct facts *facts)
{
    const rondo_function *function = facts->function;
    return (struct link_params){facts->layer == LAYER_HDF5 ? number_named(function, "anonymous") : -1,
                                facts->dataset >= 0 ? facts->dataset : param_named(function, "object"),
                                has_role(function, "link")};
}

static bool has_links(const struct analysis *analysis)
{
    for (const struct facts *facts = analysis->facts; facts < analysis->facts + rondo_function_count(analysis->trace);
         facts++)
        if (facts->layer == LAYER_HDF5 && has_role(facts->function, "link") && params_of(facts).number >= 0)
            return true;
    return false;
}

struct final_names *final_names_scan(struct analysis *analysis, int64_t rank)
{
    if (!has_links(analysis))
        return NULL;
    struct arena *arena = &analysis->arena;
    size_t count = rondo_function_count(analysis->trace);
    struct scan scan = {ARENA_NEW(arena, struct final_names, 1), ARENA_NEW(arena, struct link_params, count)};
    struct final_names *names = scan.names;
    names->by_number = STRING_TABLE_OF(arena, struct anonymous);
    names->by_placeholder = names->resolved = STRING_TABLE_OF(arena, void *);
    names->key.arena = arena;
    uint32_t *alike = ARENA_NEW(arena, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        struct link_params params = scan.params[i] = params_of(&analysis->facts[i]);
        alike[i] = params.number < 0
                       ? RONDO_LEAVE_OUT
                       : param_bit(analysis->facts[i].file) | param_bit(params.name) | param_bit(params.number);
    }
    rondo_cursor_batches(analysis->cursor, rank, alike, note_batch, &scan);
    analysis_check_cursor(analysis, analysis->cursor);
    return names->by_placeholder.words.count > 0 ? names : NULL;
}

/* Returns the path with its placeholder replaced, or NULL if it does not start with that of a linked object. */
static const char *replace_placeholder(struct final_names *names, const char *file, const char *path)
{
    size_t length = strcspn(path, "/");
    const struct string_entry *placeholder =
        string_table_find(&names->by_placeholder, key_of(names, file, path, length));
    const struct anonymous *object = placeholder == NULL ? NULL : *ITEM_OF(placeholder, struct anonymous *);
    if (object == NULL || object->name == NULL || object->creations != 1)
        return NULL;
    return arena_printf(names->key.arena, "%s%s", object->name, path + length);
}

const char *final_names_resolve(struct final_names *names, const char *file, const char *name)
{
    const char **final =
        ITEM_OF(string_table_add(&names->resolved, key_of(names, file, name, strlen(name))), const char *);
    if (*final != NULL)
        return *final;
    const char *next = arena_string(names->key.arena, name, strlen(name));
    for (int nested = 0; next != NULL && nested < MOST_NESTED; nested++)
        next = replace_placeholder(names, file, *final = next);
    return *final;
}
