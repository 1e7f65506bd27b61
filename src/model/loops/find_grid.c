/* Finds the process grid from the peers.
 *
 * A "link" is a peer parameter of one token, or of all tokens of one function. It is a halo of a grid if there is one
 * set of directions such that every rank addresses exactly its neighbours in those. Every way to factor the number of
 * ranks is tried on a few ranks, and the grid with the most halos is then checked on all. */
#include "format/constants.h"
#include "model/loops/loop_tree.h"

enum { PROBES = 48, MOST_LINKS = 1024, CALLS_READ = 128, MOST_CART_DIMENSIONS = 16, FEWEST_RANKS = 3 };

struct link {
    size_t entity, param; /* of a token or a function */
    bool is_function;
};

/* The peers of one link on one rank, in order of first use. */
struct contacts {
    bool is_irregular, has_null;
    uint8_t count;
    uint32_t repeated; /* by index: it occurs twice in one exchange */
    uint32_t has_site; /* by index: a token addresses only this peer */
    int32_t peers[DIRECTIONS], tags[DIRECTIONS];
};

/* What the ranks so far say about a link in one grid. The masks are of directions. */
struct stencil {
    bool is_refuted, has_null, is_unordered, tags_disagree;
    uint32_t used, omitted, repeated;
    uint32_t earlier[DIRECTIONS];
    int32_t tags[DIRECTIONS];
};

struct search {
    struct loops *loops;
    size_t link_count, probe_count;
    struct link *links;
    struct table link_index;
    int64_t probes[PROBES];
    struct contacts *contacts; /* by probe and link */
    struct stencil *stencils;  /* by link */
    struct vector streams;
    rondo_grid cartesian, best;
    uint64_t best_score;
};

static uint64_t link_key(size_t entity, size_t param)
{
    return (uint64_t)entity * DESCRIPTOR_MOST_PARAMS + param;
}

static void add_link(struct search *search, struct link link)
{
    struct arena *arena = &search->loops->work;
    if (search->link_count == MOST_LINKS ||
        table_get(arena, &search->link_index, link_key(link.entity, link.param)) != 0)
        return;
    search->links[search->link_count++] = link;
    table_put(arena, &search->link_index, link_key(link.entity, link.param), search->link_count);
}

static bool is_peer(const struct function *function, size_t param)
{
    const struct param_layout *layout = &function->layout.params[param];
    return layout->kind->coding == CODING_PEER && !layout->is_array && function->place >= 0;
}

static void list_links(struct search *search)
{
    const rondo_trace *trace = search->loops->trace;
    search->links = ARENA_NEW(&search->loops->work, struct link, MOST_LINKS);
    for (size_t token = 0; token < trace->calls.entity_count; token++) {
        const struct entity *entity = &trace->calls.entities[token];
        for (size_t i = 0; entity->type == ENTITY_TOKEN && i < token_function(trace, token)->layout.param_count; i++) {
            if (is_peer(token_function(trace, token), i)) {
                add_link(search, (struct link){entity->refs[TOKEN_FUNCTION], i, true});
                add_link(search, (struct link){token, i, false});
            }
        }
    }
}

/* Returns the peer's index, or DIRECTIONS if there are too many. */
static size_t add_contact(struct contacts *contacts, int64_t peer, int64_t tag)
{
    size_t index = 0;
    while (index < contacts->count && contacts->peers[index] != peer)
        index++;
    contacts->is_irregular |= index == DIRECTIONS;
    if (index == contacts->count && index < DIRECTIONS) {
        contacts->peers[contacts->count] = (int32_t)peer;
        contacts->tags[contacts->count++] = (int32_t)tag;
    }
    return index;
}

/* Returns the peers of one period of a token's calls. */
static struct contacts read_contacts(struct loops *loops, const struct use *use, size_t param)
{
    const struct function *function = token_function(loops->trace, use->entity);
    const struct param_layout *params = function->layout.params;
    const struct series *places = loops_series(loops, use->entity, params[function->place].column);
    struct contacts contacts = {0};
    if (!series_is_constant(places) || places->first != place_of(loops->view.rank, loops->trace->info.ranks))
        return (struct contacts){.is_irregular = true};
    bool has_tag = param + 1 < function->layout.param_count && strcmp(params[param + 1].kind->name, "tag") == 0;
    int64_t codes[CALLS_READ] = {0};
    size_t count = smaller(use->count, CALLS_READ);
    for (size_t i = 0; i < count; i++)
        codes[i] = series_at(loops_series(loops, use->entity, params[param].column), i);
    for (size_t i = 0, period = shortest_period(codes, count); i < period && !contacts.is_irregular; i++) {
        int64_t peer = peer_decode(codes[i], places->first);
        contacts.has_null |= peer == CODE_PROC_NULL;
        if (peer == CODE_PROC_NULL)
            continue;
        contacts.is_irregular = peer < 0 || peer >= loops->trace->info.ranks;
        int64_t tag = has_tag ? series_at(loops_series(loops, use->entity, params[param + 1].column), i) : 0;
        size_t known = contacts.count, index = add_contact(&contacts, peer, tag);
        contacts.repeated |= (uint32_t)(index < known) << index;
    }
    contacts.has_site = contacts.count == 1;
    return contacts;
}

