#include "format/descriptor.h"

#include "format/constants.h"

#define AS_STRING(name) #name,
#define LISTED(list) (const char *const[]){list(AS_STRING)}, COUNT_OF(((const char *const[]){list(AS_STRING)}))
#define AS_NAMED(kind, list) {#kind, CODING_NAMED, 1, LISTED(list), NULL},
#define AS_FLAGS(kind, list) {#kind, CODING_FLAGS, 1, LISTED(list), NULL},
#define AS_HANDLE(kind, list, type, prefix) {#kind, CODING_HANDLE, 1, LISTED(list), prefix},

static const struct kind KINDS[] = {
    {"int", CODING_NUMBER, 1, NULL, 0, NULL},
    {"mode", CODING_OCTAL, 1, NULL, 0, NULL},
    {"text", CODING_TEXT, 1, NULL, 0, NULL},
    {"amount", CODING_AMOUNT, 1, NULL, 0, NULL},
    {"unit", CODING_UNIT, 1, NULL, 0, NULL},
    {"short", CODING_SHORT, 1, NULL, 0, NULL},
    {"place", CODING_PLACE, 1, NULL, 0, NULL},
    {"peer", CODING_PEER, 1, LISTED(RANK_CONSTANTS), NULL},
    {"path", CODING_PATH, 1, NULL, 0, NULL},
    {"object", CODING_PATH, 1, NULL, 0, NULL},
    {"fd", CODING_OPEN_FILE, 2, NULL, 0, NULL},
    {"file", CODING_OPEN_FILE, 2, LISTED(FILE_CONSTANTS), "file"},
    {"offset", CODING_OFFSET, 2, NULL, 0, NULL},
    {"seek", CODING_SEEK, 1, NULL, 0, NULL},
    {"moved", CODING_MOVED, 0, NULL, 0, NULL},
    {"taken", CODING_TAKEN, 0, NULL, 0, NULL},
    {"items", CODING_ITEMS, 0, NULL, 0, NULL},
    {"zero", CODING_ZERO, 0, NULL, 0, NULL},
    {"status", CODING_STATUS, 3, NULL, 0, NULL},
    {"completion", CODING_COMPLETION, 4, NULL, 0, NULL},
    {"errno", CODING_NAMED, 1, LISTED(ERRNO_CONSTANTS), NULL},
    {"descriptor", CODING_HANDLE, 1, LISTED(DESCRIPTOR_CONSTANTS), NULL},
    {"error", CODING_NAMED, 1, LISTED(MPI_ERROR_CONSTANTS), NULL},
    {"buffer", CODING_NAMED, 1, LISTED(BUFFER_CONSTANTS), NULL},
    {"request", CODING_HANDLE, 1, LISTED(REQUEST_CONSTANTS), "req"},
    /* clang-format off */
    POSIX_NAMED_KINDS(AS_NAMED) MPI_NAMED_KINDS(AS_NAMED) LIBRARY_NAMED_KINDS(AS_NAMED)
    POSIX_FLAG_KINDS(AS_FLAGS) MPI_FLAG_KINDS(AS_FLAGS) LIBRARY_FLAG_KINDS(AS_FLAGS)
    MPI_HANDLE_KINDS(AS_HANDLE) LIBRARY_HANDLE_KINDS(AS_HANDLE)
    /* clang-format on */
};

const struct kind *kind_named(struct slice name)
{
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (slice_equals_string(name, KINDS[i].name))
            return &KINDS[i];
    return NULL;
}

/* Names are printed to terminals and JSON without escaping, so they must be plain identifiers. */
static bool is_identifier(struct slice word)
{
    for (size_t i = 0; i < word.size; i++) {
        uint8_t letter = word.data[i] | 0x20;
        if (!(letter >= 'a' && letter <= 'z') && !(word.data[i] >= '0' && word.data[i] <= '9') && word.data[i] != '_')
            return false;
    }
    return word.size > 0;
}

static bool may_be_array(enum coding coding)
{
    return coding <= CODING_FLAGS || coding == CODING_COMPLETION;
}

static bool parse_param(struct slice word, struct param_layout *param)
{
    param->is_derived = word.size > 0 && word.data[0] == '.';
    if (param->is_derived)
        slice_take_until(&word, '.');
    param->name = slice_take_until(&word, ':');
    param->kind = kind_named(slice_take_until(&word, '['));
    param->is_edited = slice_equals_string(word, "~]");
    param->is_array = param->is_edited || slice_equals_string(word, "]");
    if (param->kind == NULL || !is_identifier(param->name) || (word.size > 0 && !param->is_array) ||
        (param->is_array && !may_be_array(param->kind->coding)))
        return false;
    param->is_array |= param->kind->coding == CODING_TEXT;
    return true;
}

static bool is_one_number(const struct param_layout *param)
{
    return !param->is_array && param->kind->coding == CODING_NUMBER;
}

/* An edited array holds requests, follows its length, and comes before the indices and the completions. */
static bool find_edited_array(struct layout *layout)
{
    layout->edited = layout->indices = layout->completions = -1;
    for (int i = 0; i < (int)layout->param_count; i++) {
        const struct param_layout *param = &layout->params[i];
        if (param->is_edited &&
            (layout->edited >= 0 || i == 0 || !is_one_number(param - 1) || strcmp(param->kind->name, "request") != 0))
            return false;
        if (param->is_edited)
            layout->edited = i;
        else if (layout->edited < 0 || layout->completions >= 0)
            continue;
        else if (param->kind->coding == CODING_COMPLETION && param->is_array)
            layout->completions = i;
        else if (slice_equals_string(param->name, param->is_array ? "indices" : "index") &&
                 param->kind->coding <= CODING_NAMED)
            layout->indices = i;
    }
    return true;
}

bool layout_parse(struct slice descriptor, struct layout *layout)
{
    layout->layer = slice_take_until(&descriptor, ' ');
    layout->name = slice_take_until(&descriptor, ' ');
    layout->role = slice_take_until(&descriptor, ' ');
    layout->param_count = layout->column_count = layout->name_count = 0;
    while (descriptor.size > 0) {
        struct param_layout *param = &layout->params[layout->param_count];
        if (layout->param_count++ == DESCRIPTOR_MOST_PARAMS || !parse_param(slice_take_until(&descriptor, ' '), param))
            return false;
        param->column = layout->column_count;
        layout->column_count += param_column_count(param);
        layout->name_count += param_takes_name(param);
    }
    return find_edited_array(layout) && is_identifier(layout->layer) && is_identifier(layout->name) &&
           is_identifier(layout->role) && layout->column_count <= DESCRIPTOR_MOST_COLUMNS &&
           layout->name_count <= DESCRIPTOR_MOST_NAMES;
}

size_t row_column_of(const struct layout *layout, size_t name)
{
    const struct param_layout *param = layout->params;
    while (!param_takes_name(param) || name-- > 0)
        param++;
    return param->column + param->kind->columns - 1;
}

int layout_find(const struct layout *layout, enum coding coding)
{
    for (size_t i = 0; i < layout->param_count; i++)
        if (layout->params[i].kind->coding == coding)
            return (int)i;
    return -1;
}
