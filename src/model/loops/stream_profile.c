#include "model/loops/stream_profile.h"

#include "base/sort.h"
#include "compress/name_patterns.h"
#include "compress/series_walk.h"
#include "format/reader/call_grouper.h"
#include "model/loops/formula.h"

#include <stdlib.h>

enum {
    DEEPEST_BODY = 64,
    FILTERED_ROWS = 1 << 16,
    MOST_SPLITS = 16, /* how often a token's calls are told apart by size, which takes a pass over its sizes */
};

static const struct entity *entity_of(const struct profile *profile, const struct symbol_profile *symbol)
{
    return &profile->view->trace->calls.entities[symbol->entity];
}

/* Stores the series of the rows of a token's first name. Returns false if it has no name. */
static bool find_rows(struct view *view, size_t token, struct series *rows)
{
    const struct layout *layout = &token_function(view->trace, token)->layout;
    if (layout->name_count == 0)
        return false;
    *rows = view_series(view, token, row_column_of(layout, 0));
    return true;
}

/* A token with too many names to try is admitted. */
static bool admits_file(const struct profile *profile, const struct symbol_profile *token)
{
    struct view *view = profile->view;
    const rondo_loop_filter *filter = profile->filter;
    struct series rows;
    if (!find_rows(view, token->entity, &rows))
        return filter->file(NULL, filter->context);
    struct name_rows *names = view_names(view, entity_of(profile, token)->refs[TOKEN_NAMES]);
    struct series_reader reader;
    struct table tried = {0};
    series_read(&view->arena, &rows, &reader);
    for (uint64_t left = token->stream_count, runs = 0; left > 0; runs++) {
        left -= series_next_equal(&reader, left);
        if (runs == FILTERED_ROWS)
            return true;
        if (table_get(&view->arena, &tried, (uint64_t)reader.value) != 0)
            continue;
        table_put(&view->arena, &tried, (uint64_t)reader.value, 1);
        if (filter->file(name_of_row(names, reader.value), filter->context))
            return true;
    }
    return false;
}

static bool admits(const struct profile *profile, const struct symbol_profile *token)
{
    const rondo_loop_filter *filter = profile->filter;
    const rondo_function *function = &token_function(profile->view->trace, token->entity)->public;
    return token->stream_count > 0 && (filter->function == NULL || filter->function(function, filter->context)) &&
           (filter->file == NULL || admits_file(profile, token));
}

/* A call beneath another has that call's site, so the least depth at a site tells which of its tokens are outermost. */
static void apply_filter(struct profile *profile)
{
    struct view *view = profile->view;
    struct table least_depths = {0};
    bool is_complete = true;
    for (size_t i = 0; i < profile->stream_symbol_count; i++) {
        struct symbol_profile *token = profile->stream_symbols[i];
        token->is_shown = token->is_token && admits(profile, token);
        is_complete &= token->is_shown || !token->is_token || token->stream_count == 0;
        if (!token->is_shown)
            continue;
        uint64_t site = token_site(view->trace, token->entity)->index;
        uint64_t depth = 1 + (uint64_t)token_depth(view->trace, token->entity);
        uint64_t least = table_get(&view->arena, &least_depths, site);
        if (least == 0)
            table_put(&view->arena, &least_depths, site, depth);
        else
            table_replace(&view->arena, &least_depths, site, smaller(least, depth));
    }
    for (size_t i = 0; i < profile->stream_symbol_count; i++) {
        struct symbol_profile *token = profile->stream_symbols[i];
        token->is_outer =
            token->is_shown && table_get(&view->arena, &least_depths, token_site(view->trace, token->entity)->index) ==
                                   1 + (uint64_t)token_depth(view->trace, token->entity);
    }
    profile->has_gaps = profile->group != NULL && is_complete;
}

