#include "replay/buffer_pool.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { PAGE = 4096, DIRECT_IO_UNIT = 512, SMALLEST_MAPPED = 1 << 16, SMALLEST_SHARED = 1 << 20 };

/* A datatype built from addresses on the stack and the heap spans a third of the address space, and touches almost none
 * of it. Only one or two such buffers fit, so all of them share one mapping. */
static const size_t SMALLEST_HUGE = (size_t)1 << 40;

struct pooled_buffer {
    struct pooled_buffer *next;
    struct memory_block block;
    unsigned size_class; /* POOL_CLASSES if it is too large to keep */
};

static struct memory_block map_block(struct replay *replay, size_t size)
{
    void *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data == MAP_FAILED)
        replay_fail(replay, "no memory for a buffer of %zu bytes", size);
    /* With huge pages, the gaps of a sparse datatype would take memory too. */
    if (replay->is_sparse)
        madvise(data, size, MADV_NOHUGEPAGE);
    return (struct memory_block){data, size};
}

static unsigned class_of(size_t size)
{
    return 64 - (unsigned)__builtin_clzll(larger(size, 2 * sizeof(max_align_t)) - 1);
}

struct memory_block block_acquire(struct replay *replay, size_t size)
{
    struct memory_block *shared_huge = &replay->process->shared_huge;
    pacer_expect_work(&replay->pacer);
    if (size >= SMALLEST_HUGE && size > shared_huge->size)
        *shared_huge = map_block(replay, class_of(size) < 64 ? (size_t)1 << class_of(size) : size);
    if (size >= SMALLEST_MAPPED)
        return size >= SMALLEST_HUGE ? *shared_huge : map_block(replay, size);
    void *data;
    if (posix_memalign(&data, size < DIRECT_IO_UNIT ? sizeof(max_align_t) : PAGE, size) != 0)
        replay_fail(replay, "no memory for a buffer of %zu bytes", size);
    return (struct memory_block){memset(data, 0, size), size};
}

void block_empty(struct memory_block block)
{
    if (block.size >= SMALLEST_MAPPED && block.size < SMALLEST_HUGE)
        madvise(block.data, block.size, MADV_DONTNEED);
}

void block_release(struct memory_block block)
{
    if (block.size < SMALLEST_MAPPED)
        free(block.data);
    else if (block.size < SMALLEST_HUGE)
        munmap(block.data, block.size);
}

/* A job's large messages often grow or shrink, and each size must not keep memory of its own. So a larger free buffer
 * is used if there is one. If not, the smaller free buffers give up their pages. */
static unsigned class_to_take(struct replay *replay, unsigned needed)
{
    struct pooled_buffer *const *spares = replay->process->free_buffers;
    if (spares[needed] != NULL || needed < class_of(SMALLEST_SHARED))
        return needed;
    for (unsigned size_class = needed + 1; size_class < POOL_CLASSES; size_class++)
        if (spares[size_class] != NULL)
            return size_class;
    pacer_expect_work(&replay->pacer);
    for (unsigned size_class = class_of(SMALLEST_SHARED); size_class < needed; size_class++)
        for (const struct pooled_buffer *spare = spares[size_class]; spare != NULL; spare = spare->next)
            block_empty(spare->block);
    return needed;
}

void *pool_take(struct replay *replay, struct pooled_buffer **list, size_t size)
{
    unsigned size_class = class_to_take(replay, (unsigned)smaller(class_of(size), POOL_CLASSES));
    struct pooled_buffer **spare = &replay->process->free_buffers[size_class], *buffer = *spare;
    if (buffer != NULL)
        *spare = buffer->next;
    else
        buffer = ARENA_NEW(replay->arena, struct pooled_buffer, 1);
    if (buffer->block.data == NULL)
        buffer->block = block_acquire(replay, size_class < POOL_CLASSES ? (size_t)1 << size_class : size);
    buffer->size_class = size_class;
    buffer->next = *list;
    *list = buffer;
    return buffer->block.data;
}

static void move_first(struct pooled_buffer **list, struct pooled_buffer **to)
{
    struct pooled_buffer *buffer = *list;
    *list = buffer->next;
    buffer->next = *to;
    *to = buffer;
}

void pool_move(struct pooled_buffer **list, struct pooled_buffer **to)
{
    while (*list != NULL)
        move_first(list, to);
}

void pool_return(struct replay *replay, struct pooled_buffer **list)
{
    while (*list != NULL) {
        if ((*list)->size_class == POOL_CLASSES) {
            block_release((*list)->block);
            (*list)->block.data = NULL;
        }
        move_first(list, &replay->process->free_buffers[(*list)->size_class]);
    }
}
