/* Exports calls that never returned. A call is pushed before the calls made inside it, but gets its values only when it
 * returns. A call without values is exported as a "placeholder": a function of the same name that has no parameters. */
#pragma once

#include "compress/calls_section.h"
#include "compress/fold_overflow.h"

#define UNFINISHED_ROLE "unfinished"

/* Returns the placeholder's descriptor, given the function's own. */
struct slice unfinished_descriptor(struct arena *arena, struct slice descriptor);
/* Replaces a token's last call with the placeholder, by unrolling the iterations that hold it. `nodes` is the stream's
 * root, with entities as symbols. `iterations` has the count for each body, and is reduced by those that are
 * unrolled. */
void unfinished_replace(struct arena *arena, const struct calls_section *section, uint64_t *iterations,
                        struct vector *nodes, uint32_t token, uint32_t placeholder);
