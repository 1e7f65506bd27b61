#include "compress/coding/entity_coding.h"

#include "compress/coding/site_coding.h"
#include "compress/coding/symbol_coding.h"
#include "compress/stream_field.h"

/* The reader refuses a function with more columns or names than these. */
enum { MOST_COLUMNS = 64, MOST_NAMES = 8 };

enum { MOST_RECENT = 64 };

/* How a field was coded: as one of two guesses, as another constant, or with series. */
enum outcome { FIRST_GUESS, SECOND_GUESS, OTHER_CONSTANT, NOT_CONSTANT, OUTCOMES };

struct coded_field {
    int64_t constant;
    enum outcome outcome;
};

struct field_model {
    struct bit_model is[OUTCOMES][2][OUTCOMES - 1];
};

struct coded_token {
    const struct entity *entity;
    const struct coded_token *next;
    struct coded_field fields[];
};

/* What is known of an entity. */
struct history {
    const struct coded_token *latest; /* a function's latest token; a site's first, or until then its similar site's */
    struct field_model *columns;      /* of a function */
};

struct entity_model {
    struct coder coder;
    const struct calls_section *section;
    struct buffer heads_out, fields_out;
    struct input heads, fields;
    struct site_model *sites;
    struct symbol_model *symbols;
    struct history *history; /* by entity */
    struct coded_token *previous;
    const struct coded_token *previous_pattern;
    uint32_t recent[MOST_RECENT]; /* functions, the one that was last stored or coded first */
    size_t recent_count;
    uint32_t newest_site, latest_name;
    bool is_site_unused;
    struct bit_model is_type[ENTITY_TYPES][ENTITY_TYPES][ENTITY_TYPES], same_function[2], same_name[2];
    struct bitwise_model site[2], place, function, depth, names, name, columns, constant[2];
    struct field_model counts, first_columns;
};

static enum entity_type code_type(struct entity_model *model, size_t index)
{
    static const enum entity_type BY_FREQUENCY[ENTITY_TYPES] = {ENTITY_TOKEN, ENTITY_SITE,    ENTITY_FUNCTION,
                                                                ENTITY_BODY,  ENTITY_NAME,    ENTITY_MODULE,
                                                                ENTITY_ROOT,  ENTITY_STREAMS, ENTITY_NOTE};
    const struct entity *entities = model->section->entities;
    struct bit_model *is =
        model->is_type[index > 1 ? entities[index - 2].type : 0][index > 0 ? entities[index - 1].type : 0];
    size_t i = 0;
    while (i + 1 < ENTITY_TYPES && !code_bit(&model->coder, &is[i], entities[index].type == BY_FREQUENCY[i]))
        i++;
    return BY_FREQUENCY[i];
}

/* Writes a field among the bytes, unless its final form is a constant. */
static struct coded_field write_unless_constant(struct entity_model *model, const struct field *field)
{
    struct buffer *out = &model->fields_out;
    if (field->variant_count == 0)
        return (struct coded_field){field->constant, OTHER_CONSTANT};
    const struct variant *only = field->variants;
    if (field->variant_count == 1 && only->link == 0 && only->form.size == 0 && !only->whole) {
        struct input first = input_of(out->arena, only->numbers[0]);
        int64_t constant = read_signed(&first);
        if (read_unsigned(&first) == 0)
            return (struct coded_field){constant, OTHER_CONSTANT};
    }
    size_t start = out->size;
    field_write(field, true, out);
    if (out->data[start] != 0)
        return (struct coded_field){0, NOT_CONSTANT};
    struct input constant = input_of(out->arena, (struct slice){out->data + start + 1, out->size - start - 1});
    out->size = start;
    return (struct coded_field){read_signed(&constant), OTHER_CONSTANT};
}

static struct coded_field code_field(struct entity_model *model, struct field_model *odds, struct field *field,
                                     const struct coded_field guesses[2])
{
    struct coder *coder = &model->coder;
    struct coded_field coded = coder->is_reading ? (struct coded_field){0} : write_unless_constant(model, field);
    bool is_constant = coded.outcome != NOT_CONSTANT, has_first = guesses[0].outcome != NOT_CONSTANT;
    bool has_second = guesses[1].outcome != NOT_CONSTANT && !(has_first && guesses[0].constant == guesses[1].constant);
    struct bit_model *is = odds->is[guesses[0].outcome][has_second];
    if (has_first && code_bit(coder, &is[FIRST_GUESS], is_constant && coded.constant == guesses[0].constant))
        coded = (struct coded_field){guesses[0].constant, FIRST_GUESS};
    else if (has_second && code_bit(coder, &is[SECOND_GUESS], is_constant && coded.constant == guesses[1].constant))
        coded = (struct coded_field){guesses[1].constant, SECOND_GUESS};
    else if (code_bit(coder, &is[OTHER_CONSTANT], is_constant))
        coded = (struct coded_field){
            (int64_t)code_near(coder, &model->constant[odds == &model->counts], (uint64_t)coded.constant, 0),
            OTHER_CONSTANT};
    else
        coded = (struct coded_field){0, NOT_CONSTANT};
    if (coder->is_reading && coded.outcome == NOT_CONSTANT)
        *field = field_read(&model->fields, model->section->entity_count);
    else if (coder->is_reading)
        field->constant = coded.constant;
    return coded;
}

