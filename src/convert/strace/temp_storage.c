#include "convert/strace/temp_storage.h"

#include "base/command/usable_cpus.h"
#include "model/events/spill_file.h"

#include <errno.h>
#include <unistd.h>

size_t worker_count(uint64_t pieces)
{
    return smaller(smaller(usable_cpus(), MOST_WORKERS), 1 + pieces);
}

void store_open(struct store *store, struct analysis *analysis)
{
    store->analysis = analysis;
    store->fd = fileno(spill_file(analysis));
}

bool store_put(struct store *store, struct slice bytes, struct block *block)
{
    *block = (struct block){atomic_fetch_add(&store->size, bytes.size), bytes.size};
    for (size_t done = 0; done < bytes.size;) {
        ssize_t written = pwrite(store->fd, bytes.data + done, bytes.size - done, (off_t)(block->offset + done));
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

void store_fail(struct store *store, int error)
{
    analysis_fail(store->analysis, "cannot use a temporary file: %s; set TMPDIR", strerror(error));
}

struct input store_get(struct store *store, struct block block, struct pool_buffer *into)
{
    into->size = 0;
    if (pread(store->fd, pool_room(store, into, block.size), block.size, (off_t)block.offset) != (ssize_t)block.size)
        store_fail(store, errno);
    return input_of(&store->analysis->lasting, (struct slice){into->data, block.size});
}

void pool_release(struct store *store, struct pool_buffer *buffer)
{
    if (buffer->data != NULL) {
        void **spare = &store->spare[__builtin_ctzll(buffer->capacity)];
        *(void **)buffer->data = *spare;
        *spare = buffer->data;
    }
    *buffer = (struct pool_buffer){0};
}

uint8_t *pool_room(struct store *store, struct pool_buffer *buffer, size_t size)
{
    enum { SMALLEST = 64 };
    if (LIKELY(buffer->data != NULL && size <= buffer->capacity - buffer->size))
        return buffer->data + buffer->size;
    int power = 64 - __builtin_clzll(larger(buffer->size + size, SMALLEST) - 1);
    struct pool_buffer grown = {store->spare[power], buffer->size, (size_t)1 << power};
    if (grown.data != NULL)
        store->spare[power] = *(void **)grown.data;
    else
        grown.data = arena_array(&store->analysis->lasting, grown.capacity, 1);
    if (buffer->data != NULL)
        memcpy(grown.data, buffer->data, buffer->size);
    pool_release(store, buffer);
    *buffer = grown;
    return buffer->data + buffer->size;
}

void pool_append(struct store *store, struct pool_buffer *buffer, const void *data, size_t size)
{
    if (size > 0)
        memcpy(pool_room(store, buffer, size), data, size);
    buffer->size += size;
}
