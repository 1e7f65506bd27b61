/* Tells where a stream's time goes, one stretch of its top level after another, without expanding its loops.
 *
 * Call profile_start() for the selected stream of a view, and then profile_advance() for each stretch. The "cost" of
 * something is its seconds or, in a trace without times, its number of calls. Counts of calls are exact. Times come
 * from the mean duration of each token, and the mean gap between each pair of tokens. Under a filter of layers or
 * files, only the selected calls have a cost, and the computation between them has none. */
#pragma once

#include "format/reader/durations.h"

enum { MOST_ENDS = 4 };

/* The tokens with which a symbol starts or ends, and how likely each is. */
struct ends {
    uint32_t count, tokens[MOST_ENDS];
    float shares[MOST_ENDS];
};

/* One position of a body, summed over the stretch. */
struct position_profile {
    struct series counts;
    uint64_t earlier_runs; /* before the stretch */
    uint64_t runs;         /* calls or iterations of its symbol */
    uint64_t entries;      /* iterations of the body in which it ran */
};

/* A token or a body. Only `is_shown` is valid unless the current stretch has reached it. */
struct symbol_profile {
    size_t entity;
    bool is_token;
    bool is_shown;    /* a token that the filter admits */
    bool is_outer;    /* and that is beneath no other such token */
    uint64_t earlier; /* calls or iterations before the stretch */
    uint64_t count;   /* in the stretch */
    double cost;      /* of those, without the gaps between one and the next */
    struct ends first, last;
    struct position_profile *positions;
    size_t order; /* of its first appearance in the stretch */

    uint64_t stretch, stream_count;
    double cost_left; /* of a token's calls from this stretch on */
    unsigned splits;
};

struct profile {
    struct view *view;
    const rondo_loop_filter *filter;
    /* If set, profile_advance() calls this for outer tokens that follow one another. A pair may come several times.
     * `from` is SIZE_MAX before the first call of a stretch. */
    void (*visit_pair)(void *context, size_t from, size_t to, double count, double gaps);
    void *context;

    bool is_timed, has_gaps;
    const struct entity *root;
    /* The current stretch. */
    size_t position;                 /* in the root, of the item after it */
    struct symbol_profile **symbols; /* those that it reaches, with bodies before their contents */
    size_t symbol_count;
    double cost, first_gap; /* the cost includes the gap before its first call */

    const struct group *group;
    struct table by_entity;
    struct series root_counts;
    struct series_reader counting, chaining;
    struct ends latest;
    uint64_t stretch;
    size_t stream_symbol_count;
    struct symbol_profile **stream_symbols;
};

/* The caller sets the first members. Everything lives in the view's arena. */
void profile_start(struct profile *profile);
/* Goes back to before the first stretch. */
void profile_rewind(struct profile *profile);
/* Makes the next `items` items of the root the current stretch. */
void profile_advance(struct profile *profile, size_t items);

static inline struct symbol_profile *profile_symbol(const struct profile *profile, size_t entity)
{
    struct arena *arena = &profile->view->arena;
    return arena_at(arena, (ref)table_get(arena, &profile->by_entity, entity));
}

static inline bool profile_uses(const struct profile *profile, size_t entity)
{
    return table_get(&profile->view->arena, &profile->by_entity, entity) != 0;
}

/* Returns the mean gap between a call or iteration of one symbol and a following one. */
double profile_gap(const struct profile *profile, const struct symbol_profile *from, const struct symbol_profile *to);
/* Returns the cost of `runs` calls or iterations of a symbol, in `entries` loops. */
double profile_loop_cost(const struct profile *profile, const struct symbol_profile *symbol, double runs,
                         double entries);
/* Returns the bytes that a token's calls moved in the stretch. */
double profile_bytes(const struct profile *profile, const struct symbol_profile *token);
/* Returns the last part of the name of a token's file, with # for what varies; or NULL if it has none. */
const char *profile_file(const struct profile *profile, const struct symbol_profile *token);

/* Returns what shares are parts of, for a stream with this cost. */
static inline double profile_whole(const rondo_trace *trace, double cost)
{
    return trace->timing.group_count > 0 && trace->info.seconds > cost ? trace->info.seconds : cost;
}
