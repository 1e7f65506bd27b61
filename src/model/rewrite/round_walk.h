/* Walks the tokens of one stream in order, and takes equal rounds of a loop as one.
 *
 * A "round" is some iterations of a loop, or calls of a token, after which every count and every watched column is back
 * where it was. The walk visits one such round as usual. It then visits another in place of many, with a `weight` that
 * says for how many calls each visited call stands. A visitor therefore begins a weighted round in the state in which
 * each of the rounds would begin. The time follows the stored size of the counts and watched columns. */
#pragma once

#include "compress/loop_folding.h"
#include "format/reader/stream_view.h"

struct round_symbol {
    size_t entity;
    bool is_token;
    struct series_reader **readers; /* by field: for each count of a loop, and each watched column of a token */
    struct series_reader *selector; /* of a token, or NULL; `call` must read one value */
    struct round_symbol **symbols;  /* of a loop; NULL until the symbol first runs */

    struct round_search *search;
};

struct round_walk {
    /* The visitor sets these. Only the view and `call` are required. */
    struct view *view;
    /* Returns a bit for each column of a token that `call` will read. */
    uint64_t (*watched_columns)(struct round_walk *walk, size_t token);
    /* Returns a further series with a value for each of a token's calls, or NULL. */
    const struct series *(*selector)(struct round_walk *walk, size_t token);
    void (*call)(struct round_walk *walk, struct round_symbol *token);
    /* These follow all runs of the symbol at a position of a loop, and each iteration of a body. */
    void (*end_position)(struct round_walk *walk, struct round_symbol *loop, size_t position);
    void (*end_iteration)(struct round_walk *walk, struct round_symbol *body);
    /* These enclose a weighted round. `weight` and `level` include the round in the first, and not in the second. */
    void (*begin_rounds)(struct round_walk *walk);
    void (*end_rounds)(struct round_walk *walk, uint64_t rounds);
    uint64_t most_calls; /* that one weighted round may stand for; 0 for any number */
    uint64_t stop;       /* the number of a call that must have the weight 1; `call` may move it on */

    uint64_t weight, position; /* `position` counts the calls before the visited one, with their weights */
    size_t level;              /* how many weighted rounds the walk is in */
    struct round_symbol **symbols;
    size_t depth;
};

/* A loop has rounds of single iterations within rounds of many, and so has a token. */
enum { ROUND_LEVELS = 2 * (FOLD_DEEPEST + 1) };

/* Walks the view's selected stream, in the view's arena. */
void round_walk_run(struct round_walk *walk);