void profile_start(struct profile *profile)
{
    struct view *view = profile->view;
    size_t count;
    const struct use *uses = view_uses(view, &count);
    struct symbol_profile *symbols = ARENA_NEW(&view->arena, struct symbol_profile, count);
    profile->root = &view->trace->calls.entities[view->root];
    profile->root_counts = view_series(view, view->root, 0);
    profile->group = view_group(view);
    profile->is_timed = view->trace->timing.group_count > 0;
    profile->by_entity = (struct table){0};
    profile->stream_symbol_count = count;
    profile->stream_symbols = arena_array(&view->arena, count, sizeof(void *));
    profile->symbols = arena_array(&view->arena, count, sizeof(void *));
    for (size_t i = 0; i < count; i++) {
        struct symbol_profile *symbol = profile->stream_symbols[i] = &symbols[i];
        *symbol = (struct symbol_profile){.entity = uses[i].entity, .stream_count = uses[i].count};
        const struct entity *entity = entity_of(profile, symbol);
        symbol->is_token = entity->type == ENTITY_TOKEN;
        table_put(&view->arena, &profile->by_entity, symbol->entity, arena_ref(&view->arena, symbol));
        if (symbol->is_token)
            continue;
        symbol->positions = ARENA_NEW(&view->arena, struct position_profile, entity->ref_count);
        for (size_t r = 0; r < entity->ref_count; r++)
            symbol->positions[r].counts = view_series(view, symbol->entity, r);
    }
    apply_filter(profile);
    profile_rewind(profile);
}

void profile_rewind(struct profile *profile)
{
    for (size_t i = 0; i < profile->stream_symbol_count; i++) {
        struct symbol_profile *symbol = profile->stream_symbols[i];
        symbol->earlier = symbol->count = symbol->splits = 0;
        for (size_t r = 0; !symbol->is_token && r < entity_of(profile, symbol)->ref_count; r++)
            symbol->positions[r].earlier_runs = symbol->positions[r].runs = 0;
    }
    profile->position = profile->symbol_count = 0;
    profile->latest.count = 0;
    series_read(&profile->view->arena, &profile->root_counts, &profile->counting);
    series_read(&profile->view->arena, &profile->root_counts, &profile->chaining);
}

static struct symbol_profile *reach(struct profile *profile, size_t entity, size_t depth)
{
    struct symbol_profile *symbol = profile_symbol(profile, entity);
    if (symbol->stretch == profile->stretch)
        return symbol;
    if (depth > DEEPEST_BODY)
        arena_fail_damaged(&profile->view->arena);
    symbol->stretch = profile->stretch;
    symbol->earlier += symbol->count;
    symbol->count = symbol->first.count = symbol->last.count = 0;
    symbol->cost = 0;
    symbol->order = profile->symbol_count;
    profile->symbols[profile->symbol_count++] = symbol;
    for (size_t r = 0; !symbol->is_token && r < entity_of(profile, symbol)->ref_count; r++)
        reach(profile, entity_of(profile, symbol)->refs[r], depth + 1);
    return symbol;
}

struct zero_count {
    struct series_walk walk; /* first, so that a pointer to it is a pointer to the whole */
    uint64_t zeros;
};

/* Counts are never negative, so a run that rises or falls can be zero only at one end. */
static void count_in_run(struct series_walk *walk, int64_t first, int64_t delta, uint64_t count)
{
    bool has_zero = first == 0 || wrapping_add(first, wrapping_mul(delta, count - 1)) == 0;
    ((struct zero_count *)walk)->zeros += !has_zero ? 0 : delta == 0 ? count : 1;
}

static uint64_t count_in_rounds(struct series_walk *walk, struct series_range round, int64_t drift, uint64_t rounds)
{
    struct zero_count *count = (struct zero_count *)walk;
    uint64_t before = count->zeros;
    round.shift += drift < 0 ? (uint64_t)drift * (rounds - 1) : 0;
    series_walk_range(walk, round);
    count->zeros += drift == 0 ? (count->zeros - before) * (rounds - 1) : 0;
    return rounds;
}

