/* Prints a set of ranks as ranges. Ranges may interleave, as the columns of a grid do. */
#include "model/loops/loop_tree.h"

enum { STRIDES_TRIED = 4 };

struct cover {
    const int64_t *ranks;
    bool *taken;
    size_t count;
};

/* Returns the index of a rank if no range holds it yet, and else cover->count. */
static size_t find_free(const struct cover *cover, int64_t rank)
{
    /* No rank lies further from the first than it would without gaps, and most sets have few. */
    size_t high = smaller(cover->count, (size_t)(rank - cover->ranks[0]) + 1);
    size_t low = cover->ranks[high - 1] == rank ? high - 1 : 0;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (cover->ranks[middle] < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low < cover->count && cover->ranks[low] == rank && !cover->taken[low] ? low : cover->count;
}

static struct range longest_range(const struct cover *cover, size_t start)
{
    struct range best = {cover->ranks[start], 1, 1};
    for (size_t next = start + 1, tried = 0; next < cover->count && tried < STRIDES_TRIED; next++) {
        if (cover->taken[next])
            continue;
        struct range range = {best.first, cover->ranks[next] - best.first, 2};
        while (find_free(cover, range.first + range.stride * (int64_t)range.count) < cover->count)
            range.count++;
        /* Consecutive ranks read best as one range. Other strides need more ranks, since any two ranks have one. */
        if (range.stride == 1 && range.count > 2)
            return range;
        if (range.count > best.count && (range.stride == 1 || range.count > STRIDES_TRIED - (tried == 0 ? 2 : 1)))
            best = range;
        tried++;
    }
    return best;
}

/* Returns the ranks that some sampled ones stand for, and sets their count. */
static const int64_t *all_like_ranks(struct loops *loops, const int64_t *samples, size_t *count)
{
    const struct rank_boxes *boxes = &loops->boxes;
    int64_t *ranks = ARENA_NEW(&loops->scratch, int64_t, rank_boxes_total(boxes, samples, *count)), *next = ranks;
    for (int64_t rank = -1; (rank = rank_boxes_next(boxes, samples, *count, rank)) >= 0;)
        *next++ = rank;
    *count = (size_t)(next - ranks);
    return ranks;
}

struct rank_list rank_list_of(struct loops *loops, const int64_t *ranks, size_t count)
{
    size_t job = (size_t)loops->trace->info.ranks;
    if (loops->boxes.is_sampled && count == loops->boxes.sample_count)
        return (struct rank_list){1, job, 0, {{0, 1, job}}};
    if (loops->boxes.is_sampled)
        ranks = all_like_ranks(loops, ranks, &count);
    struct cover cover = {ranks, ARENA_NEW(&loops->scratch, bool, count), count};
    struct rank_list list = {.rank_count = count, .left_out = count};
    for (size_t start = 0; start < count && list.range_count < MOST_RANGES; start++) {
        if (cover.taken[start])
            continue;
        struct range range = list.ranges[list.range_count++] = longest_range(&cover, start);
        for (size_t i = 0; i < range.count; i++)
            cover.taken[find_free(&cover, range.first + range.stride * (int64_t)i)] = true;
        list.left_out -= range.count;
    }
    return list;
}

static void put_range(struct printer *printer, const struct range *range)
{
    put_signed(printer, range->first);
    if (range->count > 1) {
        put_char(printer, '-');
        put_signed(printer, range->first + range->stride * (int64_t)(range->count - 1));
    }
    if (range->stride != 1) {
        put_char(printer, ':');
        put_signed(printer, range->stride);
    }
}

void put_ranks(struct printer *printer, struct rank_list list)
{
    put_text(printer, list.rank_count == 1 ? "rank " : "ranks ");
    for (size_t i = 0; i < list.range_count; i++) {
        put_text(printer, i > 0 ? "," : "");
        put_range(printer, &list.ranges[i]);
    }
    if (list.left_out > 0) {
        put_text(printer, " and ");
        put_unsigned(printer, list.left_out);
        put_text(printer, " more");
    }
}
