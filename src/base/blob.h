/* Bytes in a mapping of their own. Merging uses no malloc, because a process may end in a signal handler. */
#pragma once

#include "base/bytes.h"

/* `data` is NULL after a failure. */
struct blob {
    uint8_t *data;
    size_t size;
};

#define NO_BUNDLE ((struct blob){NULL, 0})

struct blob blob_make(size_t size);
/* Takes the content of a buffer in an unlogged arena. A large one is never in memory twice. */
struct blob blob_move(struct buffer *buffer);
void blob_free(struct blob bundle);

static inline struct slice blob_slice(struct blob bundle)
{
    return (struct slice){bundle.data, bundle.size};
}