static void add_runs(struct profile *profile, struct symbol_profile *symbol, uint64_t runs)
{
    if (runs > symbol->stream_count - symbol->earlier - symbol->count)
        arena_fail_damaged(&profile->view->arena);
    symbol->count += runs;
}

static void count_positions(struct profile *profile, const struct symbol_profile *body)
{
    const struct entity *entity = entity_of(profile, body);
    struct series_range range = {body->earlier, body->earlier + body->count, 0};
    for (size_t r = 0; r < entity->ref_count; r++) {
        struct position_profile *position = &body->positions[r];
        struct zero_count zeros = {{&position->counts, count_in_run, count_in_rounds}, 0};
        position->earlier_runs += position->runs;
        position->runs = (uint64_t)series_sum(&position->counts, range.to) - position->earlier_runs;
        if (position->runs > 0 && !series_is_constant(&position->counts))
            series_walk_range(&zeros.walk, range);
        position->entries = smaller(body->count - smaller(zeros.zeros, body->count), position->runs);
        add_runs(profile, profile_symbol(profile, entity->refs[r]), position->runs);
    }
}

static double token_cost(struct profile *profile, struct symbol_profile *token)
{
    if (!profile->is_timed)
        return token->is_shown ? (double)token->count : 0;
    if (!token->is_shown)
        return 0;
    uint64_t calls_left = token->stream_count - token->earlier;
    double cost = -1;
    if (token->splits < MOST_SPLITS) {
        struct durations durations = durations_of_token(profile->view, profile->group, token->entity);
        if (token->splits == 0)
            token->cost_left = durations_total(profile->view, &durations, token->stream_count);
        token->splits = durations.differs_by_size ? token->splits + 1 : MOST_SPLITS;
        if (durations.differs_by_size && token->count < calls_left)
            cost = durations_total(profile->view, &durations, token->earlier + token->count) -
                   durations_total(profile->view, &durations, token->earlier);
    }
    if (cost < 0 || cost > token->cost_left)
        cost = token->cost_left * (double)token->count / (double)calls_left;
    token->cost_left -= cost;
    return cost;
}

/* The time of a call includes that of the calls beneath it. */
static double own_cost(const struct profile *profile, const struct symbol_profile *symbol)
{
    return symbol->is_token && !symbol->is_outer && profile->is_timed ? 0 : symbol->cost;
}

static double mean_gap(const struct profile *profile, size_t from, size_t to)
{
    size_t count = 0;
    const struct timer *timers = profile->has_gaps ? timing_find(profile->group, to, &count) : NULL;
    struct bin gaps = {0, 0};
    for (size_t i = 0; i < count && timers[i].kind == TIMER_GAP; i++)
        if (timers[i].key == 0 || timers[i].key == from + 1)
            gaps = histogram_total(&timers[i].histogram);
    return gaps.count > 0 ? gaps.sum / gaps.count / 1e9 : 0;
}

/* Returns the gaps if `to` follows `from` so many times. */
static double follow(const struct profile *profile, const struct ends *from, const struct ends *to, double count,
                     bool reports)
{
    double all = 0;
    for (size_t f = 0; f < from->count && count > 0; f++) {
        for (size_t t = 0; t < to->count; t++) {
            double pairs = count * from->shares[f] * to->shares[t];
            double gaps = pairs * mean_gap(profile, from->tokens[f], to->tokens[t]);
            if (reports && profile->visit_pair != NULL)
                profile->visit_pair(profile->context, from->tokens[f], to->tokens[t], pairs, gaps);
            all += gaps;
        }
    }
    return all;
}

double profile_gap(const struct profile *profile, const struct symbol_profile *from, const struct symbol_profile *to)
{
    return follow(profile, &from->last, &to->first, 1, false);
}

