#include "analyze/diagnose/datasets.h"

enum { MOST_DATASETS = 10000 };

struct slab_params {
    int start, stride, count, block, dims, chunk, regular, selection, transfer;
};

void datasets_open(struct datasets *datasets, struct analysis *analysis)
{
    struct arena *arena = &analysis->lasting;
    size_t count = rondo_function_count(analysis->trace);
    *datasets = (struct datasets){analysis,
                                  STRING_TABLE_OF(arena, struct dataset),
                                  ARENA_NEW(arena, struct slab_params, count),
                                  {.arena = arena}};
    for (size_t i = 0; i < count; i++) {
        const rondo_function *f = rondo_function_at(analysis->trace, i);
        datasets->params[i] =
            (struct slab_params){array_named(f, "start"),    array_named(f, "stride"),     array_named(f, "count"),
                                 array_named(f, "block"),    array_named(f, "dims"),       array_named(f, "chunk"),
                                 number_named(f, "regular"), number_named(f, "selection"), number_named(f, "transfer")};
    }
}

uint32_t datasets_params(const struct datasets *datasets, const struct facts *facts, uint32_t *drifting)
{
    const struct slab_params *params = &datasets->params[facts->function->index];
    *drifting = param_bit(params->start) | param_bit(params->dims);
    return param_bit(facts->dataset) | param_bit(facts->unit) | param_bit(params->stride) | param_bit(params->count) |
           param_bit(params->block) | param_bit(params->chunk) | param_bit(params->regular) |
           param_bit(params->selection) | param_bit(params->transfer);
}

static int64_t as_integer(double value)
{
    return (int64_t)fmax(-0x1p62, fmin(value, 0x1p62));
}

static double item_or(const rondo_call *call, int param, size_t index, double otherwise)
{
    return index < length_of(call, param) ? (double)call->args[param].items[index] : otherwise;
}

/* Returns the length of the chunks that a regular selection touches along one axis, and multiplies `chunks` by their
 * number. */
static double touched_along(struct visit *visit, const rondo_call *call, const struct slab_params *params, size_t axis,
                            double *chunks)
{
    double chunk = fmax(1, item_or(call, params->chunk, axis, 1)), start = item_or(call, params->start, axis, 0);
    double count = item_or(call, params->count, axis, 1), block = item_or(call, params->block, axis, 1);
    double end = start + (count - 1) * item_or(call, params->stride, axis, 1) + block;
    double spanned = fmax(1, fmin(ceil(end / chunk) - floor(start / chunk), count * ceil(block / chunk + 1)));
    if (item_or(call, params->stride, axis, 1) >= chunk + block)
        spanned = fmin(spanned, count * ceil(block / chunk));
    *chunks *= spanned;
    double length = item_or(call, params->dims, axis, 0), rest = fmax(end, length) - floor(start / chunk) * chunk;
    visit_use_remainder(visit, as_integer(start), as_integer(chunk));
    visit_compare(visit, as_integer(end), as_integer(length));
    visit_compare(visit, as_integer(spanned * chunk), as_integer(rest));
    return fmin(spanned * chunk, rest);
}

struct touched_chunks datasets_follow(const struct datasets *datasets, struct visit *visit,
                                      const struct like_calls *calls)
{
    const rondo_call *call = calls->call;
    const struct slab_params *params = &datasets->params[call->function->index];
    size_t axes = length_of(call, params->chunk);
    double bytes = (double)value_or(call, facts_of(datasets->analysis, call)->unit, 0), chunks = 1;
    bool is_regular = axes == length_of(call, params->count) && value_or(call, params->regular, 0) > 0;
    for (size_t axis = 0; is_regular && axis < axes; axis++)
        bytes *= touched_along(visit, call, params, axis, &chunks);
    return (struct touched_chunks){chunks, fmax(chunks > 1 && isfinite(bytes) ? bytes : 0, (double)calls->bytes)};
}

/* Formats an array as in "64x64", multiplied by the array `factors` unless that is -1. Returns NULL if it is empty. */
static const char *shape_text(struct arena *arena, const rondo_call *call, int param, int factors)
{
    enum { MOST_AXES = 32 };
    const char *text = NULL;
    for (size_t axis = 0; axis < smaller(length_of(call, param), MOST_AXES); axis++)
        text = arena_printf(arena, "%s%s%.0f", text == NULL ? "" : text, text == NULL ? "" : "x",
                            item_or(call, param, axis, 0) * item_or(call, factors, axis, 1));
    return text;
}

static bool is_constant(const rondo_call *call, int param, const char *name)
{
    const char *found = param < 0 ? NULL : rondo_constant_name(&call->function->params[param], call->args[param].value);
    return found != NULL && strcmp(found, name) == 0;
}

static const char *selection_text(struct arena *arena, const rondo_call *call, const struct slab_params *params)
{
    const char *shape = shape_text(arena, call, params->count, params->block);
    if (is_constant(call, params->selection, "H5S_SEL_POINTS"))
        return "points";
    if (is_constant(call, params->selection, "H5S_SEL_NONE"))
        return "nothing";
    if (is_constant(call, params->selection, "H5S_SEL_ALL") || shape == NULL)
        return "all";
    return value_or(call, params->regular, 1) > 0 ? shape : arena_printf(arena, "parts of %s", shape);
}

static struct dataset *dataset_of(struct datasets *datasets, const char *name, size_t token,
                                  const struct family *family)
{
    struct buffer *key = &datasets->key;
    key->size = 0;
    write_unsigned(key, family->index + 1);
    size_t start = key->size;
    write_bytes(key, name, strlen(name) + 1);
    if (datasets->all.words.count >= MOST_DATASETS &&
        string_table_find(&datasets->all, (const char *)key->data) == NULL) {
        key->size = start;
        write_bytes(key, "(others)", sizeof "(others)");
    }
    struct string_entry *word = string_table_add_cached(&datasets->all, (const char *)key->data, token);
    ITEM_OF(word, struct dataset)->name = word->text + start;
    return ITEM_OF(word, struct dataset);
}

struct dataset *datasets_add(struct datasets *datasets, const char *name, const struct like_calls *calls,
                             const struct file *file, struct touched_chunks touched)
{
    struct arena *arena = &datasets->analysis->lasting;
    const rondo_call *call = calls->call;
    const struct slab_params *params = &datasets->params[call->function->index];
    int64_t type_size = value_or(call, facts_of(datasets->analysis, call)->unit, 0);
    struct dataset *dataset = dataset_of(datasets, name, call->token, file->family);
    if (dataset->family == NULL || (calls->bytes > 0 && sums_bytes(&dataset->usage.sums) == 0)) {
        dataset->family = file->family;
        dataset->type_size = type_size;
        dataset->dims = shape_text(arena, call, params->dims, -1);
        dataset->chunk = shape_text(arena, call, params->chunk, -1);
        dataset->selection = selection_text(arena, call, params);
    }
    dataset->chunk_bytes += touched.bytes * (double)like_calls_total(calls);
    if ((facts_of(datasets->analysis, call)->classes & RONDO_COLLECTIVE) ||
        is_constant(call, params->transfer, "H5FD_MPIO_COLLECTIVE"))
        dataset->collective += (double)like_calls_total(calls);
    return dataset;
}
