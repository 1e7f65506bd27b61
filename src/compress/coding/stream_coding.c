#include "compress/coding/stream_coding.h"

#include "compress/coding/coded_form.h"
#include "compress/coding/draws.h"
#include "compress/coding/outline.h"
#include "compress/coding/source_search.h"
#include "compress/stream_field.h"

enum {
    /* Shorter series are left to zstd, which sees those of all streams. So are all series of a stream in which the
     * irregular ones are so few that the rest of the trace outweighs them. */
    FEWEST_BYTES = 24,
    FEWEST_STREAM_BYTES = 512,
    /* A series without blocks and with fewer operations, those of its period aside, may be regular over the ranks. */
    FEWEST_OPERATIONS = 12,
    MOST_ITEMS_PER_BYTE = 64, /* a series with more is nearly regular */
    /* A stream may code so many items, or in a long job one for each so many nanoseconds. One takes about 30. */
    FREE_ITEMS = 2 << 20,
    NANOSECONDS_PER_ITEM = 10000,
    ITEMS_PER_FORM = 256, /* what starting a form counts as */
    LEAST_CODED_SHARE = 4,
    MOST_ITEMS = 1 << 25,
    /* What decoding takes at most, and what it may take under the reader's limit on the memory for one stream. */
    BYTES_PER_ITEM = 40,
    BYTES_PER_RUN = 320,
    BYTES_PER_FORM = 32 << 10,
    FREE_MEMORY = 128 << 20,
    MEMORY_PER_BYTE = 128,
    MANY_FORMS = 24,
    CONTEXT_SAMPLE = 512,
};

/* A sequence that later ones may have as their source. */
struct known_sequence {
    struct sequence sequence;
    int64_t origin; /* was subtracted from its items */
    size_t entity, field, index;
    size_t depth; /* of its form; 0 if the form was not used */
};

/* The first series of a stream that has certain operations. */
struct original {
    struct slice operations;
    size_t entity, field;
};

struct coder {
    struct arena *arena;
    struct arena lasting, spare; /* `spare` is reset for each series */
    struct source_search *search;
    struct vector known;
    struct table originals;   /* by the hash of their operations */
    struct draws_hints hints; /* the first columns of the token that is being coded */
    size_t items_left, whole_forms, saved;
    uint64_t memory_left;
};

/* A form in progress. */
struct form {
    size_t entity, field;
    enum form_layout layout;
    struct sequence alphabet;
    struct form_sequences sequences;
    size_t first_known; /* the place of its first sequence in coder->known */
    size_t link, depth;
    struct buffer out;
};

static bool has_series_of_calls(const struct entity *entity)
{
    return entity->type == ENTITY_TOKEN || entity->type == ENTITY_BODY || entity->type == ENTITY_ROOT;
}

/* The forms of calls that a merge can only share whole. */
struct whole_forms {
    size_t count, bytes;
};

static struct whole_forms count_whole_forms(const struct calls_section *section)
{
    struct whole_forms forms = {0};
    for (size_t e = 0; e < section->entity_count && section->streams == 1; e++) {
        const struct entity *entity = &section->entities[e];
        for (size_t f = 0; f < entity->field_count && has_series_of_calls(entity); f++) {
            if (entity->fields[f].variant_count == 1 && entity->fields[f].variants->whole) {
                forms.count++;
                forms.bytes += entity->fields[f].variants->form.size;
            }
        }
    }
    return forms;
}

bool section_needs_coding(const struct calls_section *section)
{
    return count_whole_forms(section).bytes >= FEWEST_STREAM_BYTES;
}

static bool is_irregular(const struct field *field)
{
    if (field->variant_count != 1)
        return false;
    struct slice heads = field->variants->form;
    if (field->variants->whole || heads.size < FEWEST_OPERATIONS)
        return field->variants->whole;
    uint8_t last = heads.data[heads.size - 1];
    bool has_long_period = heads.data[heads.size - 2] >= 0x80;
    return !has_long_period && heads.size - (last >> 2) >= FEWEST_OPERATIONS;
}

