#include "replay/buffers.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { PAGE = 4096 };

/* A type built from addresses can span the whole address space, of which it touches little. */
static const size_t MOST_FILLED = (size_t)256 << 20;
static const int64_t FARTHEST = (int64_t)1 << 60;

static int64_t clamp(double bytes)
{
    return bytes > (double)FARTHEST ? FARTHEST : bytes < (double)-FARTHEST ? -FARTHEST : (int64_t)bytes;
}

struct reach reach_also(struct reach reach, int64_t displacement, bool in_items, int64_t count, MPI_Datatype datatype)
{
    MPI_Count bound, extent, true_bound, true_extent;
    if (count <= 0 || datatype == MPI_DATATYPE_NULL ||
        PMPI_Type_get_extent_x(datatype, &bound, &extent) != MPI_SUCCESS ||
        PMPI_Type_get_true_extent_x(datatype, &true_bound, &true_extent) != MPI_SUCCESS)
        return reach;
    double first = (double)displacement * (in_items ? (double)extent : 1) + (double)true_bound;
    double last = first + (double)(count - 1) * (double)extent;
    int64_t low = clamp(first < last ? first : last), high = clamp((first < last ? last : first) + (double)true_extent);
    return (struct reach){low < reach.low ? low : reach.low, high > reach.high ? high : reach.high};
}

static void fill(struct region region)
{
    uint64_t *words = (void *)region.data;
    for (size_t i = 0; i < smaller(region.size, MOST_FILLED) / sizeof *words; i++)
        words[i] = hash_pair(i, 1);
}

static void grow(struct replay *replay, enum buffer_use use, size_t size)
{
    struct region *region = &replay->buffers[use];
    if (use == BUFFER_PENDING) {
        /* There may be many, each small. Untouched pages of a large one cost nothing here either. */
        free(region->data);
        *region =
            (struct region){size < PAGE ? malloc(size) : aligned_alloc(PAGE, (size + PAGE - 1) / PAGE * PAGE), size};
    } else {
        /* Pending sends may still read the old buffer. Doubling bounds what is left behind. */
        if (use == BUFFER_RECEIVED && region->data != NULL)
            munmap(region->data, region->size);
        size = larger(size, use == BUFFER_SENT && region->size < MOST_FILLED ? 2 * region->size : 0);
        void *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        *region = (struct region){data == MAP_FAILED ? NULL : data, size};
    }
    if (region->data == NULL)
        replay_fail(replay, "no memory for a buffer of %zu bytes", size);
    if (use == BUFFER_SENT)
        fill(*region);
}

void *replay_buffer(struct replay *replay, enum buffer_use use, struct reach reach)
{
    size_t before = ((size_t)-reach.low + PAGE - 1) / PAGE * PAGE, size = before + larger((uint64_t)reach.high, 8);
    if (size > replay->buffers[use].size)
        grow(replay, use, size);
    return replay->buffers[use].data + before;
}

void *replay_bytes(struct replay *replay, enum buffer_use use, uint64_t size)
{
    return replay_buffer(replay, use, (struct reach){0, (int64_t)smaller(size, (uint64_t)FARTHEST)});
}

const struct iovec *replay_iovec(struct replay *replay, enum buffer_use use, const rondo_arg *lengths)
{
    size_t count = lengths->value < 0 ? 0 : (size_t)lengths->value;
    struct iovec *iov = ARENA_NEW(&replay->call_arena, struct iovec, count);
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total = smaller(total + smaller((uint64_t)lengths->items[i], (uint64_t)FARTHEST), (uint64_t)FARTHEST);
    char *data = replay_bytes(replay, use, total);
    for (size_t i = 0; i < count; data += iov[i++].iov_len)
        iov[i] = (struct iovec){data, (size_t)lengths->items[i]};
    return iov;
}