static void merge_contacts(struct search *search, struct contacts *all, uint64_t key, const struct contacts *more)
{
    uint64_t link = table_get(&search->loops->work, &search->link_index, key);
    if (link == 0)
        return;
    struct contacts *contacts = &all[link - 1];
    contacts->is_irregular |= more->is_irregular;
    contacts->has_null |= more->has_null;
    for (size_t i = 0; i < more->count; i++) {
        uint32_t bit = 1U << add_contact(contacts, more->peers[i], more->tags[i]);
        contacts->repeated |= (more->repeated >> i & 1) || (more->has_site && contacts->has_site & bit) ? bit : 0;
        contacts->has_site |= more->has_site ? bit : 0;
    }
}

/* Notes the first call of a token of MPI_Cart_create, without its axes of one rank. */
static void read_cartesian(struct search *search, size_t token)
{
    enum { DIMS = 2, PERIODS = 3 };
    struct loops *loops = search->loops;
    const struct layout *layout = &token_function(loops->trace, token)->layout;
    if (layout->param_count <= PERIODS || param_column_count(&layout->params[DIMS]) != 2 ||
        param_column_count(&layout->params[PERIODS]) != 2)
        return;
    rondo_grid grid = {0, {1, 1, 1}, {false}};
    int64_t count = loops_series(loops, token, layout->params[DIMS].column)->first;
    for (int64_t i = 0; i < count && i < MOST_CART_DIMENSIONS; i++) {
        int64_t size = series_at(loops_series(loops, token, layout->params[DIMS].column + 1), (uint64_t)i);
        if (size == 1)
            continue;
        if (grid.dimensions == RONDO_AXES)
            return;
        grid.periodic[grid.dimensions] =
            series_at(loops_series(loops, token, layout->params[PERIODS].column + 1), (uint64_t)i) != 0;
        grid.sizes[grid.dimensions++] = size;
    }
    search->cartesian = grid;
}

static void read_token(struct search *search, const struct use *use, struct contacts *all)
{
    struct loops *loops = search->loops;
    const struct function *function = token_function(loops->trace, use->entity);
    if (loops->view.rank == 0 && strcmp(function->public.name, "MPI_Cart_create") == 0)
        read_cartesian(search, use->entity);
    for (size_t i = 0; i < function->layout.param_count; i++) {
        if (!is_peer(function, i))
            continue;
        struct contacts contacts = read_contacts(loops, use, i);
        merge_contacts(search, all, link_key(use->entity, i), &contacts);
        merge_contacts(search, all, link_key(loops->trace->calls.entities[use->entity].refs[TOKEN_FUNCTION], i),
                       &contacts);
    }
}

/* Fills the contacts of every link. */
static void read_rank(struct search *search, int64_t rank, struct contacts *all)
{
    struct loops *loops = search->loops;
    memset(all, 0, search->link_count * sizeof *all);
    view_list_streams(&loops->view, rank, -1, &search->streams);
    for (size_t s = 0; s < search->streams.count; s++) {
        loops_select(loops, VECTOR_ITEMS(&loops->view.lasting, &search->streams, struct listed_stream)[s].stream);
        size_t count;
        const struct use *uses = view_uses(&loops->view, &count);
        for (size_t i = 0; i < count; i++)
            if (uses[i].count > 0 && loops->trace->calls.entities[uses[i].entity].type == ENTITY_TOKEN)
                read_token(search, &uses[i], all);
    }
}