static struct known_sequence *known_at(struct coder *coder, size_t place)
{
    return &VECTOR_ITEMS(&coder->lasting, &coder->known, struct known_sequence)[place];
}

static bool is_own(const struct form *form, const struct known_sequence *source)
{
    return source->entity == form->entity && source->field == form->field;
}

static bool can_use(const struct form *form, const struct known_sequence *source)
{
    return is_own(form, source) || (source->depth > 0 && source->depth < FORM_DEEPEST_SOURCE &&
                                    (form->link == 0 || form->link == source->entity + 1));
}

/* Returns whether an item mostly has the value that it had when the other sequence last had the same item. */
static bool follows_from(struct sequence sequence, struct sequence other)
{
    uint8_t latest[SEQUENCE_CONTEXTS] = {0}, before = 0;
    size_t count = smaller(CONTEXT_SAMPLE, smaller(sequence.count, other.count)), misses = 0, changes = 0;
    for (size_t i = 0; i < count; i++) {
        uint8_t hash = (uint8_t)((uint64_t)sequence.items[i] * HASH_MULTIPLIER >> 56);
        uint8_t *expected = &latest[(uint64_t)other.items[i] * HASH_MULTIPLIER >> 56];
        misses += *expected != hash;
        changes += before != hash;
        *expected = before = hash;
    }
    return 2 * misses < changes;
}

/* Returns another column of the same calls that serves as a context, as a peer may for a size, or NULL. */
static const struct known_sequence *context_column(struct coder *coder, const struct form *form, struct sequence own)
{
    for (size_t place = form->first_known; place > 0 && known_at(coder, place - 1)->entity == form->entity; place--) {
        const struct known_sequence *other = known_at(coder, place - 1);
        if (form->first_known - place < 2 * FORM_MOST_SEQUENCES && can_use(form, other) &&
            follows_from(own, other->sequence))
            return other;
    }
    return NULL;
}

static void write_source(struct form *form, const struct known_sequence *source, int64_t shift)
{
    if (is_own(form, source)) {
        write_unsigned(&form->out, SOURCE_OWN);
    } else {
        write_unsigned(&form->out, SOURCE_LINKED + FORM_MOST_SEQUENCES * source->field + source->index);
        form->link = source->entity + 1;
        form->depth = larger(form->depth, source->depth + 1);
    }
    write_signed(&form->out, shift);
}

static void code_sequence(struct coder *coder, struct form *form, size_t s, int64_t origin, const int64_t *side)
{
    struct sequence own = form->sequences.of[s];
    size_t likely = source_search_add(&coder->spare, coder->search, own, origin, coder->known.count + 1);
    *VECTOR_PUSH(&coder->lasting, &coder->known, struct known_sequence) =
        (struct known_sequence){own, origin, form->entity, form->field, s, 0};
    const struct known_sequence *source = likely != 0 && can_use(form, known_at(coder, likely - 1))
                                              ? known_at(coder, likely - 1)
                                              : context_column(coder, form, own);
    struct sequence_inputs inputs = {.side = side};
    if (source != NULL) {
        inputs.source = source->sequence;
        inputs.shift = wrapping_sub(source->origin, origin);
    }
    struct slice bytes = sequence_encode(&coder->spare, own, &inputs);
    if (source != NULL && inputs.source.count > 0)
        write_source(form, source, inputs.shift);
    else
        write_unsigned(&form->out, SOURCE_NONE);
    if (s + 1 < layout_sequence_count(form->layout))
        write_unsigned(&form->out, bytes.size);
    write_bytes(&form->out, bytes.data, bytes.size);
}

static void choose_layout(struct coder *coder, struct form *form, struct outline_values values)
{
    struct draws draws;
    form->sequences.of[0] = values.items;
    if (values.lengths != NULL) {
        form->layout = values.are_differences ? LAYOUT_STRIDES : LAYOUT_RUNS;
        form->sequences.of[1] = (struct sequence){values.lengths, values.items.count};
    } else if (values.are_differences) {
        form->layout = LAYOUT_DIFFERENCES;
    } else if (draws_of_values(&coder->lasting, &coder->spare, values.items, coder->hints, &draws)) {
        form->layout = LAYOUT_DRAWS;
        form->alphabet = draws.alphabet;
        form->sequences = (struct form_sequences){{draws.rounds, draws.ranks}};
    } else {
        form->layout = LAYOUT_VALUES;
    }
}

