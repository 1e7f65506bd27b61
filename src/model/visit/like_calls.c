#include "model/visit/like_calls.h"

#include "compress/series_periods.h"

static void widen(int64_t step, uint64_t steps, int64_t *least, int64_t *greatest)
{
    int64_t *end = step < 0 ? least : greatest;
    *end = wrapping_add(*end, wrapping_mul(step, steps));
}

void like_calls_offsets(const struct like_calls *calls, int64_t *least, int64_t *greatest)
{
    *least = *greatest = calls->call->offset;
    widen(calls->rank_step, calls->ranks.ranks[calls->ranks.count - 1] - calls->ranks.ranks[0], least, greatest);
    for (const struct repetition *loop = calls->loops; loop != NULL; loop = loop->inner)
        widen(loop->offset_step, loop->rounds - 1, least, greatest);
}

static uint64_t residue(int64_t value, uint64_t modulus)
{
    int64_t rest = value % (int64_t)modulus;
    return (uint64_t)rest + (rest < 0 ? modulus : 0);
}

static uint64_t product_modulo(uint64_t a, uint64_t b, uint64_t modulus)
{
    return (uint64_t)((unsigned __int128)a * b % modulus);
}

/* Euclid's extended algorithm. The two numbers have no common divisor. */
static uint64_t inverse_modulo(uint64_t value, uint64_t modulus)
{
    int64_t factor = 1, earlier_factor = 0;
    for (uint64_t earlier = modulus; value > 1;) {
        int64_t next_factor = earlier_factor - (int64_t)(earlier / value) * factor;
        uint64_t next = earlier % value;
        earlier_factor = factor;
        factor = next_factor;
        earlier = value;
        value = next;
    }
    return residue(factor, modulus);
}

/* A loop's offsets modulo the block, which repeat after `period` rounds. */
struct cycle {
    uint64_t step, period, rounds;
};

static struct cycle cycle_of(const struct repetition *loop, uint64_t block)
{
    uint64_t step = residue(loop->offset_step, block);
    return (struct cycle){step, block / common_divisor(block, step), loop->rounds};
}

struct alignment {
    uint64_t block;
    const struct repetition *solved; /* the loop with most residues, which is not stepped through; may be NULL */
    struct cycle cycle;
    uint64_t inverse;
};

/* Solves offset + round * step = 0, modulo the block. */
static uint64_t aligned_in_solved_loop(const struct alignment *alignment, uint64_t offset)
{
    struct cycle cycle = alignment->cycle;
    uint64_t divisor = alignment->block / cycle.period;
    if (offset % divisor != 0)
        return 0;
    uint64_t first = product_modulo((alignment->block - offset) / divisor, alignment->inverse, cycle.period);
    return first < cycle.rounds ? (cycle.rounds - first - 1) / cycle.period + 1 : 0;
}

static uint64_t aligned_in(const struct alignment *alignment, const struct repetition *loop, uint64_t offset)
{
    if (loop == NULL)
        return aligned_in_solved_loop(alignment, offset);
    if (loop == alignment->solved)
        return aligned_in(alignment, loop->inner, offset);
    struct cycle cycle = cycle_of(loop, alignment->block);
    uint64_t count = 0;
    for (uint64_t round = 0; round < smaller(cycle.period, cycle.rounds); round++) {
        count += ((cycle.rounds - round - 1) / cycle.period + 1) * aligned_in(alignment, loop->inner, offset);
        offset = (offset + cycle.step) % alignment->block;
    }
    return count;
}

uint64_t like_calls_aligned(const struct like_calls *calls, int64_t block)
{
    if (LIKELY(calls->loops == NULL && calls->ranks.count == 1))
        return (block & (block - 1) ? calls->call->offset % block : calls->call->offset & (block - 1)) == 0;
    struct alignment alignment = {(uint64_t)block, NULL, {0, 1, 1}, 0};
    for (const struct repetition *loop = calls->loops; loop != NULL; loop = loop->inner) {
        struct cycle cycle = cycle_of(loop, alignment.block);
        if (smaller(cycle.period, cycle.rounds) > smaller(alignment.cycle.period, alignment.cycle.rounds))
            alignment = (struct alignment){alignment.block, loop, cycle,
                                           inverse_modulo(cycle.step / (alignment.block / cycle.period), cycle.period)};
    }
    uint64_t first = residue(calls->call->offset, alignment.block), step = residue(calls->rank_step, alignment.block);
    if (step == 0)
        return calls->ranks.count * aligned_in(&alignment, calls->loops, first);
    uint64_t count = 0;
    for (size_t i = 0; i < calls->ranks.count; i++) {
        uint64_t shift = product_modulo(step, calls->ranks.ranks[i] - calls->ranks.ranks[0], alignment.block);
        count += aligned_in(&alignment, calls->loops, (first + shift) % alignment.block);
    }
    return count;
}

/* Returns the seconds from the first call's start to the last one's. */
static double length_of_loops(const struct repetition *loop)
{
    double length = 0;
    for (; loop != NULL && loop->knots != NULL; loop = loop->inner)
        length += loop->knots[loop->knot_count - 1].shift;
    return length;
}

double like_calls_end(const struct like_calls *calls)
{
    return calls->start + length_of_loops(calls->loops) + calls->seconds;
}

enum { MOST_PAUSES = 4096 };

struct span_visitor {
    double resolution, seconds;
    void (*visit)(struct time_span span, void *context);
    void *context;
};

static void visit_spans(const struct span_visitor *visitor, const struct repetition *loop, double start, double share)
{
    double length = length_of_loops(loop);
    if (loop == NULL || !(length > visitor->resolution)) {
        visitor->visit((struct time_span){start, start + length + visitor->seconds, share}, visitor->context);
        return;
    }
    share /= (double)loop->rounds;
    for (const struct knot *knot = loop->knots; knot + 1 < loop->knots + loop->knot_count; knot++) {
        uint64_t rounds = knot[1].round - knot->round;
        double step = (knot[1].shift - knot->shift) / (double)rounds, from = start + knot->shift;
        bool has_pauses = step > visitor->resolution && rounds <= MOST_PAUSES;
        for (uint64_t round = 0; has_pauses && round < rounds; round++)
            visit_spans(visitor, loop->inner, from + step * (double)round, share);
        double to = start + knot[1].shift - step + length_of_loops(loop->inner) + visitor->seconds;
        if (!has_pauses)
            visitor->visit((struct time_span){from, to, share * (double)rounds}, visitor->context);
    }
    visit_spans(visitor, loop->inner, start + loop->knots[loop->knot_count - 1].shift, share);
}

void like_calls_visit_spans(const struct like_calls *calls, double resolution,
                            void (*visit)(struct time_span span, void *context), void *context)
{
    double least = length_of_loops(calls->loops) / MOST_PAUSES;
    resolution = resolution > least ? resolution : least;
    visit_spans(&(struct span_visitor){resolution, calls->seconds, visit, context}, calls->loops, calls->start, 1);
}
