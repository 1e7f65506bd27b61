/* Describes Darshan's modules: the columns of each, and how the values of two ranks are combined. */
#pragma once

#include "base/arena.h"

/* The format of the logs that Darshan has written since 3.4.1, whose records have these columns. */
#define DARSHAN_LOG_VERSION "3.41"

enum module_id { MOD_POSIX, MOD_MPIIO, MOD_H5F, MOD_H5D, MOD_NC_FILE, MOD_NC_VAR, MOD_STDIO, MODULES };

/* A counter that several modules may have, or the first of several adjacent columns. The order matters: it says how
 * record_add() combines two values. A PAIR is for reads and writes, so C_BYTES + is_write selects one of them. */
#define PAIR(name) name, name##_WRITE
enum counter {
    /* Combined by adding. */
    C_OPENS,
    C_OTHER_OPENS, /* collective opens, creates, or fdopen */
    C_FILENOS,
    C_DUPS,
    PAIR(C_ACCESSES),
    PAIR(C_COLLECTIVE),
    PAIR(C_SPLIT),
    PAIR(C_NONBLOCKING),
    PAIR(C_BYTES),
    PAIR(C_CONSECUTIVE),
    PAIR(C_SEQUENTIAL),
    PAIR(C_SIZES),
    PAIR(C_TIME),
    C_META_TIME,
    C_WAIT_TIME,
    C_SEEKS,
    C_STATS,
    C_MAPS,
    C_SYNCS,
    C_DATA_SYNCS,
    C_RENAME_SOURCES,
    C_RENAME_TARGETS,
    C_SWITCHES,
    C_MEMORY_MISALIGNED,
    C_FILE_MISALIGNED,
    C_HINTS,
    C_VIEWS,
    C_SELECTIONS, /* regular, irregular, points */
    C_REDEFS,
    C_WAITS, /* independent, collective */
    C_WAIT_FAILURES,
    C_FORMS, /* of PnetCDF's transfers */
    /* The greatest value is kept. */
    PAIR(C_MAX_BYTE),
    C_USES_MPIIO,
    C_USES_DEPRECATED,
    C_OPEN_END,
    PAIR(C_ACCESS_END),
    C_CLOSE_END,
    C_WAIT_END,
    /* The least value that is not zero is kept. */
    C_OPEN_START,
    PAIR(C_ACCESS_START),
    C_CLOSE_START,
    C_WAIT_START,
    /* The last value is kept, as in Darshan's reduction. */
    C_MODE,
    /* The first known value is kept. */
    C_RENAMED_FROM,
    C_FILE_ID,
    C_MEMORY_ALIGNMENT,
    C_FILE_ALIGNMENT,
    C_DIMENSIONS,
    C_POINTS,
    C_TYPE_SIZE,
    C_CHUNK,
    C_IS_RECORD,
    /* Each of these is combined in its own way. */
    PAIR(C_LONGEST),
    PAIR(C_LONGEST_SIZE),
    C_COMMON_SIZES, /* four values and then their four counts; the same for strides */
    C_COMMON_STRIDES,
    C_FASTEST, /* its rank and its bytes */
    C_SLOWEST,
    C_FASTEST_TIME,
    C_SLOWEST_TIME,
    C_VARIANCES, /* of time and of bytes */
    COUNTERS
};
#undef PAIR

enum { SIZE_BINS = 10, COMMON_SHOWN = 4, SHOWN_DIMENSIONS = 5, WIDEST_ACCESS = 1 + 2 * SHOWN_DIMENSIONS };

struct column {
    const char *name;
    enum counter counter;
    bool is_time; /* stored in nanoseconds, except for the variances */
};

struct module {
    enum module_id id;
    const char *name;
    size_t access_width; /* how many integers describe one of the most common accesses */
    size_t column_count;
    const struct column *columns;
    uint8_t column_of[COUNTERS]; /* column_count for a counter that the module lacks */
};

/* Returns an array indexed by enum module_id. */
const struct module *modules_build(struct arena *arena);

static inline bool module_has(const struct module *module, enum counter counter)
{
    return module->column_of[counter] < module->column_count;
}
