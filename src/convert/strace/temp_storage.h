/* Storage for the data that an import holds between its passes: blocks in a temporary file, and buffers whose memory is
 * reused once they are released, which an arena alone cannot do. */
#pragma once

#include "base/bytes.h"
#include "model/events/analysis_context.h"

struct store {
    struct analysis *analysis;
    int fd;
    _Atomic uint64_t size;
    void *spare[64]; /* lists of released buffers, by the log2 of their capacity */
};

struct block {
    uint64_t offset, size;
};

/* A buffer that grows by doubling. It starts zeroed, and releasing it zeroes it again. */
struct pool_buffer {
    uint8_t *data;
    size_t size, capacity;
};

enum { MOST_WORKERS = 16 };

/* Returns how many threads to use: 1 + `pieces`, but no more than there are processors or than MOST_WORKERS. */
size_t worker_count(uint64_t pieces);

void store_open(struct store *store, struct analysis *analysis);
/* Appends a block to the file. Any thread may call this. On failure it returns false and sets errno. */
bool store_put(struct store *store, struct slice bytes, struct block *block);
_Noreturn void store_fail(struct store *store, int error);
/* Reads a block into a buffer, in place of the buffer's contents. */
struct input store_get(struct store *store, struct block block, struct pool_buffer *into);

/* Returns room for `size` more bytes. The caller adds those that it writes to the buffer's size. */
uint8_t *pool_room(struct store *store, struct pool_buffer *buffer, size_t size);
void pool_append(struct store *store, struct pool_buffer *buffer, const void *data, size_t size);
void pool_release(struct store *store, struct pool_buffer *buffer);