/* Gives a field of one stream a coded form, and returns whether there was room for it. */
static bool replace_form(struct coder *coder, struct variant *variant, struct slice form, size_t link)
{
    struct arena *arena = coder->arena;
    if ((arena->limit != 0 && arena->used + form.size > arena->limit / 2) || !arena_ensure(arena, form.size + 64))
        return false;
    *variant = (struct variant){link, true, {arena_copy(arena, form.data, form.size), form.size}, 1, variant->numbers};
    return true;
}

/* Returns an earlier series with these operations. If there is none, this one becomes the original. */
static const struct original *find_original(struct coder *coder, struct original own)
{
    uint64_t key = hash_bytes(own.operations.data, own.operations.size, 0);
    for (ref found; (found = (ref)table_get(&coder->lasting, &coder->originals, key)) != 0; key = table_next(key)) {
        const struct original *original = arena_at(&coder->lasting, found);
        if (slice_equal(original->operations, own.operations))
            return original;
    }
    table_put(&coder->lasting, &coder->originals, key,
              arena_ref(&coder->lasting, arena_copy(&coder->lasting, &own, sizeof own)));
    return NULL;
}

static void write_form(struct coder *coder, struct form *form, struct slice outline, int64_t first)
{
    const struct sequence *sequences = form->sequences.of;
    write_unsigned(&form->out, 0);
    write_unsigned(&form->out, form->layout);
    write_slice(&form->out, outline);
    if (form->layout == LAYOUT_DRAWS)
        draws_write_alphabet(&form->out, form->alphabet);
    write_unsigned(&form->out, sequences[0].count - 1);
    code_sequence(coder, form, 0, form->layout == LAYOUT_VALUES || form->layout == LAYOUT_RUNS ? first : 0, NULL);
    if (layout_sequence_count(form->layout) > 1)
        code_sequence(coder, form, 1, 0,
                      form->layout == LAYOUT_DRAWS ? draws_left(&coder->spare, sequences[0]).items
                                                   : sequences[0].items);
}

static void code_values(struct coder *coder, const struct field *field, struct original own)
{
    struct series series = series_parse(&coder->spare, field_own_series(&coder->spare, field));
    struct buffer outline = {.arena = &coder->spare};
    struct outline_values values = outline_split(
        &coder->lasting, &series, smaller(coder->items_left, MOST_ITEMS_PER_BYTE * own.operations.size), &outline);
    size_t items = values.items.count;
    coder->items_left -= smaller(coder->items_left, ITEMS_PER_FORM + (values.lengths != NULL ? 2 * items : items));

    struct form form = {own.entity, own.field, .first_known = coder->known.count, .depth = 1,
                        .out = {.arena = &coder->spare}};
    choose_layout(coder, &form, values);
    write_form(coder, &form, buffer_slice(&outline), series.first);
    uint64_t memory = BYTES_PER_FORM + items * (values.lengths != NULL ? BYTES_PER_RUN : BYTES_PER_ITEM);
    uint64_t allowed = coder->memory_left + MEMORY_PER_BYTE * form.out.size;
    /* A series whose numbers are merged one by one may be regular over the ranks. That is unlikely if it resembles a
     * coded one, or if the stream has many series that are not. */
    bool may_be_regular = !field->variants->whole && form.link == 0 && coder->whole_forms < MANY_FORMS;
    /* Wide random numbers gain little over bit packing, and take three times as long to read. */
    size_t least_gain = own.operations.size > items + items / 8 ? own.operations.size / 16 : 0;
    if (may_be_regular || form.out.size + least_gain >= own.operations.size || memory > allowed ||
        !replace_form(coder, field->variants, buffer_slice(&form.out), form.link))
        return;
    coder->memory_left = allowed - memory;
    for (size_t place = form.first_known; place < coder->known.count; place++)
        known_at(coder, place)->depth = form.depth;
}

