/* Expresses a line's peers in every form (as a direction, a rank, a distance, a rotation and an XOR mask), so that the
 * form that most ranks share can be shown. */
#include "format/constants.h"
#include "model/loops/stream_formulas.h"

static int64_t read_peer(int64_t code, int64_t place, int peer_form)
{
    int64_t peer = peer_decode(code, place), rank = place & UINT32_MAX, size = place >> 32;
    if (peer < 0)
        return peer + PEER_NAMED;
    if (peer_form == PEER_AS_RANK || peer_form == PEER_AS_MASK)
        return peer_form == PEER_AS_RANK ? peer : peer ^ rank;
    int64_t distance = peer - rank;
    if (peer_form == PEER_AS_ROTATION)
        distance += distance > size / 2 ? -size : distance <= size / 2 - size ? size : 0;
    return distance;
}

/* A short table of codes can be converted to any form, item by item. */
static struct formula read_peer_table(struct formula codes, int64_t place, int peer_form)
{
    struct formula peers = codes;
    peers.constant = read_peer(codes.constant, place, peer_form);
    bool named = false;
    for (size_t i = 0; i < larger(1, codes.table_size); i++) {
        int64_t code = wrapping_add(codes.constant, codes.table[i]), peer = read_peer(code, place, peer_form);
        /* The remote group of an intercommunicator may be the larger one. */
        if (peer_form == PEER_AS_ROTATION && peer_decode(code, place) >= place >> 32)
            return NO_FORMULA;
        peers.table[i] = wrapping_sub(peer, peers.constant);
        named |= peer > PEER_NAMED / 2;
    }
    peers.type = named ? FORMULA_CODES : FORMULA_EXACT;
    return peers;
}

/* A formula can be shown in the form in which all its codes are stored, and as ranks if none wraps around. */
static struct formula read_peer_formula(struct formula codes, struct formula bounds, struct formula place,
                                        int peer_form)
{
    int64_t lowest = bounds.constant, highest = bounds.type == FORMULA_BOUNDED ? bounds.highest : lowest, shift;
    int64_t rank = place.constant & UINT32_MAX, size = place.constant >> 32;
    if (bounds.type == FORMULA_UNKNOWN || lowest < 0 || (lowest < PEER_ABSOLUTE && lowest >> 32 != highest >> 32))
        return NO_FORMULA;
    /* Bounds that include every other rank tell the reader nothing. */
    if (codes.type == FORMULA_BOUNDED && formula_is_constant(&place) && highest - lowest + 2 >= size)
        return NO_FORMULA;
    if (peer_form == (lowest >= PEER_ABSOLUTE ? PEER_AS_RANK : lowest >= PEER_XOR ? PEER_AS_MASK : PEER_AS_ROTATION))
        shift = -(lowest >> 32 << 32);
    else if (peer_form == PEER_AS_RANK && highest < PEER_XOR && formula_is_constant(&place) &&
             (highest + rank < size || lowest + rank >= size))
        shift = lowest + rank >= size ? rank - size : rank;
    else
        return NO_FORMULA;
    codes.constant = wrapping_add(codes.constant, shift);
    codes.highest += codes.type == FORMULA_BOUNDED ? shift : 0;
    return codes;
}

static bool is_short_list(struct formula *codes, const struct space *space)
{
    struct formula table = *codes;
    if (formula_is_constant(codes))
        return true;
    /* A stride reads better than a list, unless it is so large that it spans codings. */
    int64_t scale = codes->terms[0].scale;
    if (!formula_tabulate(&table, space) ||
        (scale != 0 && table.table_size > 2 && scale < INT32_MAX && scale > INT32_MIN))
        return false;
    *codes = table;
    return true;
}

/* Returns a peer's direction, its code for a named constant, or DIRECTION_NONE. MPI_PROC_NULL gets the direction that
 * the entry has on other ranks, if that leaves the grid. */
static int64_t read_direction(const struct gather *gather, int64_t code, int64_t place, int usual)
{
    const rondo_grid *grid = &gather->loops->grid;
    int64_t peer = peer_decode(code, place);
    if (peer == CODE_PROC_NULL && usual >= 0 && grid_neighbour(grid, gather->rank, usual) < 0)
        return usual;
    return peer < 0 ? peer + PEER_NAMED : grid_direction(grid, gather->rank, peer);
}

