/* Codes constants and flags by name and not by value, so that a trace can be read with another MPI or processor.
 *
 * Constant i of a list is stored as -1 - i, and flag i as bit i. The order is part of the format, so only append.
 * Readers turn a list into names. The tracer and replay turn it into this machine's values. */
#pragma once

#include "format/constants_libc.h"
#include "format/constants_libraries.h"
#include "format/constants_mpi.h"

#include <stddef.h>
#include <stdint.h>

enum {
    /* An ordinary negative number n is stored as n - NAMED_CODES. */
    NAMED_CODES = 1000,
    /* A handle made by a call that is not traced. */
    CODE_UNKNOWN = -NAMED_CODES,
    /* The codes of the first entries in the lists of handles, ranks, tags and buffers. */
    CODE_NULL = -1,
    CODE_PROC_NULL = -1,
    CODE_ANY_SOURCE = -2,
    CODE_ANY_TAG = -1,
    CODE_BUFFER_AUTOMATIC = -2,
    /* Flags that have no name are stored shifted left by this many bits. */
    UNNAMED_FLAG_SHIFT = 32,
};

/* This machine's values for a list. Use CONSTANTS(list) in a file that includes the headers that define the names. */
struct constants {
    const int64_t *values;
    size_t count;
};

#define AS_VALUE(name) (int64_t)(intptr_t)(name),
#define CONSTANTS(list) \
    ((struct constants){(const int64_t[]){list(AS_VALUE)}, sizeof((const int64_t[]){list(AS_VALUE)}) / 8})

static inline int64_t named_encode(struct constants constants, int64_t value)
{
    for (size_t i = 0; i < constants.count; i++)
        if (constants.values[i] == value)
            return -1 - (int64_t)i;
    return value >= 0 ? value : value < INT64_MIN + NAMED_CODES ? INT64_MIN : value - NAMED_CODES;
}

int64_t named_decode(struct constants constants, int64_t code);
int64_t flags_encode(struct constants flags, int value);
int flags_decode(struct constants flags, int64_t code);