static struct split_series split_series_of(struct coder *coder, const struct field *field)
{
    if (!field->variants->whole)
        return series_split(&coder->lasting, field_own_series(&coder->lasting, field));
    return (struct split_series){*variant_first_numbers(&coder->lasting, field->variants), field->variants->form};
}

/* Parsing takes time for every packed value, also for those that there is no time left to code. */
static bool can_code_enough(struct coder *coder, struct slice operations)
{
    struct input input = input_of(&coder->spare, operations);
    uint64_t packed = 0, most = LEAST_CODED_SHARE * (uint64_t)coder->items_left;
    for (size_t count = read_count(&input); count > 0 && packed < most; count--) {
        struct series_op op = series_read_op(&input);
        packed += op.kind == SERIES_BLOCK ? op.length : 1;
    }
    return packed < most;
}

static void code_field(struct coder *coder, const struct field *field, size_t entity, size_t index)
{
    struct variant *variant = field->variants;
    struct original own = {split_series_of(coder, field).operations, entity, index};
    if (own.operations.size < FEWEST_BYTES)
        return;
    arena_reset(&coder->spare);
    const struct original *original = find_original(coder, own);
    if (original != NULL) {
        uint8_t form[2 + VARINT_MAX] = {0, LAYOUT_COPY};
        replace_form(coder, variant, (struct slice){form, (size_t)(store_varint(form + 2, original->field) - form)},
                     original->entity + 1);
    } else if (can_code_enough(coder, own.operations)) {
        code_values(coder, field, own);
    }
    coder->saved += variant_is_coded(variant) ? own.operations.size - variant->form.size : 0;
}

static void code_entity(struct coder *coder, const struct entity *entity, size_t index)
{
    coder->hints.count = 0;
    for (size_t f = 0; f < entity->field_count; f++) {
        struct field field = entity->fields[f];
        bool is_hint = entity->type == ENTITY_TOKEN && field.variant_count == 1 && f < DRAWS_MOST_HINTS;
        struct split_series hint = is_hint ? split_series_of(coder, &field) : (struct split_series){0};
        if (is_irregular(&field))
            code_field(coder, &field, index, f);
        if (is_hint)
            coder->hints.series[coder->hints.count++] = hint;
    }
}

static void try_to_code(struct coder *coder, struct calls_section *section)
{
    jmp_buf jump;
    coder->spare.escape = &jump;
    if (!ARENA_TRY(&coder->lasting, jump))
        return;
    coder->lasting.limit = coder->spare.limit = coder->arena->limit;
    coder->whole_forms = count_whole_forms(section).count;
    coder->search = ARENA_NEW(&coder->lasting, struct source_search, 1);
    for (size_t e = 0; e < section->entity_count; e++)
        if (has_series_of_calls(&section->entities[e]))
            code_entity(coder, &section->entities[e], e);
}

/* The threads of a rank are coded one after another, so each may code less than the one before. */
static size_t items_allowed(const struct calls_section *section, double job_length)
{
    double items = job_length / NANOSECONDS_PER_ITEM > FREE_ITEMS ? job_length / NANOSECONDS_PER_ITEM : FREE_ITEMS;
    for (const struct entity *entity = section->entities; entity < section->entities + section->entity_count; entity++)
        if (entity->type == ENTITY_STREAMS && entity->fields[STREAM_THREAD].constant > 0)
            items /= 1 + (double)entity->fields[STREAM_THREAD].constant;
    return items < MOST_ITEMS ? (size_t)items : MOST_ITEMS;
}

size_t section_code(struct arena *arena, struct calls_section *section, double job_length)
{
    struct coder coder = {arena, .items_left = items_allowed(section, job_length), .memory_left = FREE_MEMORY};
    if (section_needs_coding(section) && arena_open_cached(&coder.lasting) && arena_open_cached(&coder.spare))
        try_to_code(&coder, section);
    arena_close_cached(&coder.lasting);
    arena_close_cached(&coder.spare);
    return coder.saved;
}