static void add_rank(struct stencil *stencil, const rondo_grid *grid, int64_t rank, const struct contacts *contacts)
{
    uint32_t used = 0;
    stencil->is_refuted |= contacts->is_irregular;
    stencil->has_null |= contacts->has_null;
    for (size_t i = 0; i < contacts->count && !stencil->is_refuted; i++) {
        int direction = grid_direction(grid, rank, contacts->peers[i]);
        if (direction == DIRECTION_NONE) {
            stencil->is_refuted = true;
            return;
        }
        uint32_t bit = 1U << direction;
        for (uint32_t before = used; before != 0; before &= before - 1)
            stencil->is_unordered |= (stencil->earlier[__builtin_ctz(before)] & bit) != 0;
        stencil->earlier[direction] |= used;
        stencil->tags_disagree |= stencil->used & bit && stencil->tags[direction] != contacts->tags[i];
        stencil->tags[direction] = contacts->tags[i];
        stencil->repeated |= contacts->repeated >> i & 1 ? bit : 0;
        used |= bit;
    }
    stencil->used |= used;
    for (int direction = 0; direction < DIRECTIONS && !stencil->is_refuted; direction++)
        if (!((used | stencil->omitted) >> direction & 1) && grid_neighbour(grid, rank, direction) >= 0)
            stencil->omitted |= 1U << direction;
    stencil->is_refuted |= (stencil->used & stencil->omitted) != 0;
}

static bool is_halo(const struct search *search, const rondo_grid *grid, size_t link)
{
    const struct stencil *stencil = &search->stencils[link];
    uint32_t others = stencil->used & ~(1U << DIRECTION_SELF);
    int64_t reached = 0;
    for (uint32_t left = others; left != 0; left &= left - 1)
        reached += grid_neighbour(grid, 0, __builtin_ctz(left)) >= 0;
    /* In a small grid all ranks are neighbours. Only the order then tells a halo from an all-to-all exchange. */
    bool is_all_to_all =
        reached + 1 == search->loops->trace->info.ranks && (stencil->is_unordered || search->links[link].is_function);
    return !stencil->is_refuted && others != 0 && !is_all_to_all;
}

/* Returns whether the link treats the two sides of a rank differently, which a butterfly does not. */
static bool has_sides(const struct stencil *stencil)
{
    bool differs = stencil->has_null;
    for (int direction = 0; direction < DIRECTION_SELF; direction++) {
        int opposite = DIRECTIONS - 1 - direction;
        bool has_both = stencil->used >> direction & stencil->used >> opposite & 1;
        differs |= has_both ? !stencil->tags_disagree && stencil->tags[direction] != stencil->tags[opposite]
                            : stencil->used >> direction & 1;
    }
    return differs;
}

static bool is_cartesian(const struct search *search, const rondo_grid *grid)
{
    return memcmp(grid->sizes, search->cartesian.sizes, sizeof grid->sizes) == 0 &&
           memcmp(grid->periodic, search->cartesian.periodic, sizeof grid->periodic) == 0;
}

/* Rates a grid by the search's stencils. Returns 0 if they do not show it. */
static uint64_t score_of(const struct search *search, const rondo_grid *grid)
{
    uint64_t halos = 0, periodic_axes = 0;
    uint32_t used = 0, repeated = 0;
    bool is_no_butterfly = false;
    for (size_t link = 0; link < search->link_count; link++) {
        if (is_halo(search, grid, link)) {
            halos++;
            used |= search->stencils[link].used;
            repeated |= search->stencils[link].repeated;
            is_no_butterfly |= has_sides(&search->stencils[link]);
        }
    }
    if (halos > 0 && is_cartesian(search, grid))
        return (halos + MOST_LINKS) * (RONDO_AXES + 1);
    for (int axis = 0; axis < grid->dimensions; axis++) {
        uint32_t along = 1U << direction_along(axis, 1) | 1U << direction_along(axis, -1);
        /* Two ranks are neighbours either way. They show a period only by exchanging twice. */
        if (!(used & along) || (grid->sizes[axis] == 2 && grid->periodic[axis] && !(repeated & along)))
            return 0;
        is_no_butterfly |= grid->sizes[axis] > 2 || grid->periodic[axis];
        periodic_axes += grid->periodic[axis];
    }
    return is_no_butterfly ? halos * (RONDO_AXES + 1) + periodic_axes : 0;
}

static uint64_t try_on_probes(struct search *search, const rondo_grid *grid)
{
    for (size_t link = 0; link < search->link_count; link++) {
        struct stencil *stencil = &search->stencils[link];
        *stencil = (struct stencil){0};
        for (size_t p = 0; p < search->probe_count && !stencil->is_refuted; p++)
            add_rank(stencil, grid, search->probes[p], &search->contacts[p * search->link_count + link]);
    }
    return score_of(search, grid);
}

