#include "replay/payload_buffers.h"

#include "replay/call_actions.h"

enum { PAGE = 4096, MOST_UNNAMED = 2 << 20 };

/* Only this much is filled with random bytes, since the job may have sent pages that it never touched. */
static const size_t MOST_FILLED = (size_t)256 << 20;
static const int64_t FARTHEST = (int64_t)1 << 60;

static int64_t clamp(double bytes)
{
    return bytes > (double)FARTHEST ? FARTHEST : bytes < (double)-FARTHEST ? -FARTHEST : (int64_t)bytes;
}

struct type_bounds bounds_of(const struct replay *replay, MPI_Datatype datatype)
{
    MPI_Count bound, extent = 0, true_bound = 0, true_extent = 0, size = 0;
    bool known = datatype != MPI_DATATYPE_NULL && PMPI_Type_get_extent_x(datatype, &bound, &extent) == MPI_SUCCESS &&
                 PMPI_Type_get_true_extent_x(datatype, &true_bound, &true_extent) == MPI_SUCCESS &&
                 PMPI_Type_size_x(datatype, &size) == MPI_SUCCESS;
    bool is_small = known && (uint64_t)(extent | true_extent | size | true_bound) < 1 << 28;
    return (struct type_bounds){known ? 1 + replay->process->bindings : 0,
                                datatype,
                                (double)extent,
                                (double)true_bound,
                                (double)true_extent,
                                (double)size,
                                is_small,
                                true_bound,
                                wrapping_add(true_bound, true_extent),
                                extent,
                                size};
}

struct footprint footprint_add(struct replay *replay, struct footprint footprint, int64_t displacement, bool in_items,
                               int64_t count, MPI_Datatype datatype)
{
    const struct type_bounds *bounds = &replay->bounds;
    if (count > 0 && (bounds->bindings != 1 + replay->process->bindings || bounds->datatype != datatype))
        replay->bounds = bounds_of(replay, datatype);
    if (count <= 0 || bounds->bindings == 0)
        return footprint;
    double first = (double)displacement * (in_items ? bounds->extent : 1) + bounds->true_bound;
    double last = first + (double)(count - 1) * bounds->extent;
    int64_t low = clamp(first < last ? first : last), high = clamp((first < last ? last : first) + bounds->true_extent);
    int64_t bytes = clamp((double)footprint.bytes + (double)count * bounds->size);
    if (footprint.high <= footprint.low)
        return (struct footprint){low, high, .bytes = bytes};
    return (struct footprint){low < footprint.low ? low : footprint.low, high > footprint.high ? high : footprint.high,
                              .bytes = bytes};
}

static void fill_up_to(struct replay *replay, size_t size)
{
    uint64_t *words = (void *)replay->buffers[BUFFER_SENT].data;
    size_t end = (smaller(size, MOST_FILLED) + sizeof *words - 1) / sizeof *words;
    pacer_expect_work(&replay->pacer);
    for (size_t i = replay->filled / sizeof *words; i < end; i++)
        words[i] = hash_pair(i, 1);
    replay->filled = size > MOST_FILLED ? SIZE_MAX : end * sizeof *words;
}

/* Frees a buffer's pages but keeps it mapped, because pending sends may still read it. */
static void empty(struct replay *replay, enum buffer_use use)
{
    block_empty(replay->buffers[use]);
    if (use == BUFFER_SENT) {
        replay->filled = 0;
    } else {
        table_clear(replay->arena, &replay->scattered);
        replay->scattered_bytes = 0;
    }
}

static void grow(struct replay *replay, enum buffer_use use, size_t size)
{
    struct memory_block *block = &replay->buffers[use];
    pacer_expect_work(&replay->pacer);
    if (use == BUFFER_RECEIVED)
        block_release(*block);
    else
        empty(replay, use);
    size = larger(size, use != BUFFER_RECEIVED && block->size < MOST_FILLED ? 2 * block->size : 0);
    *block = (struct memory_block){NULL, 0};
    *block = block_acquire(replay, (size + 7) / 8 * 8);
}

static char *room_in(struct replay *replay, enum buffer_use use, size_t size)
{
    if (UNLIKELY(size > replay->buffers[use].size))
        grow(replay, use, size);
    return replay->buffers[use].data;
}

static char *random_bytes(struct replay *replay, size_t size)
{
    room_in(replay, BUFFER_SENT, size);
    if (UNLIKELY(size > replay->filled))
        fill_up_to(replay, size);
    return replay->buffers[BUFFER_SENT].data;
}

/* Fills just the bytes that a datatype names. Only MPI knows which those are, so this rank sends itself a message that
 * repeats one piece of random data. */
