#include "analyze/diagnose/access_patterns.h"

#include "format/constants.h"

#include <fcntl.h>

enum { KEPT_EXTENTS = 4 };

struct extent {
    int64_t from, to;
};

/* What one rank has done to a file. */
struct rank_state {
    struct {
        int64_t ends[DIRECTIONS], unsynced;
        /* Since the rank's last write: a few extents that it has read, the bounds of all, and how many bytes were new.
         */
        struct extent extents[KEPT_EXTENTS], bounds;
        int64_t fresh;
    } watched;
    uint64_t logged;
    int64_t block;
    bool is_synchronous, was_synced, was_rewritten;
};

/* The bits of NOTE_TRAITS. */
enum { IS_SYNCHRONOUS = 1, IS_ERRATIC = 2, IS_REWRITTEN = 4, IS_REPEATED_SYNC = 8 };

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

uint32_t access_pattern_params(const struct io_function *info, const struct facts *facts)
{
    if (!layer_is_libc(facts->layer))
        return 0;
    return info->is_open ? param_bit(info->flags) | param_bit(info->block_size) | param_bit(info->stripe_size)
                         : param_bit(facts->offset);
}

static struct rank_state *state_of(struct visit *visit, struct analysis *analysis, struct file *file, int64_t rank)
{
    if (UNLIKELY(file->state_rank != rank + 1)) {
        file->state_rank = rank + 1;
        file->state = ARENA_NEW(&analysis->arena, struct rank_state, 1);
    }
    visit_watch(visit, &file->state->logged, (int64_t *)&file->state->watched,
                sizeof file->state->watched / sizeof(int64_t));
    return file->state;
}

ALWAYS_INLINE int64_t least_of(struct visit *visit, int64_t a, int64_t b)
{
    return visit_compare(visit, a, b) < 0 ? a : b;
}

ALWAYS_INLINE int64_t greatest_of(struct visit *visit, int64_t a, int64_t b)
{
    return visit_compare(visit, a, b) > 0 ? a : b;
}

/* An extent holds at least a byte, or is all zeros. */
static int64_t length(struct extent extent)
{
    return wrapping_sub(extent.to, extent.from);
}

ALWAYS_INLINE struct extent hull(struct visit *visit, struct extent a, struct extent b)
{
    if (visit_compare(visit, a.to, 0) == 0)
        return b;
    return (struct extent){least_of(visit, a.from, b.from), greatest_of(visit, a.to, b.to)};
}

/* Returns how many bytes of a read were certainly read before: either the kept extents cover them, or the bounds have
 * no room for that many new bytes. */
static int64_t note_read(struct visit *visit, struct rank_state *state, struct extent read)
{
    int64_t unseen = length(read);
    struct extent joined = read, *extents = state->watched.extents, *least = extents;
    for (struct extent *kept = extents; kept < extents + KEPT_EXTENTS; kept++) {
        if (visit_compare(visit, kept->to, 0) != 0 && visit_compare(visit, kept->from, read.to) <= 0 &&
            visit_compare(visit, read.from, kept->to) <= 0) {
            unseen -= least_of(visit, kept->to, read.to) - greatest_of(visit, kept->from, read.from);
            joined = hull(visit, joined, *kept);
            *kept = (struct extent){0, 0};
        }
        least = visit_compare(visit, length(*kept), length(*least)) < 0 ? kept : least;
    }
    *least = joined;
    state->watched.bounds = hull(visit, state->watched.bounds, read);
    int64_t fresh =
        greatest_of(visit, 0, least_of(visit, unseen, length(state->watched.bounds) - state->watched.fresh));
    state->watched.fresh += fresh;
    return length(read) - fresh;
}

static void follow_write(struct visit *visit, struct rank_state *state, struct like_calls *calls)
{
    calls->notes[NOTE_TRAITS] |= state->is_synchronous ? IS_SYNCHRONOUS : 0;
    state->watched.unsynced = wrapping_add(state->watched.unsynced, (int64_t)calls->bytes);
    if (UNLIKELY(visit_compare(visit, state->watched.fresh, 0) > 0)) {
        memset(state->watched.extents, 0, sizeof state->watched.extents);
        state->watched.bounds = (struct extent){0, 0};
        state->watched.fresh = 0;
        state->was_rewritten = true;
    }
}

static bool has_extent(const struct like_calls *calls)
{
    return calls->call->offset >= 0 && calls->bytes > 0 && calls->bytes <= (uint64_t)(INT64_MAX - calls->call->offset);
}

static void follow_transfer(struct visit *visit, struct rank_state *state, struct like_calls *calls, enum io_op op,
                            struct last_access *last)
{
    if (op == OP_WRITE)
        follow_write(visit, state, calls);
    if (!has_extent(calls))
        return;
    if (last->rank != calls->call->rank + 1)
        *last = (struct last_access){.rank = calls->call->rank + 1};
    visit_watch(visit, &last->logged, (int64_t *)last, 2);
    int64_t offset = calls->call->offset, end = offset + (int64_t)calls->bytes,
            step = wrapping_sub(offset, last->offset);
    if (visit_compare(visit, offset, state->watched.ends[op]) < 0 && visit_compare(visit, step, last->step) != 0)
        calls->notes[NOTE_TRAITS] |= IS_ERRATIC;
    last->offset = offset;
    last->step = step;
    state->watched.ends[op] = end;
    calls->notes[NOTE_BLOCK] = state->block > 0 && calls->bytes >= (uint64_t)state->block ? state->block : 0;
    if (op == OP_READ) {
        calls->notes[NOTE_BYTES] = note_read(visit, state, (struct extent){offset, end});
        calls->notes[NOTE_TRAITS] |= state->was_rewritten ? IS_REWRITTEN : 0;
    }
}

