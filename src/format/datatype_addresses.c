#include "format/datatype_addresses.h"

#include "compress/column.h"
#include "compress/cyclic_lists.h"
#include "compress/stream_field.h"
#include "compress/times/log_scale.h"
#include "format/constants.h"
#include "format/descriptor.h"
#include "format/predefined_sizes.h"

enum {
    MOST_STEPS = 1 << 21, /* a stream that needs a longer walk keeps its addresses */
    WIDEST_PADDING = 256, /* blocks that follow each other more closely are the members of one structure */
};

/* No offset within an object is this large, so it is an address even if it did not come from MPI_Get_address(). */
static const double LEAST_ADDRESS = 0x1p40;
static const double LARGEST_BLOCK = 0x1p36;

enum parameter { COUNT, BLOCKLENGTH, BLOCKLENGTHS, DISPLACEMENTS, STRIDE, SIZES, OLDTYPE, TYPES, NEWTYPE, PARAMETERS };

static const char *const PARAMETER_NAMES[PARAMETERS] = {
    "count", "blocklength", "blocklengths", "displacements", "stride", "sizes", "oldtype", "types", "newtype"};

/* What a function has to do with datatypes. */
struct function {
    struct layout layout;
    int params[PARAMETERS]; /* or -1 */
    uint32_t exact_uses;    /* a bit for each datatype parameter whose displacements matter */
    bool gets_address, frees_type, takes_addresses, has_known_extent;
};

struct argument {
    struct series_reader *lengths, values; /* a scalar has no lengths */
    struct vector items;
};

struct construction {
    uint32_t blocks;
    bool drops_addresses;
};

/* A token or body that matters to the walk. */
struct symbol {
    const struct function *function; /* NULL for a body */
    struct argument *arguments;      /* by parameter */
    struct series_reader *counts;    /* of a body, by position */
    /* For a token that takes addresses: a struct construction for each call, and the new displacements of all calls. */
    struct vector constructions, displacements;
};

struct datatype {
    size_t construction;
    struct symbol *maker; /* if it may hold addresses */
    double extent;        /* an upper bound for a type that starts at 0, or else 0 */
};

struct walk {
    struct arena *arena;
    const struct calls_section *section;
    struct function **functions; /* by entity */
    struct symbol **symbols;     /* by entity */
    struct table slots;          /* the ref of each slot's struct datatype */
    uint64_t steps;
    uint64_t addresses; /* how many MPI_Get_address() has given since before the latest constructor */
    bool are_addresses_used;
};

static bool starts_with(struct slice text, const char *start)
{
    return text.size >= strlen(start) && memcmp(text.data, start, strlen(start)) == 0;
}

static bool starts_with_any(struct slice text, const char *const *starts)
{
    while (*starts != NULL && !starts_with(text, *starts))
        starts++;
    return *starts != NULL;
}

#define STARTS_WITH_ANY(text, ...) starts_with_any(text, (const char *const[]){__VA_ARGS__, NULL})

static bool takes_addresses(struct slice name)
{
    return STARTS_WITH_ANY(name, "MPI_Type_create_hindexed", "MPI_Type_create_struct", "MPI_Type_hindexed",
                           "MPI_Type_struct");
}

static bool only_describes_buffer(const struct layout *layout, const struct param_layout *param)
{
    return !param->is_array &&
           (STARTS_WITH_ANY(layout->role, "send", "receive", "exchange", "collective", "read", "write") ||
            STARTS_WITH_ANY(param->name, "origin_type", "result_type") ||
            STARTS_WITH_ANY(layout->name, "MPI_Type_commit", "MPI_Type_free", "MPI_Type_size", "MPI_Type_set_name",
                            "MPI_Pack", "MPI_Unpack", "MPI_Get_count", "MPI_Get_elements"));
}

