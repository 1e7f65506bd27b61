#include "model/loops/entry_shares.h"

const char TOO_MANY_LINES[] = "the streams have too many lines";

struct walk {
    const struct profile *profile;
    double weight; /* the ranks that the stream stands for */
    double whole;
};

/* How often a line runs, and in how many loops. */
struct runs {
    double count, entries;
};

/* A trip count that varies is taken from its series, over the iterations of the loop around it. */
static struct runs runs_of(const struct walk *walk, const struct line *line, double outer)
{
    const struct line *stored = line->original != NULL ? line->original : line, *loop = stored->parent;
    if (formula_is_constant(line->trips) || loop == NULL)
        return (struct runs){outer * (double)line->trips->constant, outer};
    const struct symbol_profile *body = profile_symbol(walk->profile, loop->entity);
    const struct position_profile *position = &body->positions[stored->position];
    const struct space *space = &loop->space;
    uint64_t sum = (uint64_t)series_sum(&position->counts, space->last + 1) -
                   (uint64_t)series_sum(&position->counts, space->first);
    double count = outer * (double)sum / (double)(space->last + 1 - space->first);
    double entries = outer * (double)position->entries / (double)larger(body->count, 1);
    return (struct runs){count, entries < count ? entries : count};
}

/* The calls that a line may follow: those of the latest line, or else of the latest that ran in every iteration. */
struct predecessors {
    const struct symbol_profile *latest, *regular;
    double latest_entries;
};

static double gaps_before(const struct walk *walk, const struct predecessors *before,
                          const struct symbol_profile *symbol, double entries)
{
    double direct = entries < before->latest_entries ? entries : before->latest_entries;
    return (before->latest == NULL ? 0 : direct * profile_gap(walk->profile, before->latest, symbol)) +
           (before->regular == NULL ? 0 : (entries - direct) * profile_gap(walk->profile, before->regular, symbol));
}

static void add_shares(const struct walk *walk, struct entry *entry, double cost, bool is_beneath, double gaps,
                       double repeat_gaps)
{
    double scale = walk->whole > 0 ? walk->weight / walk->whole : 0;
    entry->shares.ranks += (float)walk->weight;
    entry->shares.all += (float)(cost * scale);
    entry->shares.outer += is_beneath ? 0 : (float)(cost * scale);
    entry->shares.before += (float)(gaps * scale);
    entry->shares.between += (float)(repeat_gaps * scale);
}

static void note_type_size(struct view *view, const struct line *call)
{
    const struct function *function = token_function(view->trace, call->entity);
    if (function->unit < 0 || function->offset < 0 || !function->params[function->unit].is_derived)
        return;
    struct series sizes = view_series(view, call->entity, function->layout.params[function->unit].column);
    bool is_same = call->entry->type_size == 0 || call->entry->type_size == sizes.first;
    call->entry->type_size = is_same && series_is_constant(&sizes) ? sizes.first : -1;
}

/* Returns the cost of some siblings, and of the gaps between them, in `outer` iterations of their loop. */
static double add_lines(const struct walk *walk, const struct line *first, const struct line *end, double outer,
                        double first_gap)
{
    struct predecessors before = {0};
    double total = 0;
    for (const struct line *line = first; line < end; line = line->end) {
        const struct symbol_profile *symbol = profile_symbol(walk->profile, line->entity);
        if (line->trips == NULL || symbol->count == 0)
            continue;
        struct runs runs = runs_of(walk, line, outer);
        double between = (runs.count - runs.entries) * profile_gap(walk->profile, symbol, symbol), gaps = 0;
        double cost = between + (line->is_call ? runs.count * symbol->cost / (double)symbol->count
                                               : add_lines(walk, line + 1, line->end, runs.count, 0));
        if (symbol->first.count > 0) {
            gaps = before.latest == NULL ? first_gap : gaps_before(walk, &before, symbol, runs.entries);
            before = (struct predecessors){symbol, runs.entries >= outer ? symbol : before.regular, runs.entries};
        }
        /* The time of a call includes that of the calls beneath it, and so a loop of those has only its own. */
        bool is_beneath = symbol->first.count == 0 && walk->profile->is_timed;
        bool is_in_such_loop =
            line->parent != NULL && profile_symbol(walk->profile, line->parent->entity)->first.count == 0;
        total += gaps + (is_beneath && !is_in_such_loop ? 0 : cost);
        add_shares(walk, line->entry, cost, is_beneath, gaps, between);
        if (line->is_call)
            note_type_size(walk->profile->view, line);
    }
    return total;
}

static const struct profile *profile_of(struct share_finder *finder, struct loops *loops, size_t slot)
{
    for (; finder->view_count <= slot; finder->view_count++) {
        if (!view_open(&finder->views[finder->view_count], loops->trace, &loops->view))
            arena_fail(&loops->arena, ARENA_NO_MEMORY);
        finder->views[finder->view_count].arena.escape = &loops->jump;
    }
    struct profile *profile = &finder->profiles[slot];
    if (profile->view == NULL || profile->view->stream != loops->view.stream) {
        *profile = (struct profile){.view = &finder->views[slot], .filter = &loops->filter};
        view_select(profile->view, loops->view.stream);
        profile_start(profile);
        profile_advance(profile, profile->root->ref_count);
    }
    return profile;
}

static void add_tree(struct loops *loops, const struct tree *tree, size_t member)
{
    struct share_finder *finder = loops->tree_visitor;
    finder->lines += tree->line_count;
    if (finder->most_lines != 0 && finder->lines > finder->most_lines)
        arena_fail(&loops->arena, TOO_MANY_LINES);
    bool is_part = tree->group->root != 0;
    if (is_part && member >= PROFILED_MEMBERS)
        return;
    const struct profile *profile = profile_of(finder, loops, is_part ? member : 0);
    struct walk walk = {profile, (double)rank_boxes_total(&loops->boxes, &loops->view.rank, 1),
                        profile_whole(loops->trace, profile->cost)};
    add_lines(&walk, tree->lines, tree->lines + tree->line_count, 1, tree->first == 0 ? profile->first_gap : 0);
}

void share_finder_attach(struct share_finder *finder, struct loops *loops)
{
    loops->visit_tree = add_tree;
    loops->tree_visitor = finder;
}

void share_finder_close(struct share_finder *finder)
{
    while (finder->view_count > 0)
        view_close(&finder->views[--finder->view_count]);
}

const char *share_finder_error(const struct share_finder *finder)
{
    for (size_t i = 0; i < finder->view_count; i++)
        if (finder->views[i].arena.error != NULL)
            return finder->views[i].arena.error;
    return NULL;
}