static void code_loop(struct entity_model *model, struct entity *loop, uint32_t index)
{
    code_symbols(model->symbols, loop, index);
    if (model->coder.is_reading) {
        loop->field_count = loop->type == ENTITY_ROOT ? 1 : loop->ref_count;
        loop->fields = ARENA_NEW(model->coder.arena, struct field, loop->field_count);
    }
    struct coded_field guesses[2] = {{1, FIRST_GUESS}, {0, NOT_CONSTANT}};
    for (size_t f = 0; f < loop->field_count; f++) {
        guesses[1] = code_field(model, &model->counts, &loop->fields[f], guesses);
        guesses[0].outcome = guesses[1].outcome == FIRST_GUESS ? FIRST_GUESS : OTHER_CONSTANT;
    }
}

static size_t place_of(const struct entity_model *model, uint32_t function)
{
    size_t place = 0;
    while (place < model->recent_count && model->recent[place] != function)
        place++;
    return place;
}

static void make_recent(struct entity_model *model, uint32_t function)
{
    size_t place = smaller(place_of(model, function), MOST_RECENT - 1);
    model->recent_count += place == model->recent_count;
    memmove(model->recent + 1, model->recent, place * sizeof *model->recent);
    model->recent[0] = function;
}

static uint32_t code_function(struct entity_model *model, uint32_t function, uint32_t index)
{
    size_t place = code_below(&model->coder, &model->place, place_of(model, function), model->recent_count + 1);
    function = place < model->recent_count ? model->recent[place]
                                           : (uint32_t)code_below(&model->coder, &model->function, function, index);
    if (model->section->entities[function].type != ENTITY_FUNCTION)
        arena_fail_damaged(model->coder.arena);
    make_recent(model, function);
    return function;
}

/* Codes a token's site and function. Returns its pattern: an earlier token of the function that it is likely to
 * resemble, or NULL if there is none. */
static const struct coded_token *code_origin(struct entity_model *model, uint32_t *refs, uint32_t index)
{
    struct coder *coder = &model->coder;
    refs[TOKEN_SITE] = (uint32_t)code_near_below(coder, &model->site[model->is_site_unused], refs[TOKEN_SITE],
                                                 model->newest_site, index);
    bool is_beneath = !model->is_site_unused && refs[TOKEN_SITE] == model->newest_site;
    const struct coded_token *pattern = model->history[refs[TOKEN_SITE]].latest;
    if (is_beneath && model->previous_pattern != NULL)
        pattern = model->previous_pattern->next;
    if (pattern != NULL && code_bit(coder, &model->same_function[is_beneath],
                                    refs[TOKEN_FUNCTION] == pattern->entity->refs[TOKEN_FUNCTION])) {
        refs[TOKEN_FUNCTION] = pattern->entity->refs[TOKEN_FUNCTION];
        return pattern;
    }
    refs[TOKEN_FUNCTION] = code_function(model, refs[TOKEN_FUNCTION], index);
    return model->history[refs[TOKEN_FUNCTION]].latest;
}

static void code_names(struct entity_model *model, uint32_t *refs, size_t count, const struct entity *pattern,
                       uint32_t index)
{
    struct coder *coder = &model->coder;
    for (size_t r = TOKEN_NAMES; r < count; r++) {
        uint32_t usual = r < pattern->ref_count ? pattern->refs[r] : model->latest_name;
        bool differs = usual != model->latest_name;
        if (code_bit(coder, &model->same_name[differs], refs[r] == model->latest_name))
            refs[r] = model->latest_name;
        else
            refs[r] = (uint32_t)code_near_below(coder, &model->name, refs[r], usual, index);
        model->latest_name = refs[r];
    }
}

static void code_columns(struct entity_model *model, struct coded_token *token, const struct coded_token *pattern)
{
    const struct entity *entity = token->entity;
    struct history *function = &model->history[entity->refs[TOKEN_FUNCTION]];
    const struct coded_token *sources[2] = {pattern, function->latest};
    if (function->columns == NULL)
        function->columns = ARENA_NEW(model->coder.arena, struct field_model, entity->field_count);
    for (size_t f = 0; f < entity->field_count; f++) {
        struct coded_field guesses[2] = {{0, OTHER_CONSTANT}, {0, NOT_CONSTANT}};
        for (size_t i = 0; i < COUNT_OF(guesses) && pattern != NULL; i++)
            guesses[i] = sources[i]->fields[f];
        token->fields[f] = code_field(model, pattern != NULL ? &function->columns[f] : &model->first_columns,
                                      &entity->fields[f], guesses);
    }
}

