/* Makes the sections of a new trace from those of an open one, with only the calls that pass the analysis's filter and
 * perhaps with other names. It takes loops whole and like streams together, so its time follows the size of the file.
 *
 * The result holds only what its calls refer to. Where a call was made beneath one that is left out, it moves up. The
 * time of the calls that are left out becomes computation. */
#pragma once

#include "compress/merge.h"
#include "model/events/analysis_context.h"

/* How to rename one number of a path, for all paths that differ from it only in their numbers. */
struct number_rule {
    void *counter; /* NULL if no other number may stand there */
    unsigned risks;
};

/* A number as a name spells it. */
struct spelled_number {
    uint64_t value;
    unsigned digits;
};

/* Each returned string is valid until the next call. */
struct renaming {
    void *context;
    const char *(*path)(void *context, const char *path);
    const char *(*text)(void *context, const rondo_call *call, size_t param);
    /* Says that a path is used, before any that differs from it only in its numbers is renamed. */
    void (*announce)(void *context, const char *path);
    /* Gives a rule for each of the path's `count` numbers, if each becomes one number of the new name. */
    bool (*rules)(void *context, const char *path, struct number_rule *rules, size_t count);
    /* Returns the new number, or -1 if the rule does not hold for this one. */
    int64_t (*number)(void *context, struct number_rule rule, struct spelled_number number);
};

struct rewritten {
    struct contents contents; /* valid until the analysis closes */
    bool lacks_mpi_calls;
};

/* `renaming` may be NULL. The result has no notes. Returns
 * false if only a visit to each call can make the trace, and may have used the renaming by then. */
bool rewrite_trace(struct analysis *analysis, const struct renaming *renaming, struct rewritten *result);
