#include "analyze/diagnose/io_sums.h"

#include <string.h>

enum { FIRST_SAMPLE = 8, FULL_SAMPLE = 1024 };

/* The smallest hashes of a set of files, sorted. Their density estimates the size of the set (k minimum values). */
struct file_sample {
    size_t count, capacity;
    uint64_t hashes[];
};

static struct file_sample *with_more_room(struct arena *arena, const struct file_sample *old)
{
    size_t capacity = old == NULL ? FIRST_SAMPLE : 2 * old->capacity;
    struct file_sample *sample = arena_array(arena, 1, sizeof *sample + capacity * sizeof *sample->hashes);
    if (old != NULL)
        memcpy(sample, old, sizeof *old + old->count * sizeof *old->hashes);
    sample->capacity = capacity;
    return sample;
}

static void sample_add(struct arena *arena, struct usage *usage, uint64_t hash)
{
    struct file_sample *sample = usage->files;
    size_t low = 0;
    if (sample->count == FULL_SAMPLE && hash >= sample->hashes[FULL_SAMPLE - 1])
        return;
    for (size_t high = sample->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (sample->hashes[middle] == hash)
            return;
        *(sample->hashes[middle] < hash ? &low : &high) = middle + (sample->hashes[middle] < hash);
    }
    if (sample->count == sample->capacity && sample->capacity < FULL_SAMPLE)
        sample = usage->files = with_more_room(arena, sample);
    sample->count += sample->count < FULL_SAMPLE;
    memmove(sample->hashes + low + 1, sample->hashes + low, (sample->count - 1 - low) * sizeof hash);
    sample->hashes[low] = hash;
}

void usage_add_file(struct arena *arena, struct usage *usage, uint64_t file)
{
    if (file == 0 || file == usage->latest_file)
        return;
    if (usage->latest_file != 0 && usage->files == NULL) {
        usage->files = with_more_room(arena, NULL);
        sample_add(arena, usage, usage->latest_file);
    }
    if (usage->files != NULL)
        sample_add(arena, usage, file);
    usage->latest_file = file;
}

void usage_add_files(struct arena *arena, struct usage *usage, const struct usage *other)
{
    usage->like_files = fmax(usage->like_files, other->like_files);
    usage_add_file(arena, usage, other->latest_file);
    for (size_t i = 0; other->files != NULL && i < other->files->count; i++)
        usage_add_file(arena, usage, other->files->hashes[i]);
}

double usage_files(const struct usage *usage)
{
    const struct file_sample *sample = usage->files;
    if (usage->counted_files > 0 && !usage->has_uncounted_files)
        return usage->counted_files;
    if (sample == NULL || sample->count < FULL_SAMPLE)
        return usage->like_files + (sample == NULL ? usage->latest_file != 0 : (double)sample->count);
    return usage->like_files +
           fmax(FULL_SAMPLE, round((FULL_SAMPLE - 1) * 0x1p64 / (double)sample->hashes[FULL_SAMPLE - 1]));
}

void sums_add(struct io_sums *sum, const struct io_sums *part)
{
    bool is_first = sum->calls == 0 && sum->seconds == 0;
    sum->first = is_first || part->first < sum->first ? part->first : sum->first;
    sum->last = part->last > sum->last ? part->last : sum->last;
    sum->calls += part->calls;
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        sum->transfers[direction] += part->transfers[direction];
        sum->bytes[direction] += part->bytes[direction];
    }
    sum->seconds += part->seconds;
    sum->thread_seconds += part->thread_seconds;
    sum->transfer_seconds += part->transfer_seconds;
}

struct io_sums sums_scaled(const struct io_sums *sums, double factor)
{
    return (struct io_sums){sums->calls * factor,
                            {sums->transfers[0] * factor, sums->transfers[1] * factor},
                            {sums->bytes[0] * factor, sums->bytes[1] * factor},
                            sums->seconds * factor,
                            sums->transfer_seconds * factor,
                            sums->first,
                            sums->last,
                            sums->thread_seconds * factor};
}

ALWAYS_INLINE void add_callers(struct usage *usage, const struct io_sums *sums, struct callers callers)
{
    if (usage->ranks == 0 || usage->latest.rank != callers.rank) {
        usage->latest = (struct rank_part){callers.rank, 0, 0};
        usage->busy = (struct busy_time){0};
        if (usage->ranks == 0)
            usage->slowest = usage->largest = usage->latest;
        usage->ranks += callers.count;
    }
    struct io_sums all = sums_scaled(sums, (double)callers.count);
    sums_add(&usage->sums, &all);
    usage->latest.bytes += sums_bytes(sums);
}

/* Of equal ranks the last is named, in whatever order they come. A sum depends a little on how its calls were grouped.
 */
static bool takes_lead(double value, double leading, int64_t rank, int64_t leader)
{
    return value >= leading * (rank >= leader ? 1 - 1e-9 : 1 + 1e-9) && (value > 0 || rank >= leader);
}

ALWAYS_INLINE void set_latest_seconds(struct usage *usage, double seconds, struct callers callers)
{
    usage->rank_seconds += (seconds - usage->latest.seconds) * (double)callers.count;
    usage->latest.seconds = seconds;
    if (takes_lead(seconds, usage->slowest.seconds, callers.rank, usage->slowest.rank))
        usage->slowest = usage->latest;
    if (takes_lead(usage->latest.bytes, usage->largest.bytes, callers.rank, usage->largest.rank))
        usage->largest = usage->latest;
}

void usage_add(struct arena *arena, struct usage *usage, const struct io_sums *sums, struct callers callers,
               uint64_t file)
{
    add_callers(usage, sums, callers);
    busy_time_add(&usage->busy, callers.thread, sums->thread_seconds, sums->seconds);
    set_latest_seconds(usage, busy_seconds(&usage->busy), callers);
    usage_add_file(arena, usage, file);
}

void usage_add_ranks(struct usage *usage, const struct usage *own, struct callers callers)
{
    add_callers(usage, &own->sums, callers);
    set_latest_seconds(usage, own->latest.seconds, callers);
}