static struct function *function_of(struct arena *arena, struct slice descriptor)
{
    struct function *function = ARENA_NEW(arena, struct function, 1);
    const struct layout *layout = &function->layout;
    if (!layout_parse(descriptor, &function->layout))
        arena_fail_damaged(arena);
    memset(function->params, -1, sizeof function->params);
    for (size_t i = 0; i < layout->param_count; i++) {
        const struct param_layout *param = &layout->params[i];
        for (size_t p = 0; p < PARAMETERS && slice_equals_string(layout->role, "datatype"); p++)
            function->params[p] = slice_equals_string(param->name, PARAMETER_NAMES[p]) ? (int)i : function->params[p];
        if (strcmp(param->kind->name, "datatype") == 0 && function->params[NEWTYPE] != (int)i &&
            !only_describes_buffer(layout, param))
            function->exact_uses |= 1U << i;
    }
    function->gets_address = STARTS_WITH_ANY(layout->name, "MPI_Get_address", "MPI_Address");
    function->frees_type = slice_equals_string(layout->name, "MPI_Type_free") && layout->param_count > 0;
    function->takes_addresses = function->params[DISPLACEMENTS] >= 0 && takes_addresses(layout->name);
    function->has_known_extent = STARTS_WITH_ANY(layout->name, "MPI_Type_contiguous", "MPI_Type_vector", "MPI_Type_dup",
                                                 "MPI_Type_create_subarray");
    return function;
}

static bool reads_param(const struct function *function, size_t param)
{
    return (function->exact_uses >> param & 1) || (function->frees_type && param == 0) ||
           (function->params[NEWTYPE] >= 0 && function->layout.params[param].kind->columns == 1);
}

static struct series_reader reader_of(struct arena *arena, const struct field *field)
{
    return series_reader_of(arena, field_own_series(arena, field));
}

static bool token_matters(const struct walk *walk, const struct entity *token)
{
    const struct function *function = walk->functions[token->refs[TOKEN_FUNCTION]];
    if (function->gets_address || function->frees_type || function->params[NEWTYPE] >= 0)
        return true;
    for (size_t i = 0; i < function->layout.param_count; i++) {
        const struct param_layout *param = &function->layout.params[i];
        const struct field *types = &token->fields[param->column + param->is_array];
        if ((function->exact_uses >> i & 1) && (types->variant_count > 0 || types->constant >= 0))
            return true;
    }
    return false;
}

static struct symbol *token_symbol(const struct walk *walk, const struct entity *token)
{
    struct arena *arena = walk->arena;
    struct symbol *symbol = ARENA_NEW(arena, struct symbol, 1);
    const struct function *function = symbol->function = walk->functions[token->refs[TOKEN_FUNCTION]];
    symbol->arguments = ARENA_NEW(arena, struct argument, function->layout.param_count);
    for (size_t i = 0; i < function->layout.param_count; i++) {
        const struct param_layout *param = &function->layout.params[i];
        if (!reads_param(function, i))
            continue;
        symbol->arguments[i].values = reader_of(arena, &token->fields[param->column + param->is_array]);
        if (param->is_array) {
            symbol->arguments[i].lengths = ARENA_NEW(arena, struct series_reader, 1);
            *symbol->arguments[i].lengths = reader_of(arena, &token->fields[param->column]);
        }
    }
    return symbol;
}

static struct symbol *body_symbol(const struct walk *walk, const struct entity *body)
{
    struct symbol *symbol = NULL;
    for (size_t p = 0; p < body->ref_count; p++) {
        if (walk->symbols[body->refs[p]] == NULL)
            continue;
        if (symbol == NULL) {
            symbol = ARENA_NEW(walk->arena, struct symbol, 1);
            symbol->counts = ARENA_NEW(walk->arena, struct series_reader, body->ref_count);
        }
        symbol->counts[p] = reader_of(walk->arena, &body->fields[p]);
    }
    return symbol;
}

static void read_argument(struct walk *walk, struct argument *argument)
{
    int64_t length = argument->lengths == NULL ? 1 : series_next(argument->lengths);
    for (argument->items.count = 0; length > 0 && walk->steps < MOST_STEPS; length--, walk->steps++)
        *VECTOR_PUSH(walk->arena, &argument->items, int64_t) = series_next(&argument->values);
}

/* Returns item i of an array, or a scalar whatever i is. */
static int64_t item_of(const struct walk *walk, const struct symbol *call, enum parameter parameter, size_t i,
                       int64_t otherwise)
{
    int param = call->function->params[parameter];
    const struct argument *argument = param < 0 ? NULL : &call->arguments[param];
    i = argument != NULL && argument->lengths == NULL ? 0 : i;
    return argument != NULL && i < argument->items.count ? VECTOR_ITEMS(walk->arena, &argument->items, int64_t)[i]
                                                         : otherwise;
}

static size_t length_of(const struct symbol *call, enum parameter parameter)
{
    int param = call->function->params[parameter];
    return param < 0 ? 0 : call->arguments[param].items.count;
}

