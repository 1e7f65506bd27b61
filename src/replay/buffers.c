#include "replay/buffers.h"

enum { PAGE = 4096 };

/* A type built from addresses can span the whole address space, of which it touches little. */
static const size_t MOST_FILLED = (size_t)256 << 20;
static const int64_t FARTHEST = (int64_t)1 << 60;

static int64_t clamp(double bytes)
{
    return bytes > (double)FARTHEST ? FARTHEST : bytes < (double)-FARTHEST ? -FARTHEST : (int64_t)bytes;
}

static struct type_bounds bounds_of(const struct replay *replay, MPI_Datatype datatype)
{
    MPI_Count bound, extent = 0, true_bound = 0, true_extent = 0;
    bool known = datatype != MPI_DATATYPE_NULL && PMPI_Type_get_extent_x(datatype, &bound, &extent) == MPI_SUCCESS &&
                 PMPI_Type_get_true_extent_x(datatype, &true_bound, &true_extent) == MPI_SUCCESS;
    return (struct type_bounds){known ? 1 + replay->process->bindings : 0,
                                datatype,
                                (double)extent,
                                (double)true_bound,
                                (double)true_extent,
                                true_bound == 0 && extent == true_extent && extent < 1 << 28 ? extent : 0};
}

struct reach reach_also(struct replay *replay, struct reach reach, int64_t displacement, bool in_items, int64_t count,
                        MPI_Datatype datatype)
{
    const struct type_bounds *bounds = &replay->bounds;
    if (count > 0 && (bounds->bindings != 1 + replay->process->bindings || bounds->datatype != datatype))
        replay->bounds = bounds_of(replay, datatype);
    if (count <= 0 || bounds->bindings == 0)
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

static void grow(struct replay *replay, enum buffer_use use, size_t size)
{
    struct region *region = &replay->buffers[use], old = *region;
    /* Pending sends may still read the old buffer. Doubling bounds what is left behind. */
    if (use == BUFFER_SENT)
        size = larger(size, old.size < MOST_FILLED ? 2 * old.size : 0);
    *region = region_acquire(replay, size);
    if (use == BUFFER_SENT)
        fill(*region);
    else
        region_release(old);
}

void *replay_buffer(struct replay *replay, enum buffer_use use, struct reach reach)
{
    /* A type for MPI_BOTTOM lies far from its address, which then need not be mapped itself. */
    int64_t low = reach.low & -(int64_t)PAGE;
    size_t size = larger((uint64_t)(reach.high - low), 8);
    bool is_loan = replay->lends && use == BUFFER_RECEIVED;
    if (!is_loan && size > replay->buffers[use].size)
        grow(replay, use, size);
    void *data = is_loan ? loan_take(replay, &replay->loans, size) : replay->buffers[use].data;
    return (void *)((uintptr_t)data - (uintptr_t)low); /* NOLINT(performance-no-int-to-ptr) */
}

void *replay_pieces(struct replay *replay, void *items, size_t size, int64_t count, int64_t needed)
{
    if (count < needed)
        replay_fail(replay, "%s has an array that is too short for its communicator", replay->call->function->name);
    if (!replay->lends || count < 0)
        return items;
    return memcpy(loan_take(replay, &replay->loans, size * (size_t)count), items, size * (size_t)count);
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
