/* The inside of the visitor of visitor.h.
 *
 * walk_stream.c walks the loops, and hands each repeated symbol to skip_rounds.c. That compares two rounds by their
 * logs (round_log.h), and asks round_periods.c how many more are like them. held_calls.c keeps the calls of those
 * rounds until their count is known. visit_ranks.c does for ranks what skip_rounds.c does for rounds. */
#pragma once

#include "model/visit/file_sets.h"
#include "model/visit/round_log.h"
#include "model/visit/start_clock.h"
#include "model/visit/visitor.h"

/* How many iterations to walk before the next attempt to skip some. */
struct backoff {
    uint64_t wait, interval;
};

/* A token or body of the selected stream. */
struct walked_symbol {
    size_t entity;
    struct symbol_reader *reader;    /* NULL for a token whose values are not read */
    struct walked_symbol **children; /* NULL for a token */
    size_t column_count;
    uint64_t logged;
    struct backoff backoff;

    /* Only for a token. */
    struct decoded *decoded;
    uint32_t params, varying;
    uint64_t drifting_columns;
    struct token_name *names[DESCRIPTOR_MOST_NAMES];
    int depth;
    bool is_wanted, moves_offsets;
    double seconds; /* of each call, if its values are not read */
    struct gaps *gaps;
};

/* Calls that add() has not yet got. */
struct held {
    struct like_calls calls;
    uint64_t shape; /* a hash of the token, notes and loops */
    rondo_call call;
    rondo_arg args[];
};

/* A comparison, as the difference of its sides; or with a modulus, a value whose remainder was used. */
struct comparison {
    int64_t value;
    uint64_t modulus;
};

struct visit {
    struct visit_flags flags;
    rondo_cursor *cursor;
    struct visit_options options;
    bool is_stopped;
    const struct pass *pass;
    jmp_buf jump;
    struct arena lasting, holding, of_pass; /* the last two have the held calls, and what lasts for a pass */

    uint32_t rank;
    struct table symbols; /* by entity, in the view's arena */
    bool may_skip, needs_offsets;
    uint64_t predictors_logged;
    uint64_t covered, walked, reported; /* numbers of calls */
    struct start_clock clock;

    bool holds_rank;
    struct vector held, comparisons;
    struct vector kept_calls, kept_comparisons; /* of the rank before */
    uint64_t overflows;                         /* how often the two were emptied before their time */
    struct round_logs logs;
    struct file_sets files;
};

/* walk_stream.c */

/* Walks the cursor's selected stream. */
void walk_stream(struct visit *visit);
void walk_once(struct visit *visit, struct walked_symbol *symbol);

/* skip_rounds.c */

/* Walks a symbol `count` times, or fewer if the rest can be skipped. */
void walk_repeated(struct visit *visit, struct walked_symbol *symbol, uint64_t count);

/* held_calls.c */

void hold_calls(struct visit *visit, const struct like_calls *calls);
/* Releases everything if too much is held. */
void limit_held(struct visit *visit);
/* Gives the held calls to add(), and forgets the comparisons. */
void release_calls(struct visit *visit);
/* Returns for how many more steps a comparison keeps its outcome, if it went from `before` to `now` in `steps` steps.
 * The result is 0 for a remainder that changes. */
uint64_t comparison_lasts(struct comparison before, struct comparison now, uint64_t steps);

static inline struct held **held_calls(const struct visit *visit)
{
    return VECTOR_ITEMS(&visit->lasting, &visit->held, struct held *);
}

static inline struct comparison *comparisons_of(const struct visit *visit)
{
    return VECTOR_ITEMS(&visit->lasting, &visit->comparisons, struct comparison);
}

static inline void update_flags(struct visit *visit)
{
    visit->flags = (struct visit_flags){visit->logs.depth > 0, visit->logs.depth > 0 || visit->holds_rank};
}