static void fill_datatype(struct replay *replay, char *address, struct footprint footprint)
{
    enum { LARGEST_ITEM = 32 };
    struct process *process = replay->process;
    if (!process->has_self && PMPI_Comm_split(MPI_COMM_SELF, 0, 0, &process->self) == MPI_SUCCESS)
        process->has_self = PMPI_Comm_set_errhandler(process->self, MPI_ERRORS_RETURN) == MPI_SUCCESS;
    int64_t bytes = (int64_t)smaller((uint64_t)footprint.bytes, MOST_FILLED),
            pieces = (bytes + LARGE_BUFFER - 1) / LARGE_BUFFER;
    int piece = (int)(pieces == 1 ? bytes : bytes / pieces / LARGEST_ITEM * LARGEST_ITEM);
    MPI_Datatype repeats;
    if (!process->has_self || PMPI_Type_create_hvector((int)pieces, piece, 0, MPI_PACKED, &repeats) != MPI_SUCCESS)
        return;
    PMPI_Type_commit(&repeats);
    PMPI_Sendrecv(random_bytes(replay, (size_t)piece), 1, repeats, 0, 0, address, (int)footprint.count,
                  footprint.datatype, 0, 0, process->self, MPI_STATUS_IGNORE);
    PMPI_Type_free(&repeats);
}

static void *shifted(const char *data, int64_t low)
{
    return (void *)((uintptr_t)data - (uintptr_t)low); /* NOLINT(performance-no-int-to-ptr) */
}

/* Fills each layout only once. Messages repeat their layouts. File accesses seldom do, so they free the old pages. */
static char *sparse_send_buffer(struct replay *replay, struct footprint footprint, int64_t low, size_t size)
{
    char *data = room_in(replay, BUFFER_SCATTERED, size);
    uint64_t layout =
        hash_pair(hash_pair((uint64_t)footprint.low, (uint64_t)footprint.high), (uint64_t)footprint.bytes);
    if (footprint.count <= 0 || footprint.count > INT_MAX || footprint.bytes == 0 ||
        table_get(replay->arena, &replay->scattered, layout))
        return data;
    pacer_expect_work(&replay->pacer);
    if (replay->scattered_bytes > LARGE_BUFFER && plan_of_call(replay, replay->call)->layer == LAYER_MPIIO)
        empty(replay, BUFFER_SCATTERED);
    table_put(replay->arena, &replay->scattered, layout, true);
    replay->scattered_bytes += (size_t)footprint.bytes;
    fill_datatype(replay, shifted(data, low), footprint);
    return data;
}

void *replay_any_buffer(struct replay *replay, enum buffer_use use, struct footprint footprint)
{
    /* A datatype for MPI_BOTTOM lies far from the buffer's address, so only the footprint is mapped. */
    int64_t low = footprint.low & -(int64_t)PAGE;
    size_t size = larger((uint64_t)(footprint.high - low), 8);
    bool is_sparse = replay->is_sparse = size > (uint64_t)footprint.bytes + MOST_UNNAMED;
    if (use == BUFFER_SENT)
        return shifted(
            UNLIKELY(is_sparse) ? sparse_send_buffer(replay, footprint, low, size) : random_bytes(replay, size), low);
    /* A large blocking exchange reuses the pooled memory that non-blocking calls have left. */
    if (replay->uses_pool || (size > LARGE_BUFFER && size < MOST_FILLED && !is_sparse &&
                              plan_of_call(replay, replay->call)->layer == LAYER_MPI &&
                              (role_is(replay->call, "exchange") || role_is(replay->call, "collective"))))
        return shifted(pool_take(replay, &replay->pooled, size), low);
    bool shares = use == BUFFER_DELIVERED && size > LARGE_BUFFER &&
                  (role_is(replay->call, "read") || role_is(replay->call, "receive"));
    return shifted(room_in(replay, !shares ? BUFFER_RECEIVED : is_sparse ? BUFFER_SCATTERED : BUFFER_SENT, size), low);
}

void *replay_pieces(struct replay *replay, void *items, size_t size, int64_t count, int64_t needed)
{
    if (count < needed)
        replay_fail(replay, "%s has an array that is too short for its communicator", replay->call->function->name);
    if (!replay->uses_pool || count < 0)
        return items;
    return memcpy(pool_take(replay, &replay->pooled, size * (size_t)count), items, size * (size_t)count);
}

void *replay_bytes(struct replay *replay, enum buffer_use use, uint64_t size)
{
    int64_t bytes = (int64_t)smaller(size, (uint64_t)FARTHEST);
    return replay_buffer(replay, use, (struct footprint){.high = bytes, .bytes = bytes});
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
