/* Each stream gets a hash: a sum with a term for each number that it stores and the pass needs. Those numbers are
 * series over the streams, so a run of streams gets its term at once, as a change in the sum at each end of the run. */
#include "model/visit/rank_classes.h"

#include "compress/coding/coded_form.h"
#include "compress/name_patterns.h"
#include "compress/stream_field.h"
#include "format/reader_limits.h"
#include "model/visit/needed_params.h"

/* Fewer ranks are read sooner than they are sorted. */
enum { FEWEST_RANKS = 8 };

/* How the streams of a class must agree in a field. */
enum agreement {
    AGREE_EXACTLY,
    AGREE_ON_LINE,  /* but for the first value, which is linear in the rank */
    AGREE_AS_PEERS, /* exactly, and only as distances */
};

struct hasher {
    struct arena *arena;
    const rondo_trace *trace;
    uint64_t streams;
    uint64_t *changes; /* by stream: its hash, less that of the stream before */
    uint32_t *ranks;   /* by stream */
    bool has_no_classes;
};

static void add_term(struct hasher *hasher, uint64_t stream, uint64_t count, uint64_t term)
{
    hasher->changes[stream] += term;
    hasher->changes[stream + count] -= term;
}

/* Reads a series for `count` streams from one on. */
static void add_values(struct hasher *hasher, struct series_reader *values, uint64_t stream, uint64_t count,
                       uint64_t salt)
{
    for (uint64_t run; count > 0; stream += run, count -= run) {
        run = series_next_equal(values, count);
        add_term(hasher, stream, run, hash_pair(salt, (uint64_t)values->value));
    }
}

static void add_membership(struct hasher *hasher, const struct slice *membership)
{
    struct series_reader values = series_reader_of(hasher->arena, *membership);
    add_values(hasher, &values, 0, hasher->streams, (uintptr_t)membership);
}

/* A value as slope * rank + intercept, through the latest member and the one before. */
struct rank_line {
    int64_t slope, intercept;
    int64_t rank, value;
};

static void line_add(struct rank_line *line, int64_t rank, int64_t value)
{
    if (value != wrapping_add(wrapping_mul(line->slope, (uint64_t)rank), line->intercept)) {
        int64_t rise = wrapping_sub(value, line->value), run = rank - line->rank;
        line->slope = run > 0 && rise % run == 0 ? rise / run : 0;
        line->intercept = wrapping_sub(value, wrapping_mul(line->slope, (uint64_t)rank));
    }
    line->rank = rank;
    line->value = value;
}

struct variant_reader {
    struct series_reader *numbers;
    struct rank_line line;
    bool is_never_alike;
};

static bool is_distance(int64_t code)
{
    return code < PEER_XOR;
}

/* A peer in XOR form, or one outside its communicator, has a different distance from each rank. */
static bool holds_only_distances(struct arena *arena, const struct variant *variant)
{
    if (variant_is_coded(variant))
        return false;
    struct series series = series_parse(arena, variant_series(arena, variant, variant_first_numbers(arena, variant)));
    bool holds = is_distance(series.first);
    for (const struct series_op *op = series.ops; op < series.ops + series.count; op++)
        holds &= is_distance(op->before) && (op->kind != SERIES_BLOCK || op->width < 32);
    return holds;
}

static void open_variant(struct hasher *hasher, const struct variant *variant, enum agreement agreement,
                         struct variant_reader *reader)
{
    reader->numbers = ARENA_NEW(hasher->arena, struct series_reader, variant->number_count);
    for (size_t n = 0; n < variant->number_count; n++)
        reader->numbers[n] = series_reader_of(hasher->arena, variant->numbers[n]);
    /* A coded form may take its values from another field, which the pass need not have asked for. */
    reader->is_never_alike = (variant_is_coded(variant) && variant->link != 0) ||
                             (agreement == AGREE_AS_PEERS && !holds_only_distances(hasher->arena, variant));
}

