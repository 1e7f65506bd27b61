#include "replay/buffers.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { PAGE = 4096, DIRECT_IO_UNIT = 512, SMALLEST_MAPPED = 1 << 16 };

/* A type built from addresses can span the whole address space, of which it touches little. */
static const size_t MOST_FILLED = (size_t)256 << 20;
static const int64_t FARTHEST = (int64_t)1 << 60;

static int64_t clamp(double bytes)
{
    return bytes > (double)FARTHEST ? FARTHEST : bytes < (double)-FARTHEST ? -FARTHEST : (int64_t)bytes;
}

static struct type_bounds bounds_of(MPI_Datatype datatype)
{
    MPI_Count bound, extent = 0, true_bound = 0, true_extent = 0;
    bool known = datatype != MPI_DATATYPE_NULL && PMPI_Type_get_extent_x(datatype, &bound, &extent) == MPI_SUCCESS &&
                 PMPI_Type_get_true_extent_x(datatype, &true_bound, &true_extent) == MPI_SUCCESS;
    return (struct type_bounds){known, datatype, (double)extent, (double)true_bound, (double)true_extent};
}

struct reach reach_also(struct replay *replay, struct reach reach, int64_t displacement, bool in_items, int64_t count,
                        MPI_Datatype datatype)
{
    const struct type_bounds *bounds = &replay->bounds;
    if (count > 0 && (!bounds->known || bounds->datatype != datatype))
        replay->bounds = bounds_of(datatype);
    if (count <= 0 || !bounds->known)
        return reach;
    double first = (double)displacement * (in_items ? bounds->extent : 1) + bounds->true_bound;
    double last = first + (double)(count - 1) * bounds->extent;
    int64_t low = clamp(first < last ? first : last), high = clamp((first < last ? last : first) + bounds->true_extent);
    if (reach.high <= reach.low)
        return (struct reach){low, high};
    return (struct reach){low < reach.low ? low : reach.low, high > reach.high ? high : reach.high};
}

static void fill(struct region region)
{
    uint64_t *words = (void *)region.data;
    for (size_t i = 0; i < smaller(region.size, MOST_FILLED) / sizeof *words; i++)
        words[i] = hash_pair(i, 1);
}

static void release(struct region region)
{
    if (region.size < SMALLEST_MAPPED)
        free(region.data);
    else
        munmap(region.data, region.size);
}

/* There may be many small ones. Only the touched pages of a large one cost anything. */
static struct region acquire(size_t size)
{
    void *data = NULL;
    if (size >= SMALLEST_MAPPED)
        data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    else if (posix_memalign(&data, size < DIRECT_IO_UNIT ? sizeof(max_align_t) : PAGE, size) == 0)
        memset(data, 0, size);
    return (struct region){data == MAP_FAILED ? NULL : data, size, false};
}

static void grow(struct replay *replay, enum buffer_use use, size_t size)
{
    struct region *region = &replay->buffers[use];
    /* Pending sends may still read the old buffer. Doubling bounds what is left behind. */
    if (use == BUFFER_SENT)
        size = larger(size, region->size < MOST_FILLED ? 2 * region->size : 0);
    else if (use != BUFFER_ATTACHED)
        release(*region);
    *region = acquire(size);
    if (region->data == NULL)
        replay_fail(replay, "no memory for a buffer of %zu bytes", size);
    if (use == BUFFER_SENT)
        fill(*region);
}

void *replay_buffer(struct replay *replay, enum buffer_use use, struct reach reach)
{
    /* A type for MPI_BOTTOM lies far from its address, which then need not be mapped itself. */
    int64_t low = reach.low & -(int64_t)PAGE;
    size_t size = larger((uint64_t)(reach.high - low), 8);
    if (size > replay->buffers[use].size)
        grow(replay, use, size);
    replay->buffers[use].in_use = true;
    return (void *)((uintptr_t)replay->buffers[use].data - (uintptr_t)low); /* NOLINT(performance-no-int-to-ptr) */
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