static struct datatype *datatype_in(struct walk *walk, int64_t slot)
{
    ref found = (ref)table_get(walk->arena, &walk->slots, (uint64_t)slot);
    if (found == 0) {
        found = arena_ref(walk->arena, ARENA_NEW(walk->arena, struct datatype, 1));
        table_put(walk->arena, &walk->slots, (uint64_t)slot, found);
    }
    return arena_at(walk->arena, found);
}

static double power_of_two_above(double bytes)
{
    double power = 1;
    while (power <= bytes)
        power *= 2;
    return power;
}

/* A pair such as MPI_DOUBLE_INT is padded to a power of two. */
static double extent_of(struct walk *walk, int64_t code)
{
    int64_t size = predefined_size(code);
    return code >= 0 ? datatype_in(walk, code)->extent : size > 0 ? power_of_two_above((double)size - 1) : 0;
}

static double extent_made(struct walk *walk, const struct symbol *call)
{
    int64_t stride = item_of(walk, call, STRIDE, 0, 0), length = item_of(walk, call, BLOCKLENGTH, 0, 1);
    double extent = extent_of(walk, item_of(walk, call, OLDTYPE, 0, CODE_NULL)) *
                    (double)item_of(walk, call, COUNT, 0, 1) * (double)(stride > length ? stride : length);
    for (size_t i = 0; i < length_of(call, SIZES); i++)
        extent *= (double)item_of(walk, call, SIZES, i, 0);
    return call->function->has_known_extent && stride >= 0 && extent > 0 && extent < LARGEST_BLOCK ? extent : 0;
}

/* Each block gets a power of two of bytes, so that ranks whose blocks differ a little get the same displacements. */
static struct construction lay_out_blocks(struct walk *walk, struct symbol *call)
{
    size_t count = length_of(call, DISPLACEMENTS);
    bool has_addresses = walk->addresses >= count, is_scattered = false, has_sizes = true;
    double next = 0, old_end = 0;
    for (size_t i = 0; i < count; i++) {
        double extent = extent_of(walk, item_of(walk, call, TYPES, i, item_of(walk, call, OLDTYPE, 0, CODE_NULL)));
        double bytes = extent * (double)item_of(walk, call, BLOCKLENGTHS, i, item_of(walk, call, BLOCKLENGTH, 0, -1));
        double old = (double)item_of(walk, call, DISPLACEMENTS, i, 0);
        is_scattered |= magnitude(old - old_end) > WIDEST_PADDING;
        has_sizes &= extent > 0 && bytes >= 0 && bytes < LARGEST_BLOCK;
        has_addresses |= magnitude(old) >= LEAST_ADDRESS;
        *VECTOR_PUSH(walk->arena, &call->displacements, int64_t) = (int64_t)next;
        next += has_sizes ? power_of_two_above(bytes < WIDEST_PADDING ? WIDEST_PADDING - 1 : bytes) : 0;
        old_end = old + bytes;
    }
    return (struct construction){(uint32_t)count, has_addresses && is_scattered && has_sizes};
}

static void keep_exact(struct walk *walk, const struct argument *types)
{
    for (size_t i = 0; i < types->items.count; i++) {
        const struct datatype *type = datatype_in(walk, VECTOR_ITEMS(walk->arena, &types->items, int64_t)[i]);
        if (type->maker != NULL)
            VECTOR_ITEMS(walk->arena, &type->maker->constructions, struct construction)
        [type->construction].drops_addresses = false;
    }
}

static void walk_call(struct walk *walk, struct symbol *call)
{
    const struct function *function = call->function;
    for (size_t i = 0; i < function->layout.param_count; i++) {
        if (reads_param(function, i))
            read_argument(walk, &call->arguments[i]);
        if (function->exact_uses >> i & 1)
            keep_exact(walk, &call->arguments[i]);
    }
    if (function->gets_address || function->frees_type) {
        walk->addresses = (walk->are_addresses_used ? 0 : walk->addresses) + function->gets_address;
        walk->are_addresses_used = false;
    }
    if (function->takes_addresses) {
        struct construction construction = lay_out_blocks(walk, call);
        *VECTOR_PUSH(walk->arena, &call->constructions, struct construction) = construction;
        walk->are_addresses_used = true;
    }
    if (function->frees_type && call->arguments->items.count > 0)
        *datatype_in(walk, *VECTOR_ITEMS(walk->arena, &call->arguments->items, int64_t)) = (struct datatype){0};
    int64_t slot = item_of(walk, call, NEWTYPE, 0, CODE_NULL);
    if (slot >= 0) {
        struct datatype made = {call->constructions.count - 1, function->takes_addresses ? call : NULL,
                                extent_made(walk, call)};
        *datatype_in(walk, slot) = made;
    }
}

