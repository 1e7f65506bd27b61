#include "replay/partial/dependency_counts.h"

size_t counts_find(struct dependency_counts *counts, uint64_t key, int side)
{
    uint64_t name = hash_pair(key, (uint64_t)side), found = table_get(counts->arena, &counts->index, name);
    if (found != 0)
        return found - 1;
    *VECTOR_PUSH(counts->arena, &counts->items, struct count) = (struct count){.report.key = key, .limit = UINT64_MAX};
    table_put(counts->arena, &counts->index, name, counts->items.count);
    return counts->items.count - 1;
}

bool counts_need(struct dependency_counts *counts, size_t place, uint64_t number)
{
    struct count *count = counts_at(counts, place);
    count->report.consumers = 1;
    if (number <= count->limit)
        count->needed = larger(count->needed, number);
    return number <= count->limit;
}

void counts_restart(struct dependency_counts *counts)
{
    for (size_t i = 0; i < counts->items.count; i++)
        counts_at(counts, i)->report.provided = counts_at(counts, i)->asked = counts_at(counts, i)->needed = 0;
}

/* One side of an MPI_Alltoallv, in which each report goes to rank `key % ranks`. Sizes and places count reports. */
struct exchange {
    int *sizes, *places;
    size_t total;
    struct count_report *reports;
};

static void lay_out(struct replay *replay, struct exchange *exchange, int ranks)
{
    exchange->places = ARENA_NEW(&replay->call_arena, int, (size_t)ranks);
    for (int rank = 0; rank < ranks; exchange->total += (size_t)exchange->sizes[rank++]) {
        if (exchange->total > INT_MAX / 2)
            replay_fail(replay, "the partial trace has too many kinds of message");
        exchange->places[rank] = (int)exchange->total;
    }
    exchange->reports = ARENA_NEW(&replay->call_arena, struct count_report, exchange->total);
}

/* Replaces each report's count by its key's limit. Communicators that cannot be told apart share their keys. So with
 * fewer providers than consumers the limit is 0, or one consumer would rely on another's provider. */
static void compute_limits(struct arena *arena, struct count_report *reports, size_t count)
{
    struct table index = {0};
    struct count_report *sums = ARENA_NEW(arena, struct count_report, count);
    for (size_t i = 0; i < count; i++) {
        if (table_get(arena, &index, reports[i].key) == 0) {
            table_put(arena, &index, reports[i].key, i + 1);
            sums[i].provided = UINT64_MAX;
        }
        struct count_report *sum = &sums[table_get(arena, &index, reports[i].key) - 1];
        sum->provided = reports[i].providers > 0 ? smaller(sum->provided, reports[i].provided) : sum->provided;
        sum->providers += reports[i].providers;
        sum->consumers += reports[i].consumers;
    }
    for (size_t i = 0; i < count; i++) {
        const struct count_report *sum = &sums[table_get(arena, &index, reports[i].key) - 1];
        reports[i].provided = sum->providers < sum->consumers ? 0 : sum->provided;
    }
}

bool counts_settle(struct replay *replay, struct dependency_counts *counts)
{
    struct arena *arena = &replay->call_arena;
    int ranks;
    MPI_Datatype type;
    arena_reset(arena);
    PMPI_Comm_size(replay->comm, &ranks);
    PMPI_Type_contiguous(sizeof(struct count_report), MPI_BYTE, &type);
    PMPI_Type_commit(&type);
    struct exchange out = {.sizes = ARENA_NEW(arena, int, (size_t)ranks)},
                    in = {.sizes = ARENA_NEW(arena, int, (size_t)ranks)};
    size_t count = counts->items.count, *places = ARENA_NEW(arena, size_t, count);
    for (size_t i = 0; i < count; i++)
        places[i] = (size_t)out.sizes[counts_at(counts, i)->report.key % (uint64_t)ranks]++;
    PMPI_Alltoall(out.sizes, 1, MPI_INT, in.sizes, 1, MPI_INT, replay->comm);
    lay_out(replay, &out, ranks);
    lay_out(replay, &in, ranks);
    for (size_t i = 0; i < count; i++) {
        places[i] += (size_t)out.places[counts_at(counts, i)->report.key % (uint64_t)ranks];
        out.reports[places[i]] = counts_at(counts, i)->report;
    }
    PMPI_Alltoallv(out.reports, out.sizes, out.places, type, in.reports, in.sizes, in.places, type, replay->comm);
    compute_limits(arena, in.reports, in.total);
    PMPI_Alltoallv(in.reports, in.sizes, in.places, type, out.reports, out.sizes, out.places, type, replay->comm);
    PMPI_Type_free(&type);

    bool exceeds_limit = false;
    for (size_t i = 0; i < count; i++) {
        struct count *own = counts_at(counts, i);
        own->limit = smaller(own->limit, out.reports[places[i]].provided);
        exceeds_limit |= own->needed > own->limit;
    }
    return exceeds_limit;
}
