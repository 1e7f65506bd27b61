/* Finds the hints that differ between two runs. A hint is here anything that tunes I/O: a key that the job set in an
 * MPI_Info, an MPI-IO hint in effect on a file, a property of HDF5 or PnetCDF, or a file's striping.
 *
 * A run may give a hint several values on one family of files, so sets of values are compared. */
#pragma once

#include "analyze/compare/file_pairs.h"

enum hint_source { HINT_IN_EFFECT, HINT_SET, HINT_HDF5, HINT_PNETCDF, HINT_STRIPING, HINT_SOURCES };
enum { NAMED_VALUES = 8, NAMED_TARGETS = 16 };

/* In JSON, and for people. */
extern const char *const HINT_SOURCE_KEYS[HINT_SOURCES], *const HINT_SOURCE_TITLES[HINT_SOURCES];

struct hint_values {
    size_t count; /* 0 if the run does not have the hint */
    const char *first[NAMED_VALUES];
    uint64_t digest; /* of all the values, in any order */
};

/* What a hint applies to. */
struct hint_target {
    const struct file_pair *files;
    const char *dataset; /* with its numbers masked, or NULL */
};

/* One change, with all the targets on which it was made. */
struct hint_change {
    enum hint_source source;
    const char *name;
    struct hint_values of[RUNS];
    size_t target_count; /* 0 for HINT_SET */
    struct hint_target targets[NAMED_TARGETS];
    double weight; /* the greatest change in the I/O time of the files that have a changed hint of this name */
};

struct hint_changes {
    size_t count;
    struct hint_change **items; /* the greatest weight first */
};

struct hint_collector;

/* Allocates in the arena of the pairs, as the other two do. */
struct hint_collector *hints_open(const struct file_pairs *pairs);
/* Call this within analysis_try() of that run. */
void hints_add_run(struct hint_collector *collector, size_t run);
struct hint_changes hints_compare(const struct hint_collector *collector);