static void code_token(struct entity_model *model, struct entity *entity, uint32_t index)
{
    static const uint8_t TOP = 0;
    static const struct entity PLAIN = {.bytes = {&TOP, 1}};
    struct coder *coder = &model->coder;
    uint32_t refs[TOKEN_NAMES + MOST_NAMES] = {0};
    for (size_t r = 0; r < smaller(entity->ref_count, COUNT_OF(refs)); r++)
        refs[r] = entity->refs[r];
    const struct coded_token *pattern = code_origin(model, refs, index);
    const struct entity *like = pattern != NULL ? pattern->entity : &PLAIN;
    uint8_t depth = (uint8_t)code_near_below(coder, &model->depth, coder->is_reading ? 0 : entity->bytes.data[0],
                                             like->bytes.data[0], UINT8_MAX + 1);
    size_t ref_count = like->ref_count, field_count = like->field_count;
    if (pattern == NULL) {
        ref_count = TOKEN_NAMES + code_below(coder, &model->names, entity->ref_count - TOKEN_NAMES, MOST_NAMES + 1);
        field_count = code_below(coder, &model->columns, entity->field_count, MOST_COLUMNS + 1);
    }
    code_names(model, refs, ref_count, like, index);
    if (coder->is_reading)
        *entity = (struct entity){ENTITY_TOKEN,
                                  {arena_copy(coder->arena, &depth, 1), 1},
                                  ref_count,
                                  field_count,
                                  arena_copy(coder->arena, refs, ref_count * sizeof *refs),
                                  ARENA_NEW(coder->arena, struct field, field_count)};
    else if (entity->ref_count != ref_count || entity->field_count != field_count)
        arena_fail_damaged(coder->arena);

    struct coded_token *token = arena_array(coder->arena, sizeof *token + field_count * sizeof *token->fields, 1);
    token->entity = entity;
    code_columns(model, token, pattern);
    if (model->previous != NULL)
        model->previous->next = token;
    model->previous = token;
    model->previous_pattern = pattern;
    model->history[refs[TOKEN_FUNCTION]].latest = token;
    if (model->is_site_unused && refs[TOKEN_SITE] == model->newest_site)
        model->history[model->newest_site].latest = token;
    model->is_site_unused = false;
}

static void code_plain(struct entity_model *model, struct entity *entity, uint32_t index)
{
    if (model->coder.is_reading) {
        entity_read_head(&model->heads, index, entity);
        entity_read_fields(&model->fields, model->section->entity_count, entity);
    } else {
        entity_write_head(entity, index, &model->heads_out);
        entity_write_fields(entity, true, &model->fields_out);
    }
}

static void code_entities(struct entity_model *model)
{
    const struct calls_section *section = model->section;
    model->sites = site_model_new(&model->coder);
    model->symbols = symbol_model_new(&model->coder, section);
    model->history = ARENA_NEW(model->coder.arena, struct history, section->entity_count);
    for (uint32_t e = 0; e < section->entity_count; e++) {
        struct entity *entity = &section->entities[e];
        entity->type = code_type(model, e);
        if (entity->type == ENTITY_SITE) {
            uint32_t similar = code_site(model->sites, entity, e);
            model->history[e].latest = similar == 0 ? NULL : model->history[similar - 1].latest;
            model->newest_site = e;
            model->is_site_unused = true;
        } else if (entity->type == ENTITY_TOKEN) {
            code_token(model, entity, e);
        } else if (entity->type == ENTITY_BODY || entity->type == ENTITY_ROOT) {
            code_loop(model, entity, e);
        } else {
            code_plain(model, entity, e);
        }
        if (entity->type == ENTITY_FUNCTION)
            make_recent(model, e);
        else if (entity->type == ENTITY_NAME)
            model->latest_name = e;
    }
}

void entities_encode(const struct calls_section *section, struct buffer *out)
{
    struct entity_model *model = ARENA_NEW(out->arena, struct entity_model, 1);
    model->coder = coder_for_writing(out->arena);
    model->section = section;
    model->heads_out.arena = model->fields_out.arena = out->arena;
    code_entities(model);
    struct slice coded = coder_finish(&model->coder);
    write_slice(out, buffer_slice(&model->heads_out));
    write_slice(out, buffer_slice(&model->fields_out));
    write_bytes(out, coded.data, coded.size);
}

void entities_decode(struct input *input, struct calls_section *section)
{
    struct entity_model *model = ARENA_NEW(input->arena, struct entity_model, 1);
    model->section = section;
    model->heads = input_of(input->arena, read_slice(input));
    model->fields = input_of(input->arena, read_slice(input));
    model->coder = coder_for_reading(input->arena, read_bytes(input, (uint64_t)(input->end - input->at)));
    code_entities(model);
    coder_finish(&model->coder);
    if (model->heads.at != model->heads.end || model->fields.at != model->fields.end)
        input_damaged(input);
}