static void add_members(struct hasher *hasher, const struct variant *variant, enum agreement agreement,
                        struct variant_reader *reader, uint64_t stream, uint64_t count)
{
    uint64_t salt = (uintptr_t)variant;
    for (size_t n = agreement != AGREE_EXACTLY; n < variant->number_count; n++)
        add_values(hasher, &reader->numbers[n], stream, count, hash_pair(salt, n));
    for (uint64_t at = stream; at < stream + count && (agreement != AGREE_EXACTLY || reader->is_never_alike); at++) {
        uint64_t term = reader->is_never_alike ? at : 0;
        int64_t first = agreement == AGREE_EXACTLY ? 0 : series_next(reader->numbers);
        if (agreement == AGREE_ON_LINE) {
            line_add(&reader->line, hasher->ranks[at], first);
            term = hash_pair(hash_pair(term, (uint64_t)reader->line.slope), (uint64_t)reader->line.intercept);
        } else {
            term = hash_pair(term, is_distance(first) ? (uint64_t)first : ~at);
        }
        add_term(hasher, at, 1, hash_pair(salt, term));
    }
}

static bool is_uniform(struct hasher *hasher, const struct field *field, enum agreement agreement)
{
    const struct variant *variant = field->variants;
    if (field->variant_count == 0)
        return agreement != AGREE_AS_PEERS || is_distance(field->constant);
    return field_is_uniform(hasher->arena, field) && !(variant_is_coded(variant) && variant->link != 0) &&
           (agreement != AGREE_AS_PEERS || holds_only_distances(hasher->arena, variant));
}

static void add_field(struct hasher *hasher, const struct field *field, enum agreement agreement)
{
    if (hasher->has_no_classes || is_uniform(hasher, field, agreement))
        return;
    /* The final form does not say which streams have a field that is the same for all. */
    if (field_is_uniform(hasher->arena, field)) {
        hasher->has_no_classes = true;
        return;
    }
    struct variant_reader *readers = ARENA_NEW(hasher->arena, struct variant_reader, field->variant_count);
    struct series_reader choices = series_reader_of(hasher->arena, field->choice);
    for (uint64_t stream = 0, run; stream < hasher->streams; stream += run) {
        run = series_next_equal(&choices, hasher->streams - stream);
        uint64_t choice = (uint64_t)choices.value;
        if (choice > field->variant_count)
            arena_fail_damaged(hasher->arena);
        if (choice == 0)
            continue;
        if (readers[choice - 1].numbers == NULL)
            open_variant(hasher, &field->variants[choice - 1], agreement, &readers[choice - 1]);
        add_members(hasher, &field->variants[choice - 1], agreement, &readers[choice - 1], stream, run);
    }
}

/* Reads the one value that each stream has in a field. Calls `take` for the streams that have the field, and returns
 * false as soon as that does, or if a stream has several values. */
static bool read_constants(struct hasher *hasher, const struct field *field,
                           bool (*take)(struct hasher *, uint64_t stream, int64_t value, void *), void *context)
{
    const struct variant *variant = field->variants;
    if (field->variant_count != 1 || variant->number_count != 1 || variant_is_coded(variant) ||
        variant_is_uniform(hasher->arena, variant))
        return false;
    struct series own = series_parse(hasher->arena, variant_series(hasher->arena, variant, &(int64_t){0}));
    struct series_reader choices = series_reader_of(hasher->arena, field->choice);
    struct series_reader values = series_reader_of(hasher->arena, variant->numbers[0]);
    for (uint64_t stream = 0; stream < hasher->streams; stream++)
        if (series_next(&choices) != 0 && !take(hasher, stream, series_next(&values), context))
            return false;
    return series_is_constant(&own);
}

static bool take_rank(struct hasher *hasher, uint64_t stream, int64_t rank, void *context)
{
    (void)context;
    hasher->ranks[stream] = (uint32_t)rank;
    return rank >= 0 && rank < hasher->trace->info.ranks;
}

