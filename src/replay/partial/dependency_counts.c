#include "replay/partial/dependency_counts.h"

size_t tally_find(struct tallies *tallies, uint64_t key, int side)
{
    uint64_t name = hash_pair(key, (uint64_t)side), found = table_get(tallies->arena, &tallies->index, name);
    if (found != 0)
        return found - 1;
    *VECTOR_PUSH(tallies->arena, &tallies->counts, struct count) =
        (struct count){.share.key = key, .limit = UINT64_MAX};
    table_put(tallies->arena, &tallies->index, name, tallies->counts.count);
    return tallies->counts.count - 1;
}

bool tally_need(struct tallies *tallies, size_t place, uint64_t number)
{
    struct count *count = tally_at(tallies, place);
    count->share.takers = 1;
    if (number <= count->limit)
        count->needed = larger(count->needed, number);
    return number <= count->limit;
}

void tallies_restart(struct tallies *tallies)
{
    for (size_t i = 0; i < tallies->counts.count; i++)
        tally_at(tallies, i)->share.given = tally_at(tallies, i)->asked = tally_at(tallies, i)->needed = 0;
}

/* Each key is sent to the rank that its value picks. Sizes and places are in shares. */
struct post {
    int *sizes, *places;
    size_t total;
    struct share *shares;
};

static void lay_out(struct replay *replay, struct post *post, int ranks)
{
    post->places = ARENA_NEW(&replay->call_arena, int, (size_t)ranks);
    for (int rank = 0; rank < ranks; post->total += (size_t)post->sizes[rank++]) {
        if (post->total > INT_MAX / 2)
            replay_fail(replay, "the partial trace has too many kinds of message");
        post->places[rank] = (int)post->total;
    }
    post->shares = ARENA_NEW(&replay->call_arena, struct share, post->total);
}

/* Communicators that cannot be told apart share their keys. Then a taker whose own giver has none may not take
 * another's. */
static void answer(struct arena *arena, struct share *shares, size_t count)
{
    struct table index = {0};
    struct share *sums = ARENA_NEW(arena, struct share, count);
    for (size_t i = 0; i < count; i++) {
        if (table_get(arena, &index, shares[i].key) == 0) {
            table_put(arena, &index, shares[i].key, i + 1);
            sums[i].given = UINT64_MAX;
        }
        struct share *sum = &sums[table_get(arena, &index, shares[i].key) - 1];
        sum->given = shares[i].givers > 0 ? smaller(sum->given, shares[i].given) : sum->given;
        sum->givers += shares[i].givers;
        sum->takers += shares[i].takers;
    }
    for (size_t i = 0; i < count; i++) {
        const struct share *sum = &sums[table_get(arena, &index, shares[i].key) - 1];
        shares[i].given = sum->givers < sum->takers ? 0 : sum->given;
    }
}

bool tallies_settle(struct replay *replay, struct tallies *tallies)
{
    struct arena *arena = &replay->call_arena;
    int ranks;
    MPI_Datatype type;
    arena_reset(arena);
    PMPI_Comm_size(replay->comm, &ranks);
    PMPI_Type_contiguous(sizeof(struct share), MPI_BYTE, &type);
    PMPI_Type_commit(&type);
    struct post out = {.sizes = ARENA_NEW(arena, int, (size_t)ranks)},
                in = {.sizes = ARENA_NEW(arena, int, (size_t)ranks)};
    size_t count = tallies->counts.count, *places = ARENA_NEW(arena, size_t, count);
    for (size_t i = 0; i < count; i++)
        places[i] = (size_t)out.sizes[tally_at(tallies, i)->share.key % (uint64_t)ranks]++;
    PMPI_Alltoall(out.sizes, 1, MPI_INT, in.sizes, 1, MPI_INT, replay->comm);
    lay_out(replay, &out, ranks);
    lay_out(replay, &in, ranks);
    for (size_t i = 0; i < count; i++) {
        places[i] += (size_t)out.places[tally_at(tallies, i)->share.key % (uint64_t)ranks];
        out.shares[places[i]] = tally_at(tallies, i)->share;
    }
    PMPI_Alltoallv(out.shares, out.sizes, out.places, type, in.shares, in.sizes, in.places, type, replay->comm);
    answer(arena, in.shares, in.total);
    PMPI_Alltoallv(in.shares, in.sizes, in.places, type, out.shares, out.sizes, out.places, type, replay->comm);
    PMPI_Type_free(&type);

    bool has_overreached = false;
    for (size_t i = 0; i < count; i++) {
        struct count *own = tally_at(tallies, i);
        own->limit = smaller(own->limit, out.shares[places[i]].given);
        has_overreached |= own->needed > own->limit;
    }
    return has_overreached;
}
