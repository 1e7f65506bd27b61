#include "analyze/diagnose/access_patterns.h"

#include "format/constants.h"

#include <fcntl.h>

enum { KEPT_EXTENTS = 4 };

struct extent {
    int64_t from, to;
};

/* What one rank has done to a file. */
struct visit {
    int64_t ends[DIRECTIONS], block;
    bool is_synchronous, was_synced;
    double unsynced;
    /* Since its last write: some of what it has read, the bounds of all that, and how much was new. */
    struct extent extents[KEPT_EXTENTS], bounds;
    double fresh;
};

struct reading reading_of(const struct facts *facts)
{
    const rondo_function *function = facts->function;
    enum deed deed = facts->classes & RONDO_READ                             ? DEED_READ
                     : facts->classes & RONDO_WRITE                          ? DEED_WRITE
                     : has_role(function, "sync")                            ? DEED_SYNC
                     : has_role(function, "seek")                            ? DEED_SEEK
                     : (facts->classes & RONDO_METADATA) && facts->file >= 0 ? DEED_META
                                                                             : DEED_OTHER;
    return (struct reading){deed, has_role(function, "open"), number_named(function, "flags"),
                            number_named(function, "block_size"), number_named(function, "stripe_size")};
}

static struct visit *visit_of(struct analysis *analysis, struct file *file, int64_t rank)
{
    if (UNLIKELY(file->visitor != rank + 1)) {
        file->visitor = rank + 1;
        file->visit = ARENA_NEW(&analysis->arena, struct visit, 1);
    }
    return file->visit;
}

static double length(struct extent extent)
{
    return extent.to > extent.from ? (double)extent.to - (double)extent.from : 0;
}

static struct extent hull(struct extent a, struct extent b)
{
    return length(a) == 0 ? b : (struct extent){a.from < b.from ? a.from : b.from, a.to > b.to ? a.to : b.to};
}

/* How much of a read is sure to have been read before: what the kept extents hold, or what the bounds cannot. */
static double note_read(struct visit *visit, struct extent read)
{
    double seen = 0;
    struct extent joined = read, *least = visit->extents;
    for (struct extent *kept = visit->extents; kept < visit->extents + KEPT_EXTENTS; kept++) {
        if (kept->from <= read.to && read.from <= kept->to && length(*kept) > 0) {
            seen += length(*kept) + length(read) - length(hull(*kept, read));
            joined = hull(joined, *kept);
            *kept = (struct extent){0, 0};
        }
        least = length(*kept) < length(*least) ? kept : least;
    }
    *least = joined;
    visit->bounds = hull(visit->bounds, read);
    double fresh = fmax(0, fmin(length(read) - seen, length(visit->bounds) - visit->fresh));
    visit->fresh += fresh;
    return length(read) - fresh;
}

static void note_reader(struct signs *signs, struct file *file, struct extent read)
{
    double again = note_read(file->visit, read);
    struct extent before = {file->read_from, file->read_to}, after = hull(before, read);
    signs->reread_bytes += again;
    file->family->first_reads += length(read) - again;
    file->family->read_span += length(after) - length(before);
    file->read_from = after.from;
    file->read_to = after.to;
}

static void note_transfer(struct signs *signs, const rondo_event *event, enum deed deed, struct file *file,
                          struct gait *gait)
{
    struct visit *visit = file->visit;
    int64_t offset = event->call->offset, end;
    signs->disk_transfers++;
    signs->disk_bytes += (double)event->bytes;
    if (deed == DEED_WRITE) {
        signs->synchronous += visit->is_synchronous;
        visit->unsynced += (double)event->bytes;
        if (UNLIKELY(visit->fresh > 0)) {
            memset(visit->extents, 0, sizeof visit->extents);
            visit->bounds = (struct extent){0, 0};
            visit->fresh = 0;
            file->read_from = file->read_to = 0;
        }
    }
    if (offset < 0 || event->bytes == 0 || __builtin_add_overflow(offset, event->bytes, &end))
        return;
    int64_t step = offset - gait->offset;
    bool is_erratic = offset < visit->ends[deed] && step != gait->step;
    signs->erratic += is_erratic;
    file->family->erratic += is_erratic;
    *gait = (struct gait){offset, step};
    visit->ends[deed] = end;
    if (visit->block > 0 && event->bytes >= (uint64_t)visit->block && offset % visit->block != 0) {
        signs->misaligned++;
        signs->blocks += (double)visit->block;
    }
    if (deed == DEED_READ)
        note_reader(signs, file, (struct extent){offset, end});
}

static void note_open(struct visit *visit, const rondo_call *call, const struct reading *reading)
{
    int64_t stripe = value_or(call, reading->stripe_size, 0);
    visit->block = stripe > 0 ? stripe : value_or(call, reading->block_size, 0);
    visit->is_synchronous = (flags_decode(CONSTANTS(OPEN_FLAGS), value_or(call, reading->flags, 0)) & O_DSYNC) != 0;
    visit->ends[DEED_READ] = visit->ends[DEED_WRITE] = 0;
}

static void count_transfer(struct transfers *transfers, const rondo_event *event, enum deed deed)
{
    transfers->calls[deed]++;
    transfers->bytes[deed] += (double)event->bytes;
}

void signs_note(struct signs *signs, struct analysis *analysis, const rondo_event *event, double seconds,
                const struct reading *reading, struct file *file, struct gait *gait)
{
    const rondo_call *call = event->call;
    enum layer layer = facts_of(analysis, call)->layer;
    struct visit *visit = visit_of(analysis, file, call->rank);
    if ((int)reading->deed < DIRECTIONS && layer_is_libc(layer))
        count_transfer(&signs->of_disk, event, reading->deed);
    else if ((int)reading->deed < DIRECTIONS && layer == LAYER_MPIIO && !(event->classes & RONDO_COLLECTIVE))
        count_transfer(&signs->of_independent, event, reading->deed);
    if (call->failed)
        return;
    if ((int)reading->deed < DIRECTIONS && layer_is_libc(layer)) {
        signs->disk_seconds += seconds;
        note_transfer(signs, event, reading->deed, file, gait);
    } else if ((int)reading->deed < DIRECTIONS && layer == LAYER_MPIIO) {
        signs->mpiio_bytes += (double)event->bytes;
        *(event->classes & RONDO_COLLECTIVE ? &signs->collective : &signs->independent) += 1;
    } else if (reading->is_open && layer_is_libc(layer)) {
        note_open(visit, call, reading);
    } else if (reading->deed == DEED_SYNC && event->parent == NULL) {
        signs->repeats += visit->was_synced;
        signs->repeatedly_synced += visit->was_synced ? visit->unsynced : 0;
        visit->was_synced = true;
        visit->unsynced = 0;
    }
}
