/* The entry points of MPI: the functions with the MPI_ names that programs call. An entry point knows nothing of MPI's
 * types, and takes each argument as a whole machine word. So it can pass a call on to an MPI whose handles are wider
 * than those of the MPI that Rondo was built with.
 *
 * The tracer refers to MPI only through pointers, which the first call fills in. The generated mpi_real.h turns each
 * PMPI_ name in the tracer's sources into such a pointer. Either relinked.c or preloaded.c finds MPI. */
#pragma once

#include "config.h"
#include "wrap/interpose/loaded_modules.h"

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

#define ENTRY_POINT(name, count) ENTRY_POINT_##name,
enum entry_point {
#include "mpi_entry_points.def"
    ENTRY_POINTS
};
#undef ENTRY_POINT

typedef uintptr_t word;

/* MPI_Rget_accumulate has 13 parameters, and a stub takes its caller too. */
enum { MOST_WORDS = 14 };

#define WORDS_0(each)
#define WORDS_1(each) each(0)
#define WORDS_2(each) WORDS_1(each), each(1)
#define WORDS_3(each) WORDS_2(each), each(2)
#define WORDS_4(each) WORDS_3(each), each(3)
#define WORDS_5(each) WORDS_4(each), each(4)
#define WORDS_6(each) WORDS_5(each), each(5)
#define WORDS_7(each) WORDS_6(each), each(6)
#define WORDS_8(each) WORDS_7(each), each(7)
#define WORDS_9(each) WORDS_8(each), each(8)
#define WORDS_10(each) WORDS_9(each), each(9)
#define WORDS_11(each) WORDS_10(each), each(10)
#define WORDS_12(each) WORDS_11(each), each(11)
#define WORDS_13(each) WORDS_12(each), each(12)
#define AS_PARAMETER(i) word word_##i
#define AS_ARGUMENT(i) word_##i
#define AND_THEN(...) __VA_ARGS__ __VA_OPT__(, )
#define PARAMETERS(count) WORDS_##count(AS_PARAMETER)
#define ARGUMENTS(count) AND_THEN(WORDS_##count(AS_ARGUMENT))

struct entry_point_info {
    char name[44]; /* with the P of PMPI_ */
    int count;
};

extern const struct entry_point_info ENTRY_POINT_INFO[ENTRY_POINTS];
/* The function that each stub makes its real call to: the next tool's wrapper, or MPI's own. */
extern void *entry_points_next[ENTRY_POINTS] __attribute__((visibility("hidden")));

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
/* Passes a call, unrecorded, to the next definition of `name`, which it caches in `next`. */
int entry_point_pass(void *_Atomic *next, const char *name, enum entry_point point, const word *words);
/* Warns, on the job's first rank only, that MPI calls will be missing from the trace. */
void entry_points_warn(const char *resource, const char *complaint);

enum binding { MPI_IS_ABSENT, MPI_IS_BOUND, MPI_IS_DECLINED };

/* Points the tracer at MPI, and fills in entry_points_next. Both relinked.c and preloaded.c define this. */
enum binding bind_mpi(void);