static void follow_open(struct rank_state *state, const rondo_call *call, const struct io_function *info)
{
    int64_t stripe = value_or(call, info->stripe_size, 0);
    state->block = stripe > 0 ? stripe : value_or(call, info->block_size, 0);
    state->is_synchronous = (flags_decode(CONSTANTS(OPEN_FLAGS), value_or(call, info->flags, 0)) & O_DSYNC) != 0;
    state->watched.ends[OP_READ] = state->watched.ends[OP_WRITE] = 0;
}

static void follow_sync(struct rank_state *state, struct like_calls *calls)
{
    calls->notes[NOTE_TRAITS] = state->was_synced ? IS_REPEATED_SYNC : 0;
    calls->notes[NOTE_BYTES] = state->was_synced ? state->watched.unsynced : 0;
    state->was_synced = true;
    state->watched.unsynced = 0;
}

void access_pattern_follow(struct visit *visit, struct analysis *analysis, struct like_calls *calls,
                           const struct io_function *info, struct file *file, struct last_access *last)
{
    const rondo_call *call = calls->call;
    bool is_libc = layer_is_libc(facts_of(analysis, call)->layer);
    if (call->failed)
        return;
    if ((int)info->op < DIRECTIONS && is_libc)
        follow_transfer(visit, state_of(visit, analysis, file, call->rank), calls, info->op, last);
    else if (info->is_open && is_libc)
        follow_open(state_of(visit, analysis, file, call->rank), call, info);
    else if (info->op == OP_SYNC && !nesting_in(calls->notes[NOTE_NESTING]).has_parent)
        follow_sync(state_of(visit, analysis, file, call->rank), calls);
}

/* What a rank reads after it has written over its earlier reads says nothing of how often the ranks read one input. */
static void add_first_reads(struct file *file, const struct like_calls *calls, double total)
{
    int64_t from, to, before = file->read_to - file->read_from;
    like_calls_offsets(calls, &from, &to);
    to = wrapping_add(to, (int64_t)calls->bytes);
    if (from < 0 || to < from)
        return;
    file->read_from = before == 0 || from < file->read_from ? from : file->read_from;
    file->read_to = to > file->read_to ? to : file->read_to;
    file->family->first_reads += ((double)calls->bytes - (double)calls->notes[NOTE_BYTES]) * total;
    file->family->read_span += (double)(file->read_to - file->read_from - before) * fmax(file_count(file), 1);
}

static void add_transfers(struct access_pattern *access, const struct like_calls *calls, enum io_op op,
                          struct file *file)
{
    double total = (double)like_calls_total(calls);
    int64_t traits = calls->notes[NOTE_TRAITS], block = calls->notes[NOTE_BLOCK];
    access->disk_transfers += total;
    access->disk_bytes += (double)calls->bytes * total;
    access->synchronous += traits & IS_SYNCHRONOUS ? total : 0;
    access->erratic += traits & IS_ERRATIC ? total : 0;
    file->family->erratic += traits & IS_ERRATIC ? total : 0;
    access->reread_bytes += (double)calls->notes[NOTE_BYTES] * total;
    if (block > 0) {
        double misaligned = total - (double)like_calls_aligned(calls, block);
        access->misaligned += misaligned;
        access->blocks += (double)block * misaligned;
    }
    if (op == OP_READ && has_extent(calls) && !(traits & IS_REWRITTEN))
        add_first_reads(file, calls, total);
}

static void count_transfers(struct transfers *transfers, const struct like_calls *calls, enum io_op op)
{
    transfers->calls[op] += (double)like_calls_total(calls);
    transfers->bytes[op] += (double)calls->bytes * (double)like_calls_total(calls);
}

void access_pattern_add(struct access_pattern *access, const struct facts *facts, const struct like_calls *calls,
                        double seconds, const struct io_function *info, struct file *file)
{
    double total = (double)like_calls_total(calls);
    bool moves_data = (int)info->op < DIRECTIONS, is_collective = facts->classes & RONDO_COLLECTIVE;
    if (moves_data && layer_is_libc(facts->layer))
        count_transfers(&access->of_disk, calls, info->op);
    else if (moves_data && facts->layer == LAYER_MPIIO && !is_collective)
        count_transfers(&access->of_independent, calls, info->op);
    if (calls->call->failed)
        return;
    if (moves_data && layer_is_libc(facts->layer)) {
        access->disk_seconds += seconds;
        add_transfers(access, calls, info->op, file);
    } else if (moves_data && facts->layer == LAYER_MPIIO) {
        access->mpiio_bytes += (double)calls->bytes * total;
        *(is_collective ? &access->collective : &access->independent) += total;
    } else if (calls->notes[NOTE_TRAITS] & IS_REPEATED_SYNC) {
        access->repeats += total;
        access->repeatedly_synced += (double)calls->notes[NOTE_BYTES] * total;
    }
}
