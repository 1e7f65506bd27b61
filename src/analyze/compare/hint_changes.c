#include "analyze/compare/hint_changes.h"

#include "base/command/plain_text.h"
#include "base/sort.h"
#include "model/events/passes.h"

const char *const HINT_SOURCE_KEYS[HINT_SOURCES] = {"mpiio", "info", "hdf5", "pnetcdf", "striping"};
const char *const HINT_SOURCE_TITLES[HINT_SOURCES] = {"MPI-IO hint in effect", "set with MPI_Info_set", "HDF5 property",
                                                      "PnetCDF setting", "striping"};

/* The library or the file system chooses these anew for each run, from its paths and its placement. */
static const char INCIDENTAL_HINTS[] = "filename,romio_aggregator_list,start_iodevice,romio_lustre_start_iodevice";

/* The parameters of each layer that are hints, under their own names. */
static const struct {
    enum hint_source source;
    const char *params;
} PROPERTIES[LAYERS] = {
    [LAYER_POSIX] = {HINT_STRIPING, "stripe_size,stripe_count"},
    [LAYER_STDIO] = {HINT_STRIPING, "stripe_size,stripe_count"},
    [LAYER_HDF5] = {HINT_HDF5, "mpiio,collective_metadata_reads,collective_metadata_writes,threshold,alignment,"
                               "layout,chunk,filters,transfer,actual"},
    [LAYER_PNETCDF] = {HINT_PNETCDF, "h_minfree,v_align,v_minfree,r_align"},
};

/* The hints of one function. The numbers are indexes of parameters, or -1. */
struct hint_params {
    uint32_t properties; /* a bit for each */
    int in_effect, key, value;
    bool opens;
};

/* One hint on one target, changed or not. */
struct hint {
    enum hint_source source;
    const char *name;
    struct hint_target target;
    struct hint_values of[RUNS];
};

struct hint_collector {
    struct arena *arena;
    const struct file_pairs *pairs;
    struct table places;       /* by the hash of a hint and its target: 1 + the position in `hints` */
    struct vector hints;       /* struct hint */
    unsigned *opened_by[RUNS]; /* by pair: a bit for each layer that opened it */

    size_t run;
    struct analysis *analysis;
    struct hint_params *params; /* by function */
    struct table seen;          /* the hashes of the arguments and values that have been added */
    struct buffer dataset;
};

struct hint_collector *hints_open(const struct file_pairs *pairs)
{
    struct hint_collector collector = {pairs->arena, pairs, .dataset.arena = pairs->arena};
    for (size_t run = 0; run < RUNS; run++)
        collector.opened_by[run] = ARENA_NEW(pairs->arena, unsigned, pairs->count);
    return arena_copy(pairs->arena, &collector, sizeof collector);
}

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return text == NULL ? seed : hash_bytes(text, strlen(text), seed);
}

static uint64_t hash_target(struct hint_target target)
{
    return hash_text(target.dataset, hash_pair(target.files->index, 1));
}

static bool is_first_sight(struct hint_collector *collector, uint64_t hash)
{
    if (table_get(&collector->analysis->lasting, &collector->seen, hash) != 0)
        return false;
    table_put(&collector->analysis->lasting, &collector->seen, hash, 1);
    return true;
}

static const char *kept_text(struct arena *arena, const char *text)
{
    return text == NULL ? NULL : arena_string(arena, text, strlen(text));
}

static void add_value(struct hint_collector *collector, enum hint_source source, struct hint_target target,
                      const char *name, const char *value)
{
    struct arena *arena = collector->arena;
    uint64_t key = hash_text(name, hash_pair(hash_target(target), source));
    uint64_t value_hash = hash_text(mapped_path(&collector->analysis->arena, collector->pairs->maps, value), 1);
    if (!is_first_sight(collector, hash_pair(key, value_hash)))
        return;
    uint64_t place = table_get(arena, &collector->places, key);
    if (place == 0) {
        struct hint hint = {source, kept_text(arena, name), .target = {target.files, kept_text(arena, target.dataset)}};
        *VECTOR_PUSH(arena, &collector->hints, struct hint) = hint;
        table_put(arena, &collector->places, key, place = collector->hints.count);
    }
    struct hint_values *values = &VECTOR_ITEMS(arena, &collector->hints, struct hint)[place - 1].of[collector->run];
    if (values->count < NAMED_VALUES)
        values->first[values->count] = kept_text(arena, value);
    values->count++;
    values->digest += value_hash;
}

