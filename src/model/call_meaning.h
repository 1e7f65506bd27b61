/* What wrappers.def declares about a function beyond its descriptor. Ask here instead of inspecting a function's name.
 * A lookup is a binary search, so code that runs for every call keeps the answer for each function. */
#pragma once

#include "format/call_flags.h"
#include "rondo/trace.h"

struct call_meaning {
    const char *name;
    unsigned flags;       /* of enum call_flag */
    const char *stand_in; /* the function that replay uses if its MPI lacks this one, or NULL */
};

/* A function that this build does not know has no flags and no stand-in. */
struct call_meaning call_meaning_of(const rondo_function *function);

/* Whether the function has at least one of the flags. */
static inline bool function_is(const rondo_function *function, unsigned flags)
{
    return (call_meaning_of(function).flags & flags) != 0;
}
