/* Calls that never returned. A call is pushed ahead of those made beneath it and gets its values when it ends, so one
 * that did not end has none. It is exported as a *stand-in*: a function of its name that has no parameters. */
#pragma once

#include "compress/calls_section.h"
#include "compress/fold_overflow.h"

#define UNFINISHED_ROLE "unfinished"

/* The stand-in's descriptor, from the function's own. */
struct slice unfinished_descriptor(struct arena *arena, struct slice descriptor);
/* Puts the stand-in in place of a token's last call, by spelling out the iterations that it lies in. The nodes are a
 * stream's root, with entities for symbols. `iterations` has those of each body, less any that are spelt out. */
void unfinished_replace(struct arena *arena, const struct calls_section *part, uint64_t *iterations,
                        struct vector *nodes, uint32_t token, uint32_t stand_in);
