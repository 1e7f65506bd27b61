/* Bytes in a mapping of their own. Merging uses no malloc, because a process may end in a signal handler. */
#ifndef RONDO_COMPRESS_BUNDLE_H
#define RONDO_COMPRESS_BUNDLE_H

#include "compress/bytes.h"

/* `data` is NULL after a failure. */
struct bundle {
    uint8_t *data;
    size_t size;
};

#define NO_BUNDLE ((struct bundle){NULL, 0})

struct bundle bundle_make(size_t size);
/* Takes the content of a buffer in an unlogged arena. A large one is never in memory twice. */
struct bundle bundle_move(struct buffer *buffer);
void bundle_free(struct bundle bundle);

static inline struct slice bundle_slice(struct bundle bundle)
{
    return (struct slice){bundle.data, bundle.size};
}

#endif
