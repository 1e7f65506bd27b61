/* Memory that an operation uses beyond the call that starts it: receive buffers, windows and the arrays of
 * non-blocking collectives. No two loans overlap, and returned ones are reused. */
#pragma once

#include "replay/replay.h"

/* Zeroed at first, and page aligned from 512 bytes up. Only the touched pages of a large one cost anything. */
struct region region_acquire(struct replay *replay, size_t size);
/* Lets its pages go, and leaves it readable. */
void region_empty(struct region region);
void region_release(struct region region);

/* Adds a loan to the list. */
void *loan_take(struct replay *replay, struct loan **list, size_t size);
/* These two leave `list` empty. */
void loans_move(struct loan **list, struct loan **to);
void loans_return(struct replay *replay, struct loan **list);
