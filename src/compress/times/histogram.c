#include "compress/times/histogram.h"

static double mean_of(struct bin bin)
{
    return bin.count > 0 ? bin.sum / bin.count : 0;
}

/* Returns the total error in time that joining two bins would cause. */
static double joining_error(struct bin a, struct bin b)
{
    double gap = mean_of(a) - mean_of(b);
    return (gap < 0 ? -gap : gap) * a.count * b.count / (a.count + b.count + 1e-9);
}

static struct bin bin_of(const struct tally *tally, unsigned bin)
{
    return (struct bin){(double)tally->bins[bin].count, (double)tally->bins[bin].sum};
}

/* Joins two bins that are neighbours by octave, and returns the one that is then free. */
static unsigned free_a_bin(struct tally *tally)
{
    unsigned kept = 0, freed = 0, below = 0;
    double least = -1;
    for (size_t octave = 0; octave < COUNT_OF(tally->bin_of_octave); octave++) {
        unsigned bin = tally->bin_of_octave[octave];
        if (bin == 0 || bin == below)
            continue;
        double error = below == 0 ? -1 : joining_error(bin_of(tally, below - 1), bin_of(tally, bin - 1));
        if (least < 0 || error < least) {
            least = error;
            kept = below;
            freed = bin;
        }
        below = bin;
    }
    for (size_t octave = 0; octave < COUNT_OF(tally->bin_of_octave); octave++)
        if (tally->bin_of_octave[octave] == freed)
            tally->bin_of_octave[octave] = (uint8_t)kept;
    tally->bins[kept - 1].count += tally->bins[freed - 1].count;
    tally->bins[kept - 1].sum += tally->bins[freed - 1].sum;
    tally->bins[freed - 1].count = tally->bins[freed - 1].sum = 0;
    return freed;
}

unsigned tally_open_bin(struct tally *tally, unsigned octave)
{
    unsigned bin = 1;
    while (bin <= HISTOGRAM_BINS && tally->bins[bin - 1].count > 0)
        bin++;
    if (bin > HISTOGRAM_BINS)
        bin = free_a_bin(tally);
    tally->bin_of_octave[octave] = (uint8_t)bin;
    return bin;
}

struct tally_window tally_window_around(struct tally *tally, uint64_t ticks, uint64_t most)
{
    size_t octave = octave_of(ticks);
    uint64_t low = larger(ticks <= BRIEF_TICKS ? 0 : (uint64_t)1 << octave, ~tally->not_min);
    uint64_t high = smaller(((uint64_t)2 << octave) - 1, smaller(tally->max, most));
    return (struct tally_window){low, high < low ? 0 : high - low + 1, &tally->bins[tally->bin_of_octave[octave] - 1]};
}

static void insert_bin(struct bin *bins, size_t *count, struct bin bin)
{
    size_t at = (*count)++;
    for (; at > 0 && mean_of(bins[at - 1]) > mean_of(bin); at--)
        bins[at] = bins[at - 1];
    bins[at] = bin;
}

static void shrink(struct bin *bins, size_t *count, size_t most)
{
    while (*count > larger(most, 1)) {
        size_t best = 0;
        for (size_t i = 1; i + 1 < *count; i++)
            if (joining_error(bins[i], bins[i + 1]) < joining_error(bins[best], bins[best + 1]))
                best = i;
        bins[best].count += bins[best + 1].count;
        bins[best].sum += bins[best + 1].sum;
        --*count;
        memmove(&bins[best + 1], &bins[best + 2], (*count - best - 1) * sizeof *bins);
    }
}

struct histogram histogram_of_tally(struct arena *arena, const struct tally *tally, double nanoseconds_per_tick,
                                    double notable)
{
    struct tally_bin total = tally_total(tally);
    struct bin bins[HISTOGRAM_BINS];
    bins[0] = (struct bin){(double)total.count, (double)total.sum * nanoseconds_per_tick};
    bool is_notable = bins[0].sum >= notable;
    struct histogram histogram = {.bin_count = !is_notable && total.count > 0};
    for (unsigned i = 0; i < HISTOGRAM_BINS && is_notable; i++) {
        struct bin bin = bin_of(tally, i);
        bin.sum *= nanoseconds_per_tick;
        if (bin.count > 0)
            insert_bin(bins, &histogram.bin_count, bin);
    }
    histogram.bins = arena_copy(arena, bins, histogram.bin_count * sizeof *bins);
    histogram.max = (double)tally->max * nanoseconds_per_tick;
    histogram.min = (double)smaller(~tally->not_min, tally->max) * nanoseconds_per_tick;
    return histogram;
}