double profile_loop_cost(const struct profile *profile, const struct symbol_profile *symbol, double runs,
                         double entries)
{
    return own_cost(profile, symbol) * runs / (double)symbol->count +
           follow(profile, &symbol->last, &symbol->first, runs - entries, false);
}

/* If there are too many, the least likely one counts as its neighbour. */
static void add_ends(struct ends *ends, const struct ends *more, double share)
{
    for (size_t m = 0; m < more->count && share > 0; m++) {
        size_t at = 0, least = 0;
        for (; at < ends->count && ends->tokens[at] != more->tokens[m]; at++)
            least = ends->shares[at] < ends->shares[least] ? at : least;
        float added = (float)share * more->shares[m];
        if (at == MOST_ENDS)
            at = least;
        else if (at == ends->count)
            ends->shares[ends->count++] = 0;
        if (ends->shares[at] <= added)
            ends->tokens[at] = more->tokens[m];
        ends->shares[at] += added;
    }
}

/* The latest position to have run in some of a body's iterations. */
struct predecessor {
    struct ends last;
    double iterations;
};

/* Some positions run in only some iterations. Their counts do not tell which run together, short of a walk through all
 * iterations. So this assumes that wherever a position runs, all more frequent ones run too. */
static void join_positions(struct profile *profile, struct symbol_profile *body)
{
    enum { MOST_PREDECESSORS = 16 };
    const struct entity *entity = entity_of(profile, body);
    struct predecessor stack[MOST_PREDECESSORS] = {0};
    size_t height = 0;
    double iterations = (double)body->count;
    for (size_t r = 0; r < entity->ref_count; r++) {
        const struct position_profile *position = &body->positions[r];
        const struct symbol_profile *symbol = profile_symbol(profile, entity->refs[r]);
        if (position->runs == 0)
            continue;
        body->cost += own_cost(profile, symbol) * (double)position->runs / (double)symbol->count;
        body->cost +=
            follow(profile, &symbol->last, &symbol->first, (double)(position->runs - position->entries), true);
        if (symbol->first.count == 0)
            continue;
        double entries = (double)position->entries, left = entries;
        while (left > 0 && height > 0) {
            struct predecessor *before = &stack[height - 1];
            double taken = before->iterations < left ? before->iterations : left;
            body->cost += follow(profile, &before->last, &symbol->first, taken, true);
            left -= taken;
            before->iterations -= taken;
            height -= before->iterations <= 0;
        }
        add_ends(&body->first, &symbol->first, left / iterations);
        if (height == MOST_PREDECESSORS)
            entries += stack[--height].iterations;
        stack[height++] = (struct predecessor){symbol->last, entries};
    }
    while (height-- > 0)
        add_ends(&body->last, &stack[height].last, stack[height].iterations / iterations);
}

static void join_items(struct profile *profile, size_t items)
{
    bool is_first = true;
    profile->cost = profile->first_gap = 0;
    for (size_t i = 0; i < items; i++) {
        const struct symbol_profile *symbol = profile_symbol(profile, profile->root->refs[profile->position + i]);
        double runs = (double)series_next(&profile->chaining);
        if (runs <= 0)
            continue;
        profile->cost += own_cost(profile, symbol) * runs / (double)symbol->count;
        profile->cost += follow(profile, &symbol->last, &symbol->first, runs - 1, true);
        if (symbol->first.count == 0)
            continue;
        double gap = profile->latest.count > 0 ? follow(profile, &profile->latest, &symbol->first, 1, !is_first)
                                               : mean_gap(profile, SIZE_MAX, symbol->first.tokens[0]);
        if (is_first && profile->visit_pair != NULL)
            profile->visit_pair(profile->context, SIZE_MAX, symbol->first.tokens[0], 1, gap);
        profile->first_gap += is_first ? gap : 0;
        profile->cost += gap;
        profile->latest = symbol->last;
        is_first = false;
    }
}