struct rising {
    int64_t rank, value;
};

static bool take_rising(struct hasher *hasher, uint64_t stream, int64_t value, void *context)
{
    struct rising *last = context, now = {hasher->ranks[stream], value};
    bool rises = now.rank == last->rank ? now.value == last->value : now.rank > last->rank && now.value > last->value;
    *last = now;
    return rises;
}

/* How a name entity is used. */
enum { NAME_UNUSED, NAME_OF_FILE, NAME_OF_ANYTHING };

/* A number that is greater on each rank than on the one before gives each rank files of its own. */
static void add_name(struct hasher *hasher, const struct entity *name, bool may_be_own)
{
    for (size_t c = 0; c < name->field_count; c++)
        if (!may_be_own || c % 2 != 0 ||
            !read_constants(hasher, &name->fields[c], take_rising, &(struct rising){-1, -1}))
            add_field(hasher, &name->fields[c], AGREE_EXACTLY);
}

static void add_token(struct hasher *hasher, const struct entity *token, const struct function *function,
                      uint32_t params, uint32_t drifting, uint8_t *name_uses)
{
    for (size_t i = 0, names = 0; i < function->layout.param_count; i++) {
        const struct param_layout *param = &function->layout.params[i];
        enum coding coding = param->kind->coding;
        names += param_takes_name(param);
        if (!(params >> i & 1))
            continue;
        if (param_takes_name(param))
            name_uses[token->refs[TOKEN_NAMES + names - 1]] |= names == 1 ? NAME_OF_FILE : NAME_OF_ANYTHING;
        bool is_linear = coding == CODING_OFFSET || coding == CODING_SEEK || (drifting >> i & 1);
        for (size_t c = 0; c < param_column_count(param); c++)
            add_field(hasher, &token->fields[param->column + c],
                      coding == CODING_PEER                             ? AGREE_AS_PEERS
                      : is_linear && c + 1 == param_column_count(param) ? AGREE_ON_LINE
                                                                        : AGREE_EXACTLY);
    }
}

static void add_calls(struct hasher *hasher, const struct visit_needs *needs)
{
    const rondo_trace *trace = hasher->trace;
    const struct entity *entities = trace->calls.entities;
    uint8_t *name_uses = ARENA_NEW(hasher->arena, uint8_t, trace->calls.entity_count);
    bool needs_offsets = needs_any_offset(needs, trace), may_have_own_files = needs->files != FILES_APART;
    for (size_t e = 0; e < trace->calls.entity_count; e++) {
        if (entities[e].type == ENTITY_BODY || entities[e].type == ENTITY_ROOT)
            for (size_t f = 0; f < entities[e].field_count; f++)
                add_field(hasher, &entities[e].fields[f], AGREE_EXACTLY);
        if (entities[e].type != ENTITY_TOKEN)
            continue;
        const struct function *function = token_function(trace, e);
        uint32_t params = needed_params(needs, function, needs_offsets);
        params |= needs->has_starts ? duration_params(function) : 0;
        params &= needs->has_peer_distances ? ~param_bit(function->place) : UINT32_MAX;
        add_token(hasher, &entities[e], function, params, drifting_params(needs, function, needs_offsets), name_uses);
    }
    /* A name that is stored as text could be any rank's file. */
    for (size_t e = 0; e < trace->calls.entity_count; e++)
        may_have_own_files &= name_uses[e] == NAME_UNUSED || !name_has_text_columns(entities[e].bytes);
    for (size_t e = 0; e < trace->calls.entity_count; e++)
        if (name_uses[e] != NAME_UNUSED)
            add_name(hasher, &entities[e], may_have_own_files && name_uses[e] == NAME_OF_FILE);
}

