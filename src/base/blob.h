/* A blob is bytes in a memory mapping of their own. It replaces malloc() in code that may run in a signal handler. */
#pragma once

#include "base/bytes.h"

/* `data` is NULL after a failure. */
struct blob {
    uint8_t *data;
    size_t size;
};

#define NO_BLOB ((struct blob){NULL, 0})

struct blob blob_make(size_t size);
/* Moves the content of a buffer in an unlogged arena to a blob, and releases the buffer's pages as it goes. */
struct blob blob_move(struct buffer *buffer);
void blob_free(struct blob blob);

static inline struct slice blob_slice(struct blob blob)
{
    return (struct slice){blob.data, blob.size};
}