static int later_first(const void *left, const void *right)
{
    return compare_numbers((*(struct symbol_profile *const *)right)->entity,
                           (*(struct symbol_profile *const *)left)->entity);
}

void profile_advance(struct profile *profile, size_t items)
{
    profile->stretch++;
    profile->symbol_count = 0;
    for (size_t i = 0; i < items; i++)
        add_runs(profile, reach(profile, profile->root->refs[profile->position + i], 0),
                 (uint64_t)series_next(&profile->counting));
    /* An entity refers only to earlier ones, so in this order a body's count is complete before it is passed on. */
    qsort(profile->symbols, profile->symbol_count, sizeof(void *), later_first);
    for (size_t i = 0; i < profile->symbol_count; i++)
        if (!profile->symbols[i]->is_token)
            count_positions(profile, profile->symbols[i]);
    for (size_t i = profile->symbol_count; i-- > 0;) {
        struct symbol_profile *symbol = profile->symbols[i];
        if (symbol->count > 0 && !symbol->is_token) {
            join_positions(profile, symbol);
        } else if (symbol->count > 0) {
            symbol->cost = token_cost(profile, symbol);
            symbol->first = symbol->last = (struct ends){symbol->is_outer, {(uint32_t)symbol->entity}, {1}};
        }
    }
    join_items(profile, items);
    profile->position += items;
}

struct byte_count {
    struct grouper grouper; /* first, so that a pointer to it is a pointer to the whole */
    double bytes;
};

static void add_bytes(struct grouper *grouper, uint64_t first, uint64_t calls, uint64_t bytes)
{
    (void)first, (void)calls;
    ((struct byte_count *)grouper)->bytes += (double)bytes;
}

static double bytes_of_first(struct view *view, size_t token, uint64_t calls)
{
    struct byte_count count;
    if (calls == 0 || token_function(view->trace, token)->amount < 0)
        return 0;
    grouper_begin(&count.grouper, view, token);
    count.grouper.take = add_bytes;
    count.bytes = 0;
    grouper_run(&count.grouper, calls);
    return count.bytes;
}

double profile_bytes(const struct profile *profile, const struct symbol_profile *token)
{
    return bytes_of_first(profile->view, token->entity, token->earlier + token->count) -
           bytes_of_first(profile->view, token->entity, token->earlier);
}

/* Returns whether a token's calls in the stretch all have the same row, and stores the first. */
static bool has_one_row(const struct series *rows, const struct symbol_profile *token, int64_t *row)
{
    struct formula bounds = formula_bounds(rows, token->earlier, token->earlier + token->count - 1);
    *row = series_at(rows, token->earlier);
    return formula_is_constant(&bounds);
}

const char *profile_file(const struct profile *profile, const struct symbol_profile *token)
{
    struct view *view = profile->view;
    struct series rows;
    int64_t row;
    if (!find_rows(view, token->entity, &rows))
        return NULL;
    struct name_rows *names = view_names(view, entity_of(profile, token)->refs[TOKEN_NAMES]);
    bool is_fixed = has_one_row(&rows, token, &row);
    name_of_row(names, row);
    char *text = ARENA_NEW(&view->arena, char, name_room(names->pattern) + 1), *end = text;
    for (size_t at = 0, column = 0; at < names->pattern.size; at++) {
        struct slice part = {names->pattern.data + at, names->pattern.data[at] == NAME_MARK ? 2 : 1};
        if (part.size == 1) {
            *end++ = (char)part.data[0];
            continue;
        }
        if (is_fixed || series_is_constant(&names->columns[column])) {
            name_expand(part, names->values + column, end);
            end += strlen(end);
        } else {
            *end++ = '#';
        }
        column += part.data[1] == NAME_NUMBER ? 2 : 1;
        at++;
    }
    *end = '\0';
    const char *slash = strrchr(text, '/');
    return text[0] == '\0' ? NULL : slash == NULL || slash[1] == '\0' ? text : slash + 1;
}