/* The codes of one list of directions differ from rank to rank, and so may their formulas. All get the same table. */
static struct formula read_directions(const struct gather *gather, struct formula codes, int64_t place, size_t index)
{
    uint32_t params = loops_halo_params(gather->loops, gather->line->entity);
    if (!(params >> index & 1) || (!formula_is_constant(&codes) && !formula_tabulate(&codes, &gather->line->space)))
        return NO_FORMULA;
    size_t earlier = (size_t)__builtin_popcount(params & ((1U << index) - 1));
    int usual =
        earlier < COUNT_OF(gather->line->directions) ? gather->line->entry->directions[earlier] : DIRECTION_NONE;
    struct formula directions = codes;
    directions.type = FORMULA_CODES;
    directions.constant = read_direction(gather, codes.constant, place, usual);
    for (size_t i = 0; i < larger(1, codes.table_size); i++) {
        int64_t direction = read_direction(gather, wrapping_add(codes.constant, codes.table[i]), place, usual);
        if (direction == DIRECTION_NONE)
            return NO_FORMULA;
        directions.table[i] = wrapping_sub(direction, directions.constant);
    }
    return directions;
}

/* Within a box of like ranks, the stored codes are linear. XOR keeps them so only in the form that they have. */
static bool holds_for_like_ranks(struct formula bounds, int peer_form)
{
    int64_t highest = bounds.type == FORMULA_BOUNDED ? bounds.highest : bounds.constant;
    bool may_be_mask = bounds.type == FORMULA_UNKNOWN || (highest >= PEER_XOR && bounds.constant < PEER_ABSOLUTE);
    bool is_mask = bounds.type != FORMULA_UNKNOWN && bounds.constant >= PEER_XOR && highest < PEER_ABSOLUTE;
    return peer_form == PEER_AS_MASK ? is_mask : !may_be_mask;
}

void gather_peer(const struct gather *gather, struct argument *argument, size_t index)
{
    const struct space *space = &gather->line->space;
    const struct series *series = gather_column(gather, gather->layout->params[index].column);
    int place_param = token_function(gather->loops->trace, gather->line->entity)->place;
    struct formula place = NO_FORMULA, codes = formula_fit(series, space);
    if (place_param >= 0)
        place = formula_fit(gather_column(gather, gather->layout->params[place_param].column), space);
    bool fixed = formula_is_constant(&place);
    bool in_world = fixed && place.constant == place_of(gather->rank, gather->loops->trace->info.ranks);
    argument->outside_world |= !in_world;
    gather_add(gather, &argument->cells[PEER_AS_DIRECTION],
               in_world ? read_directions(gather, codes, place.constant, index) : NO_FORMULA);
    bool listed = (fixed && is_short_list(&codes, space)) || (formula_is_constant(&codes) && codes.constant < 0);
    struct formula bounds = codes.term_count == 0 ? codes : formula_bounds(series, space->first, space->last);
    for (int peer_form = PEER_AS_RANK; peer_form < PEER_CELLS; peer_form++) {
        struct formula peers = listed ? read_peer_table(codes, place.constant, peer_form)
                                      : read_peer_formula(codes, bounds, place, peer_form);
        if (gather->has_like_ranks &&
            (!holds_for_like_ranks(bounds, peer_form) || (peers.type == FORMULA_BOUNDED && peer_form == PEER_AS_RANK)))
            peers = NO_FORMULA;
        gather_add(gather, &argument->cells[peer_form], peers);
    }
}

/* Rates how hard a cell is to read. Lower is easier. */
static uint64_t reading_cost(struct loops *loops, const struct rank_group *group, const struct cell *cell)
{
    enum { PER_ALTERNATIVE = 4, PER_UNKNOWN = 1 << 20 };
    struct alternatives alternatives = cell_alternatives(loops, group, cell);
    uint64_t cost = 0;
    for (const struct alternative *one = alternatives.items; one < alternatives.items + alternatives.count; one++) {
        cost += PER_ALTERNATIVE + (one->constant.scale != 0) + 2 * (one->constant.form != RANK_ITSELF);
        if (one->formula.type == FORMULA_UNKNOWN)
            cost += PER_UNKNOWN;
    }
    return cost;
}

int best_peer_form(struct loops *loops, const struct rank_group *group, const struct argument *argument)
{
    int best = 0;
    uint64_t least = UINT64_MAX;
    for (int peer_form = 0; peer_form < PEER_CELLS; peer_form++) {
        uint64_t cost = reading_cost(loops, group, &argument->cells[peer_form]);
        best = cost < least ? peer_form : best;
        least = smaller(cost, least);
    }
    return best;
}