static void add_times(struct hasher *hasher, const struct visit_needs *needs)
{
    const struct timing *timing = &hasher->trace->timing;
    add_membership(hasher, &timing->membership);
    for (size_t i = 0; i < timing->means.count; i++) {
        const struct mean_time *time = &timing->means.items[i];
        const struct entity *token = &hasher->trace->calls.entities[time->token];
        if (time->bin_count > 1 && token->type == ENTITY_TOKEN &&
            (needs->has_starts || needs->params[hasher->trace->function_index[time->token]] != RONDO_LEAVE_OUT))
            add_membership(hasher, &time->membership);
    }
    if (needs->has_starts) {
        add_membership(hasher, &timing->pace.membership);
        add_field(hasher, &hasher->trace->streams->fields[STREAM_START], AGREE_EXACTLY);
    }
}

/* Returns each rank's hash, or NULL if no two ranks can be taken together. */
static const uint64_t *hash_ranks(struct arena *arena, const rondo_trace *trace, const struct visit_needs *needs)
{
    bool needs_times = trace->timing.group_count > 0 && (needs->has_seconds || needs->has_starts);
    if (trace->info.ranks < FEWEST_RANKS || trace->calls.streams > MOST_RANKS || (needs_times && trace->exact != NULL))
        return NULL;
    uint64_t streams = trace->calls.streams;
    struct hasher hasher = {arena, trace, streams, ARENA_NEW(arena, uint64_t, streams + 1),
                            .ranks = ARENA_NEW(arena, uint32_t, streams)};
    if (!read_constants(&hasher, &trace->streams->fields[STREAM_RANK], take_rank, NULL))
        return NULL;
    add_field(&hasher, &trace->streams->fields[STREAM_ROOT], AGREE_EXACTLY);
    add_field(&hasher, &trace->streams->fields[STREAM_THREAD], AGREE_EXACTLY);
    add_calls(&hasher, needs);
    if (needs_times)
        add_times(&hasher, needs);
    if (hasher.has_no_classes)
        return NULL;
    uint64_t *hashes = ARENA_NEW(arena, uint64_t, (size_t)trace->info.ranks), sum = 0;
    for (uint64_t stream = 0; stream < streams; stream++) {
        sum += hasher.changes[stream];
        hashes[hasher.ranks[stream]] = hash_pair(hashes[hasher.ranks[stream]] + 1, sum);
    }
    return hashes;
}

struct rank_classes rank_classes_find(struct arena *arena, const rondo_trace *trace, const struct visit_needs *needs,
                                      bool (*admits)(int64_t rank, void *filter), void *filter)
{
    size_t ranks = (size_t)trace->info.ranks;
    const uint64_t *hashes = needs == NULL ? NULL : hash_ranks(arena, trace, needs);
    struct rank_classes classes = {0, ARENA_NEW(arena, uint32_t, ranks), ARENA_NEW(arena, uint32_t, ranks),
                                   ARENA_NEW(arena, uint32_t, ranks + 2)};
    struct table known = {0};
    for (size_t rank = 0; rank < ranks; rank++) {
        classes.class_of[rank] = NO_CLASS;
        if (admits != NULL && !admits((int64_t)rank, filter))
            continue;
        uint64_t place = hashes == NULL ? 0 : table_get(arena, &known, hashes[rank]);
        if (place == 0 && hashes != NULL)
            table_put(arena, &known, hashes[rank], classes.count + 1);
        place = place == 0 ? ++classes.count : place;
        classes.class_of[rank] = (uint32_t)place - 1;
        classes.starts[place + 1]++;
    }
    /* A counting sort. Filling a class moves starts[class + 1] from its start to its end. */
    for (size_t i = 2; i <= classes.count; i++)
        classes.starts[i] += classes.starts[i - 1];
    for (size_t rank = 0; rank < ranks; rank++)
        if (classes.class_of[rank] != NO_CLASS)
            classes.members[classes.starts[classes.class_of[rank] + 1]++] = (uint32_t)rank;
    return classes;
}