static void walk_symbol(struct walk *walk, uint32_t entity, int64_t count)
{
    struct symbol *symbol = walk->symbols[entity];
    const struct entity *body = &walk->section->entities[entity];
    for (; symbol != NULL && count > 0 && walk->steps < MOST_STEPS; count--) {
        walk->steps += body->ref_count;
        if (symbol->function != NULL)
            walk_call(walk, symbol);
        for (size_t p = 0; p < body->ref_count && symbol->function == NULL; p++)
            if (walk->symbols[body->refs[p]] != NULL)
                walk_symbol(walk, body->refs[p], series_next(&symbol->counts[p]));
    }
}

static void walk_stream(struct walk *walk)
{
    for (size_t e = 0; e < walk->section->entity_count; e++) {
        const struct entity *entity = &walk->section->entities[e];
        if (entity->type == ENTITY_TOKEN && token_matters(walk, entity)) {
            walk->symbols[e] = token_symbol(walk, entity);
        } else if (entity->type == ENTITY_BODY) {
            walk->symbols[e] = body_symbol(walk, entity);
        } else if (entity->type == ENTITY_ROOT) {
            struct series_reader counts = reader_of(walk->arena, entity->fields);
            for (size_t p = 0; p < entity->ref_count; p++)
                walk_symbol(walk, entity->refs[p], series_next(&counts));
        }
    }
}

static bool starts_with_address(struct walk *walk, const struct entity *token, const struct function *function)
{
    enum { MOST_CHECKED = 256 };
    struct series_reader displacements =
        reader_of(walk->arena, &token->fields[function->layout.params[function->params[DISPLACEMENTS]].column + 1]);
    for (int i = 0; i < MOST_CHECKED; i++)
        if (magnitude((double)series_next(&displacements)) >= LEAST_ADDRESS)
            return true;
    return false;
}

/* Also parses the functions. The walk visits every datatype call, so it is worth avoiding. */
static bool may_hold_addresses(struct walk *walk)
{
    bool gets = false, takes = false;
    for (size_t e = 0; e < walk->section->entity_count; e++) {
        const struct entity *entity = &walk->section->entities[e];
        if (entity->type == ENTITY_FUNCTION)
            walk->functions[e] = function_of(walk->arena, entity->bytes);
        if (entity->type != ENTITY_TOKEN)
            continue;
        const struct function *function = walk->functions[entity->refs[TOKEN_FUNCTION]];
        takes |= function->takes_addresses;
        gets = gets || function->gets_address ||
               (function->takes_addresses && starts_with_address(walk, entity, function));
    }
    return gets && takes;
}

static void rewrite_token(struct arena *arena, const struct symbol *token, struct field *fields)
{
    const struct construction *first = VECTOR_ITEMS(arena, &token->constructions, struct construction);
    const struct construction *end = first + token->constructions.count, *call = first;
    while (call < end && !call->drops_addresses)
        call++;
    if (call == end)
        return;
    struct field *field = &fields[token->function->layout.params[token->function->params[DISPLACEMENTS]].column + 1];
    struct series_reader old = reader_of(arena, field);
    const int64_t *laid_out = VECTOR_ITEMS(arena, &token->displacements, int64_t);
    struct column column = {0};
    for (call = first; call < end; call++) {
        for (size_t i = 0; i < call->blocks; i++, laid_out++) {
            int64_t exact = series_next(&old);
            column_append(arena, &column, call->drops_addresses ? *laid_out : exact, 1);
        }
    }
    *field = field_of_series(arena, expand_blocks(arena, column_series(arena, &column, arena)), 0);
}

void datatypes_drop_addresses(struct arena *arena, struct contents *contents, void *unused)
{
    (void)unused;
    const struct calls_section *section = &contents->calls;
    struct walk walk = {arena, section, arena_array(arena, section->entity_count, sizeof(void *)),
                        .symbols = arena_array(arena, section->entity_count, sizeof(void *))};
    if (!may_hold_addresses(&walk))
        return;
    walk_stream(&walk);
    for (size_t e = 0; e < section->entity_count && walk.steps < MOST_STEPS; e++)
        if (walk.symbols[e] != NULL)
            rewrite_token(arena, walk.symbols[e], section->entities[e].fields);
}