void histogram_merge(struct arena *arena, struct histogram *into, const struct histogram *from)
{
    struct bin bins[2 * HISTOGRAM_BINS];
    size_t count = 0;
    for (; count < into->bin_count; count++)
        bins[count] = into->bins[count];
    for (size_t i = 0; i < from->bin_count; i++)
        insert_bin(bins, &count, from->bins[i]);
    shrink(bins, &count, HISTOGRAM_BINS);
    if (count > into->bin_count)
        into->bins = ARENA_NEW(arena, struct bin, count);
    for (into->bin_count = 0; into->bin_count < count; into->bin_count++)
        into->bins[into->bin_count] = bins[into->bin_count];
    into->min = from->min < into->min ? from->min : into->min;
    into->max = from->max > into->max ? from->max : into->max;
}

void histogram_shrink(struct histogram *histogram, size_t bins)
{
    shrink(histogram->bins, &histogram->bin_count, bins);
}

static void add_outcome(struct distribution *distribution, double count, double sum)
{
    if (count <= 0)
        return;
    double before = distribution->count == 0 ? 0 : distribution->outcomes[distribution->count - 1].up_to;
    distribution->outcomes[distribution->count].up_to = before + count;
    distribution->outcomes[distribution->count++].time = sum > 0 ? sum / count : 0;
}

struct distribution distribution_of(const struct histogram *histogram)
{
    struct distribution distribution = {0};
    for (size_t i = 0; i < histogram->bin_count; i++) {
        struct bin bin = histogram->bins[i];
        bool has_min = i == 0 && bin.count >= 2, has_max = i + 1 == histogram->bin_count && bin.count >= 2;
        add_outcome(&distribution, has_min, histogram->min);
        add_outcome(&distribution, bin.count - has_min - has_max,
                    bin.sum - has_min * histogram->min - has_max * histogram->max);
        add_outcome(&distribution, has_max, histogram->max);
    }
    for (size_t i = 0; i < distribution.count; i++)
        distribution.outcomes[i].up_to /= distribution.outcomes[distribution.count - 1].up_to;
    return distribution;
}

void write_rounded(struct buffer *out, double value, unsigned bits)
{
    double limit = (double)((uint64_t)1 << bits) - 0.5;
    unsigned exponent = 0;
    for (; value >= limit && exponent < 63; exponent++)
        value /= 2;
    write_unsigned(out, value >= 0.5 ? (uint64_t)(value < limit ? value + 0.5 : limit) << 6 | exponent : 0);
}

double read_rounded(struct input *input)
{
    uint64_t code = read_unsigned(input);
    return (double)(code >> 6) * (double)((uint64_t)1 << (code & 63));
}

static bool is_single(const struct histogram *histogram)
{
    return histogram->bin_count == 1 && histogram->bins[0].count == 1;
}

void histogram_write(const struct histogram *histogram, unsigned bits, struct buffer *out)
{
    write_unsigned(out, histogram->bin_count);
    for (size_t i = 0; i < histogram->bin_count; i++) {
        write_rounded(out, histogram->bins[i].count, bits);
        write_rounded(out, mean_of(histogram->bins[i]), bits);
    }
    if (!is_single(histogram)) {
        write_rounded(out, histogram->min, bits);
        write_rounded(out, histogram->max, bits);
    }
}

struct histogram histogram_read(struct input *input)
{
    struct histogram histogram = {.bin_count = read_below(input, HISTOGRAM_BINS + 1)};
    histogram.bins = ARENA_NEW(input->arena, struct bin, histogram.bin_count);
    for (size_t i = 0; i < histogram.bin_count; i++) {
        histogram.bins[i].count = read_rounded(input);
        histogram.bins[i].sum = histogram.bins[i].count * read_rounded(input);
    }
    histogram.min = is_single(&histogram) ? histogram.bins[0].sum : read_rounded(input);
    histogram.max = is_single(&histogram) ? histogram.bins[0].sum : read_rounded(input);
    return histogram;
}
