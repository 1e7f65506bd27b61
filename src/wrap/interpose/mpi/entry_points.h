/* The entry points of MPI: the functions with the MPI_ names that programs call. An entry point knows nothing of MPI's
 * types, and takes each argument as a whole machine word. So one serves every MPI, and passes the call to the stub that
 * was compiled for the program's own (stub_set.h).
 *
 * The tracer refers to MPI only through pointers, which the first call fills in. The generated mpi_real.h turns each
 * PMPI_ name in the tracer's sources into such a pointer. Either relinked.c or preloaded.c finds MPI. */
#pragma once

#include "config.h"
#include "wrap/interpose/loaded_modules.h"
#include "wrap/interpose/machine_words.h"

#include <stdbool.h>

#define ENTRY_POINT(name, count) ENTRY_POINT_##name,
enum entry_point {
#include "mpi_entry_points.def"
    ENTRY_POINTS
};
#undef ENTRY_POINT

/* MPI_Rget_accumulate has 13 parameters, and a stub takes its caller too. */
enum { MOST_WORDS = 14 };
/* What a function that MPI lacks returns. It is an error class in every MPI. */
enum { MISSING_FUNCTION_ERROR = 15 };

struct entry_point_info {
    char name[44]; /* with the P of PMPI_ */
    int count;
};

extern const struct entry_point_info ENTRY_POINT_INFO[ENTRY_POINTS];
/* The function that each stub makes its real call to: the next tool's wrapper, or MPI's own. */
extern void *entry_points_next[ENTRY_POINTS] __attribute__((visibility("hidden")));
/* Each entry point's stub, or NULL. */
extern void *entry_points_stub[ENTRY_POINTS] __attribute__((visibility("hidden")));

static inline const char *entry_point_name(enum entry_point point)
{
    return ENTRY_POINT_INFO[point].name + 1;
}

/* Returns ENTRY_POINTS if wrappers.def has no such function. */
enum entry_point entry_point_named(const char *name);
/* Returns the address of the function with the MPI_ name, or NULL for ENTRY_POINTS. */
void *entry_point_address(enum entry_point point);
/* Returns whether MPI calls are recorded. The first call that finds an MPI decides this for good. */
bool entry_points_open(void);
/* Handles a call as its entry point would. `words` holds the arguments. */
int entry_point_enter(enum entry_point point, const void *caller, const word *words);
/* Replaces the stub of an entry point that caller_may_ask() does not name. */
void entry_point_set_stub(enum entry_point point, void *stub);
/* Passes a call, unrecorded, to the next definition of `name`, which it caches in `next`. */
int entry_point_pass(void *_Atomic *next, const char *name, enum entry_point point, const word *words);
/* Warns, on the job's first rank only, that MPI calls will be missing from the trace. */
void entry_points_warn(const char *resource, const char *complaint);

enum binding { MPI_IS_ABSENT, MPI_IS_BOUND, MPI_IS_DECLINED };

/* Points the tracer at MPI, and fills in the two tables above. Both relinked.c and preloaded.c define this. */
enum binding bind_mpi(void);
