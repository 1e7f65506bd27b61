/* Parses descriptors, with which a trace describes its own functions. A descriptor is one line of text:
 *
 *     posix pwrite write fd:fd count:amount offset:offset .return:moved .errno:errno
 *
 * It gives the layer, name and role, and then each parameter as name:kind. A leading dot marks a derived parameter,
 * which the tracer observed, and a trailing [] or [~] marks an array. The kind says which columns a parameter takes and
 * what they mean. */
#pragma once

#include "base/bytes.h"
#include "compress/peer_coding.h"

enum { DESCRIPTOR_MOST_PARAMS = 24, DESCRIPTOR_MOST_COLUMNS = 48, DESCRIPTOR_MOST_NAMES = 2 };

enum coding {
    CODING_NUMBER,
    CODING_OCTAL,
    CODING_NAMED,  /* a number or a named constant */
    CODING_HANDLE, /* a slot or a named constant */
    CODING_FLAGS,
    CODING_TEXT,   /* an array of bytes */
    CODING_AMOUNT, /* bytes moved = amount * unit - short */
    CODING_UNIT,
    CODING_SHORT,
    CODING_PLACE,      /* size << 32 | the caller's rank, in the call's communicator */
    CODING_PEER,       /* a rank relative to the place; see peer_coding.h */
    CODING_PATH,       /* a row of the token's next name */
    CODING_OPEN_FILE,  /* a slot, then a row of the token's next name */
    CODING_OFFSET,     /* two columns; see offset_prediction.h */
    CODING_SEEK,       /* a seek's result minus the call's second parameter */
    CODING_MOVED,      /* no column: the bytes moved, or -1 */
    CODING_TAKEN,      /* no column: the bytes moved, or -1 if there were none */
    CODING_ITEMS,      /* no column: the whole units moved */
    CODING_ZERO,       /* no column: 0, or -1 */
    CODING_STATUS,     /* source, tag, bytes; each is STATUS_AS_POSTED if it equals that of the posted operation */
    CODING_COMPLETION, /* a request's slot, then its status */
};

enum { STATUS_AS_POSTED = -1, STATUS_CANCELLED = -2 /* in place of bytes */ };

struct kind {
    const char *name;
    enum coding coding;
    size_t columns; /* for one item; an array has its length before them */
    const char *const *constants;
    size_t constant_count;
    const char *slot_prefix; /* "comm" prints slot 2 as comm2 */
};

struct param_layout {
    struct slice name;
    const struct kind *kind;
    size_t column; /* the first of its columns */
    bool is_array, is_derived;
    bool is_edited; /* an array that is stored as changes; see edited_array.h */
};

static inline size_t param_column_count(const struct param_layout *param)
{
    return param->kind->columns + param->is_array + param->is_edited;
}

/* Returns whether the parameter's last column is a row of a name entity, as for a path or a file descriptor. */
static inline bool param_takes_name(const struct param_layout *param)
{
    return param->kind->coding == CODING_PATH || param->kind->coding == CODING_OPEN_FILE;
}

/* A parsed descriptor. Its slices point into the descriptor's text. */
struct layout {
    struct slice layer, name, role;
    size_t param_count, column_count, name_count;
    /* The parameters that are an edited array, the indices into it, and the completions at those; or else -1. */
    int edited, indices, completions;
    struct param_layout params[DESCRIPTOR_MOST_PARAMS];
};

/* Returns a parameter's bit in a mask of parameters, or 0 for -1. */
static inline uint32_t param_bit(int param)
{
    return param < 0 ? 0 : 1U << param;
}

/* Returns NULL if there is no such kind. */
const struct kind *kind_named(struct slice name);
bool layout_parse(struct slice descriptor, struct layout *layout);
/* Returns the column that holds the row of one of a token's names. */
size_t row_column_of(const struct layout *layout, size_t name);
/* Returns the index of the first parameter with this coding, or -1. */
int layout_find(const struct layout *layout, enum coding coding);