/* The text is "key=value;key=value;". A piece without '=' belongs to the value before it. */
static void add_hints_in_effect(struct hint_collector *collector, struct hint_target target, const char *text)
{
    if (text == NULL || !is_first_sight(collector, hash_text(text, hash_target(target))))
        return;
    char *name = arena_string(&collector->analysis->arena, text, strlen(text));
    for (char *value, *end; (value = strchr(name, '=')) != NULL; name = end) {
        *value++ = '\0';
        end = strchrnul(value, ';');
        while (*end == ';' && end[1 + strcspn(end + 1, "=;")] == ';')
            end = strchrnul(end + 1, ';');
        if (*end == ';')
            *end++ = '\0';
        if (!is_among(name, INCIDENTAL_HINTS))
            add_value(collector, HINT_IN_EFFECT, target, name, value);
    }
}

static void add_property(struct hint_collector *collector, struct hint_target target, const rondo_call *call, int index)
{
    const rondo_param *param = &call->function->params[index];
    const rondo_arg *arg = &call->args[index];
    enum hint_source source = PROPERTIES[facts_of(collector->analysis, call)->layer].source;
    size_t length = param->is_array ? length_of(call, index) : 0;
    uint64_t hash = hash_pair(hash_text(param->name, hash_target(target)), (uint64_t)arg->value);
    hash = length == 0 ? hash : hash_bytes(arg->items, length * param->width * sizeof *arg->items, hash);
    if ((source == HINT_STRIPING && arg->value == 0) || !is_first_sight(collector, hash))
        return;
    char text[1024] = "none";
    if (!param->is_array || length > 0) {
        FILE *out = fmemopen(text, sizeof text - 1, "w");
        if (out == NULL)
            arena_fail(&collector->analysis->lasting, ARENA_NO_MEMORY);
        rondo_print_arg(out, param, arg, RONDO_TEXT);
        fclose(out);
    }
    add_value(collector, source, target, param->name, text);
}

static const char *masked_dataset(struct hint_collector *collector, const char *name)
{
    if (name == NULL)
        return NULL;
    collector->dataset.size = 0;
    write_masking_numbers(&collector->dataset, name, strlen(name), '#');
    write_bytes(&collector->dataset, "", 1);
    return (const char *)collector->dataset.data;
}

static void add(const struct like_calls *calls, void *data)
{
    struct hint_collector *collector = data;
    const rondo_call *call = calls->call;
    const struct facts *facts = facts_of(collector->analysis, call);
    const struct hint_params *params = &collector->params[call->function->index];
    if (call->failed || !analysis_admits(collector->analysis, call))
        return;
    struct hint_target target = {file_pair_of(collector->pairs, collector->run, call->file, call->token),
                                 masked_dataset(collector, text_of(call, facts->dataset))};
    collector->opened_by[collector->run][target.files->index] |= (unsigned)params->opens << facts->layer;
    add_hints_in_effect(collector, target, text_of(call, params->in_effect));
    for (uint32_t left = params->properties; left != 0; left &= left - 1)
        add_property(collector, target, call, __builtin_ctz(left));
    const char *key = text_of(call, params->key), *value = text_of(call, params->value);
    /* A library that copies the hints in effect sets the incidental ones too. */
    if (key != NULL && (call->depth == 0 || !is_among(key, INCIDENTAL_HINTS)))
        add_value(collector, HINT_SET, target, key, params->value < 0 ? "(deleted)" : value != NULL ? value : "");
}

static void begin(int64_t rank, void *data)
{
    const struct hint_collector *collector = data;
    (void)rank;
    file_pairs_begin_rank(collector->pairs, collector->run);
}

