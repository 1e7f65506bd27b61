/* A pool of buffers that stay in use after the call that takes them: receive buffers, windows and the arrays of
 * non-blocking collectives. Each owner keeps a list of its buffers. No two overlap, and returned ones are reused. */
#pragma once

#include "replay/replay_state.h"

/* Allocates zeroed memory, page aligned from 512 bytes up. Only the touched pages of a large block cost anything. */
struct memory_block block_acquire(struct replay *replay, size_t size);
/* Frees a large block's pages, but leaves it readable. */
void block_empty(struct memory_block block);
void block_release(struct memory_block block);

/* Takes a buffer from the pool and adds it to `list`. */
void *pool_take(struct replay *replay, struct pooled_buffer **list, size_t size);
/* These two empty `list`, into another list or back into the pool. */
void pool_move(struct pooled_buffer **list, struct pooled_buffer **to);
void pool_return(struct replay *replay, struct pooled_buffer **list);