/* Tries every grid that starts with these axes and has `rest` ranks in the others. */
static void try_grids(struct search *search, rondo_grid grid, int64_t rest)
{
    if (rest == 1) {
        uint64_t score = try_on_probes(search, &grid);
        search->best = score > search->best_score ? grid : search->best;
        search->best_score = larger(score, search->best_score);
        return;
    }
    int axis = grid.dimensions++;
    for (int64_t low = 1; low * low <= rest && (low == 1 || grid.dimensions < RONDO_AXES); low++) {
        /* Each divisor up to the square root gives two sizes, and each size may be periodic. */
        int choices = rest % low != 0 ? 0 : low == 1 || low * low == rest ? 2 : 4;
        for (int choice = 0; choice < choices; choice++) {
            grid.sizes[axis] = choice < 2 ? rest / low : low;
            grid.periodic[axis] = choice % 2;
            try_grids(search, grid, rest / grid.sizes[axis]);
        }
    }
}

static void read_probes(struct search *search)
{
    struct loops *loops = search->loops;
    int64_t ranks = loops->trace->info.ranks;
    search->probe_count = smaller((uint64_t)ranks, PROBES);
    search->contacts = ARENA_NEW(&loops->work, struct contacts, search->probe_count * search->link_count);
    for (size_t p = 0; p < search->probe_count; p++) {
        /* Evenly spaced ranks could all lie on one face. The first and the last rank show each period. */
        int64_t low = (int64_t)p * ranks / (int64_t)search->probe_count;
        int64_t end = ((int64_t)p + 1) * ranks / (int64_t)search->probe_count;
        search->probes[p] = p == 0         ? 0
                            : end == ranks ? ranks - 1
                                           : low + (int64_t)(hash_pair(p, 0) % (uint64_t)(end - low));
        read_rank(search, search->probes[p], search->contacts + p * search->link_count);
    }
}

/* Notes which parameters of which tokens are halos. */
static void note_halos(struct search *search)
{
    struct loops *loops = search->loops;
    const rondo_trace *trace = loops->trace;
    uint32_t *params = loops->halo_params;
    memset(params, 0, trace->calls.entity_count * sizeof *params);
    loops->has_null_peers = false;
    for (size_t link = 0; link < search->link_count; link++) {
        if (is_halo(search, &search->best, link)) {
            params[search->links[link].entity] |= 1U << search->links[link].param;
            loops->has_null_peers |= search->stencils[link].has_null;
        }
    }
    for (size_t token = 0; token < trace->calls.entity_count; token++)
        if (trace->calls.entities[token].type == ENTITY_TOKEN)
            params[token] |= params[trace->calls.entities[token].refs[TOKEN_FUNCTION]];
}

static bool holds_on_all_ranks(struct search *search)
{
    const struct rank_boxes *boxes = &search->loops->boxes;
    size_t count = boxes->is_sampled ? boxes->sample_count : (size_t)search->loops->trace->info.ranks;
    for (size_t link = 0; link < search->link_count; link++)
        search->stencils[link].is_refuted = !is_halo(search, &search->best, link);
    for (size_t i = 0; i < count && search->probe_count < (size_t)search->loops->trace->info.ranks; i++) {
        int64_t rank = boxes->is_sampled ? boxes->samples[i] : (int64_t)i;
        read_rank(search, rank, search->contacts);
        for (size_t link = 0; link < search->link_count; link++)
            add_rank(&search->stencils[link], &search->best, rank, &search->contacts[link]);
    }
    return score_of(search, &search->best) > 0;
}

void loops_find_grid(struct loops *loops)
{
    struct search search = {.loops = loops};
    if (loops->trace->info.ranks >= FEWEST_RANKS)
        list_links(&search);
    if (search.link_count > 0) {
        search.stencils = ARENA_NEW(&loops->work, struct stencil, search.link_count);
        read_probes(&search);
        try_grids(&search, (rondo_grid){0, {1, 1, 1}, {false}}, loops->trace->info.ranks);
    }
    if (search.best_score > 0) {
        loops->grid = search.best;
        loops->halo_params = ARENA_NEW(&loops->arena, uint32_t, loops->trace->calls.entity_count);
        try_on_probes(&search, &search.best);
        note_halos(&search);
        loops_find_boxes(loops);
        if (holds_on_all_ranks(&search)) {
            note_halos(&search);
            return;
        }
    }
    loops->grid = (rondo_grid){0};
    loops->halo_params = NULL;
    loops_find_boxes(loops);
}
