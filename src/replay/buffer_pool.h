/* Memory that an operation uses beyond the call that starts it: receive buffers, windows and the arrays of
 * non-blocking collectives. No two loans overlap, and returned ones are reused. */
#pragma once

#include "replay/replay_state.h"

/* Zeroed at first, and page aligned from 512 bytes up. Only the touched pages of a large one cost anything. */
struct memory_block block_acquire(struct replay *replay, size_t size);
/* Lets its pages go, and leaves it readable. */
void block_empty(struct memory_block block);
void block_release(struct memory_block block);

/* Adds a loan to the list. */
void *loan_take(struct replay *replay, struct pooled_buffer **list, size_t size);
/* These two leave `list` empty. */
void loans_move(struct pooled_buffer **list, struct pooled_buffer **to);
void loans_return(struct replay *replay, struct pooled_buffer **list);
