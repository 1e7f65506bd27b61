#include "analyze/diagnose/access_patterns.h"

#include "format/constants.h"

#include <fcntl.h>

enum { KEPT_EXTENTS = 4 };

struct extent {
    int64_t from, to;
};

/* What one rank has done to a file. */
struct rank_state {
    int64_t ends[DIRECTIONS], block;
    bool is_synchronous, was_synced;
    double unsynced;
    /* Since the rank's last write: a few of the extents it has read, the bounds of all, and how many bytes were new. */
    struct extent extents[KEPT_EXTENTS], bounds;
    double fresh;
};

struct io_function io_function_of(const struct facts *facts)
{
    const rondo_function *function = facts->function;
    enum io_op op = facts->classes & RONDO_READ                             ? OP_READ
                    : facts->classes & RONDO_WRITE                          ? OP_WRITE
                    : has_role(function, "sync")                            ? OP_SYNC
                    : has_role(function, "seek")                            ? OP_SEEK
                    : (facts->classes & RONDO_METADATA) && facts->file >= 0 ? OP_META
                                                                            : OP_OTHER;
    return (struct io_function){op, has_role(function, "open"), number_named(function, "flags"),
                                number_named(function, "block_size"), number_named(function, "stripe_size")};
}

static struct rank_state *state_of(struct analysis *analysis, struct file *file, int64_t rank)
{
    if (UNLIKELY(file->state_rank != rank + 1)) {
        file->state_rank = rank + 1;
        file->state = ARENA_NEW(&analysis->arena, struct rank_state, 1);
    }
    return file->state;
}

static double length(struct extent extent)
{
    return extent.to > extent.from ? (double)extent.to - (double)extent.from : 0;
}

static struct extent hull(struct extent a, struct extent b)
{
    return length(a) == 0 ? b : (struct extent){a.from < b.from ? a.from : b.from, a.to > b.to ? a.to : b.to};
}

/* Returns how many bytes of a read were certainly read before: either the kept extents cover them, or the bounds have
 * no room for that many new bytes. */
static double note_read(struct rank_state *state, struct extent read)
{
    double seen = 0;
    struct extent joined = read, *least = state->extents;
    for (struct extent *kept = state->extents; kept < state->extents + KEPT_EXTENTS; kept++) {
        if (kept->from <= read.to && read.from <= kept->to && length(*kept) > 0) {
            seen += length(*kept) + length(read) - length(hull(*kept, read));
            joined = hull(joined, *kept);
            *kept = (struct extent){0, 0};
        }
        least = length(*kept) < length(*least) ? kept : least;
    }
    *least = joined;
    state->bounds = hull(state->bounds, read);
    double fresh = fmax(0, fmin(length(read) - seen, length(state->bounds) - state->fresh));
    state->fresh += fresh;
    return length(read) - fresh;
}

static void note_read_in_file(struct access_pattern *access, struct file *file, struct extent read)
{
    double again = note_read(file->state, read);
    struct extent before = {file->read_from, file->read_to}, after = hull(before, read);
    access->reread_bytes += again;
    file->family->first_reads += length(read) - again;
    file->family->read_span += length(after) - length(before);
    file->read_from = after.from;
    file->read_to = after.to;
}

static void note_transfer(struct access_pattern *access, const rondo_event *event, enum io_op op, struct file *file,
                          struct last_access *last)
{
    struct rank_state *state = file->state;
    int64_t offset = event->call->offset, end;
    access->disk_transfers++;
    access->disk_bytes += (double)event->bytes;
    if (op == OP_WRITE) {
        access->synchronous += state->is_synchronous;
        state->unsynced += (double)event->bytes;
        if (UNLIKELY(state->fresh > 0)) {
            memset(state->extents, 0, sizeof state->extents);
            state->bounds = (struct extent){0, 0};
            state->fresh = 0;
            file->read_from = file->read_to = 0;
        }
    }
    if (offset < 0 || event->bytes == 0 || __builtin_add_overflow(offset, event->bytes, &end))
        return;
    int64_t step = offset - last->offset;
    bool is_erratic = offset < state->ends[op] && step != last->step;
    access->erratic += is_erratic;
    file->family->erratic += is_erratic;
    *last = (struct last_access){offset, step};
    state->ends[op] = end;
    if (state->block > 0 && event->bytes >= (uint64_t)state->block && offset % state->block != 0) {
        access->misaligned++;
        access->blocks += (double)state->block;
    }
    if (op == OP_READ)
        note_read_in_file(access, file, (struct extent){offset, end});
}

static void note_open(struct rank_state *state, const rondo_call *call, const struct io_function *info)
{
    int64_t stripe = value_or(call, info->stripe_size, 0);
    state->block = stripe > 0 ? stripe : value_or(call, info->block_size, 0);
    state->is_synchronous = (flags_decode(CONSTANTS(OPEN_FLAGS), value_or(call, info->flags, 0)) & O_DSYNC) != 0;
    state->ends[OP_READ] = state->ends[OP_WRITE] = 0;
}

static void count_transfer(struct transfers *transfers, const rondo_event *event, enum io_op op)
{
    transfers->calls[op]++;
    transfers->bytes[op] += (double)event->bytes;
}

void access_pattern_add(struct access_pattern *access, struct analysis *analysis, const rondo_event *event,
                        double seconds, const struct io_function *info, struct file *file, struct last_access *last)
{
    const rondo_call *call = event->call;
    enum layer layer = facts_of(analysis, call)->layer;
    struct rank_state *state = state_of(analysis, file, call->rank);
    if ((int)info->op < DIRECTIONS && layer_is_libc(layer))
        count_transfer(&access->of_disk, event, info->op);
    else if ((int)info->op < DIRECTIONS && layer == LAYER_MPIIO && !(event->classes & RONDO_COLLECTIVE))
        count_transfer(&access->of_independent, event, info->op);
    if (call->failed)
        return;
    if ((int)info->op < DIRECTIONS && layer_is_libc(layer)) {
        access->disk_seconds += seconds;
        note_transfer(access, event, info->op, file, last);
    } else if ((int)info->op < DIRECTIONS && layer == LAYER_MPIIO) {
        access->mpiio_bytes += (double)event->bytes;
        *(event->classes & RONDO_COLLECTIVE ? &access->collective : &access->independent) += 1;
    } else if (info->is_open && layer_is_libc(layer)) {
        note_open(state, call, info);
    } else if (info->op == OP_SYNC && event->parent == NULL) {
        access->repeats += state->was_synced;
        access->repeatedly_synced += state->was_synced ? state->unsynced : 0;
        state->was_synced = true;
        state->unsynced = 0;
    }
}