static struct hint_params hint_params_of(const struct facts *facts)
{
    const rondo_function *function = facts->function;
    const char *properties = facts->layer < LAYERS ? PROPERTIES[facts->layer].params : NULL;
    bool changes_info = is_among(function->name, "MPI_Info_set,MPI_Info_delete");
    struct hint_params params = {
        0, facts->layer == LAYER_MPIIO ? param_named(function, "hints") : -1,
        changes_info ? param_named(function, "key") : -1, changes_info ? param_named(function, "value") : -1,
        (facts->layer == LAYER_MPIIO || facts->layer == LAYER_PNETCDF) && has_role(function, "open")};
    for (size_t i = 0; properties != NULL && i < function->param_count; i++)
        params.properties |= is_among(function->params[i].name, properties) ? param_bit((int)i) : 0;
    return params;
}

void hints_add_run(struct hint_collector *collector, size_t run)
{
    struct analysis *analysis = collector->analysis = collector->pairs->profiles[run]->analysis;
    size_t functions = rondo_function_count(analysis->trace);
    uint32_t *needed = params_of_files(analysis);
    collector->run = run;
    collector->seen = (struct table){0};
    collector->params = ARENA_NEW(&analysis->lasting, struct hint_params, functions);
    for (size_t i = 0; i < functions; i++) {
        const struct facts *facts = &analysis->facts[i];
        struct hint_params params = collector->params[i] = hint_params_of(facts);
        uint32_t own =
            params.properties | param_bit(params.in_effect) | param_bit(params.key) | param_bit(params.value);
        needed[i] = facts->is_admitted && (own != 0 || params.opens) ? needed[i] | own | param_bit(facts->dataset)
                                                                     : RONDO_LEAVE_OUT;
    }
    analysis_visit(analysis, (struct pass){{needed, .files = FILES_OF_ANY}, begin, .add = add, .context = collector});
}

/* A hint that one run lacks was added or removed only if that run could have had it. The run may instead have left the
 * file or dataset alone, or used it through another library. */
static bool has_changed(const struct hint_collector *collector, const struct hint *hint)
{
    if (hint->source == HINT_SET || (hint->of[0].count > 0 && hint->of[1].count > 0))
        return hint->of[0].digest != hint->of[1].digest;
    size_t pair = hint->target.files->index;
    unsigned layers = collector->opened_by[0][pair] & collector->opened_by[1][pair];
    return (hint->source == HINT_IN_EFFECT && (layers >> LAYER_MPIIO & 1)) ||
           (hint->source == HINT_PNETCDF && (layers >> LAYER_PNETCDF & 1));
}

static int heaviest_first(const void *left, const void *right)
{
    const struct hint_change *a = *(struct hint_change *const *)left, *b = *(struct hint_change *const *)right;
    int order = compare_descending(a->weight, b->weight);
    order = order != 0 ? order : strcmp(a->name, b->name);
    return order != 0 ? order : compare_numbers(a->source, b->source);
}

struct hint_changes hints_compare(const struct hint_collector *collector)
{
    struct arena *arena = collector->arena;
    struct hint_changes changes = {0, ARENA_NEW(arena, struct hint_change *, collector->hints.count)};
    struct string_table weights = STRING_TABLE_OF(arena, double);
    struct table places = {0};
    for (size_t i = 0; i < collector->hints.count; i++) {
        const struct hint *hint = &VECTOR_ITEMS(arena, &collector->hints, struct hint)[i];
        if (!has_changed(collector, hint))
            continue;
        uint64_t key =
            hash_text(hint->name, hash_pair(hash_pair(hint->source, hint->of[0].digest), hint->of[1].digest));
        if (table_get(arena, &places, key) == 0) {
            struct hint_change change = {hint->source, hint->name, .of = {hint->of[0], hint->of[1]}};
            changes.items[changes.count++] = arena_copy(arena, &change, sizeof change);
            table_put(arena, &places, key, changes.count);
        }
        struct hint_change *change = changes.items[table_get(arena, &places, key) - 1];
        if (change->target_count < NAMED_TARGETS)
            change->targets[change->target_count] = hint->target;
        change->target_count += hint->source != HINT_SET;
        double *weight = ITEM_OF(string_table_add(&weights, hint->name), double);
        *weight = fmax(*weight, fabs(hint->target.files->seconds[1] - hint->target.files->seconds[0]));
    }
    for (size_t i = 0; i < changes.count; i++)
        changes.items[i]->weight = *ITEM_OF(string_table_find(&weights, changes.items[i]->name), double);
    sort_items(arena, (void *)changes.items, changes.count, sizeof(void *), heaviest_first);
    return changes;
}
