#include "replay/mpi/buffer_pool.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { PAGE = 4096, DIRECT_IO_UNIT = 512, SMALLEST_MAPPED = 1 << 16, SMALLEST_SHARED = 1 << 20 };

/* A datatype built from addresses on the stack and the heap spans a third of the address space, and touches next to
 * none of it. There is room for only one or two such buffers, so they all share one. */
static const size_t SMALLEST_VAST = (size_t)1 << 40;

struct loan {
    struct loan *next;
    struct region region;
    unsigned size_class; /* LOAN_CLASSES if it is too large to keep */
};

static struct region map_region(struct replay *replay, size_t size)
{
    void *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data == MAP_FAILED)
        replay_fail(replay, "no memory for a buffer of %zu bytes", size);
    /* Huge pages would take in the gaps. */
    if (replay->is_sparse)
        madvise(data, size, MADV_NOHUGEPAGE);
    return (struct region){data, size};
}

static unsigned class_of(size_t size)
{
    return 64 - (unsigned)__builtin_clzll(larger(size, 2 * sizeof(max_align_t)) - 1);
}

struct region region_acquire(struct replay *replay, size_t size)
{
    struct region *vast = &replay->process->vast;
    pacer_expect_work(&replay->pacer);
    if (size >= SMALLEST_VAST && size > vast->size)
        *vast = map_region(replay, class_of(size) < 64 ? (size_t)1 << class_of(size) : size);
    if (size >= SMALLEST_MAPPED)
        return size >= SMALLEST_VAST ? *vast : map_region(replay, size);
    void *data;
    if (posix_memalign(&data, size < DIRECT_IO_UNIT ? sizeof(max_align_t) : PAGE, size) != 0)
        replay_fail(replay, "no memory for a buffer of %zu bytes", size);
    return (struct region){memset(data, 0, size), size};
}

void region_empty(struct region region)
{
    if (region.size >= SMALLEST_MAPPED && region.size < SMALLEST_VAST)
        madvise(region.data, region.size, MADV_DONTNEED);
}

void region_release(struct region region)
{
    if (region.size < SMALLEST_MAPPED)
        free(region.data);
    else if (region.size < SMALLEST_VAST)
        munmap(region.data, region.size);
}

/* A job's large messages often grow or shrink as it goes, and each size must not keep memory of its own. So a larger
 * spare will do, and if there is none, the smaller ones give up their pages. */
static unsigned class_to_take(struct replay *replay, unsigned needed)
{
    struct loan *const *spares = replay->process->spare_loans;
    if (spares[needed] != NULL || needed < class_of(SMALLEST_SHARED))
        return needed;
    for (unsigned size_class = needed + 1; size_class < LOAN_CLASSES; size_class++)
        if (spares[size_class] != NULL)
            return size_class;
    pacer_expect_work(&replay->pacer);
    for (unsigned size_class = class_of(SMALLEST_SHARED); size_class < needed; size_class++)
        for (const struct loan *spare = spares[size_class]; spare != NULL; spare = spare->next)
            region_empty(spare->region);
    return needed;
}

void *loan_take(struct replay *replay, struct loan **list, size_t size)
{
    unsigned size_class = class_to_take(replay, (unsigned)smaller(class_of(size), LOAN_CLASSES));
    struct loan **spare = &replay->process->spare_loans[size_class], *loan = *spare;
    if (loan != NULL)
        *spare = loan->next;
    else
        loan = ARENA_NEW(replay->arena, struct loan, 1);
    if (loan->region.data == NULL)
        loan->region = region_acquire(replay, size_class < LOAN_CLASSES ? (size_t)1 << size_class : size);
    loan->size_class = size_class;
    loan->next = *list;
    *list = loan;
    return loan->region.data;
}

static void move_first(struct loan **list, struct loan **to)
{
    struct loan *loan = *list;
    *list = loan->next;
    loan->next = *to;
    *to = loan;
}

void loans_move(struct loan **list, struct loan **to)
{
    while (*list != NULL)
        move_first(list, to);
}

void loans_return(struct replay *replay, struct loan **list)
{
    while (*list != NULL) {
        if ((*list)->size_class == LOAN_CLASSES) {
            region_release((*list)->region);
            (*list)->region.data = NULL;
        }
        move_first(list, &replay->process->spare_loans[(*list)->size_class]);
    }
}
