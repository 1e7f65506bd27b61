/* Folds a stream of tokens into nested loops (PRSDs) as it arrives, in amortised constant time and with no window.
 *
 * A node is a symbol and a count; a symbol is a token or a body; a body is a list of symbols. Counts are no part of a
 * body's identity: each position of a body has a column of them, so trip counts may vary, down to zero.
 *
 * Finished nodes lie on a stack, where repeats.h finds new loops. While a loop is open a cursor walks its body and
 * predicts the next token. When the prediction fails, the unfinished iteration is handed to the enclosing loop, and
 * in the end to the stack. */
#ifndef RONDO_COMPRESS_FOLD_H
#define RONDO_COMPRESS_FOLD_H

#include "compress/column.h"
#include "compress/repeats.h"
#include "compress/table.h"

enum { FOLD_DEEPEST = 48 };

/* The first member of every token and body. */
struct symbol {
    uint32_t height; /* 0 for a token */
    ref ends;        /* the body that most recently ended with this symbol */
};

struct node {
    uint64_t symbol, count;
};

struct position {
    struct node node; /* the count is that of the iteration under way */
    uint64_t usual;   /* the count in every iteration from `since` on */
    uint64_t since;
    ref earlier;  /* a column of the counts before `since` */
    bool looped;  /* so it may also run zero times */
    bool skipped; /* it has done so */
};

struct body {
    struct symbol symbol;
    uint64_t length, iterations;
    uint64_t unusual; /* a count of the iteration under way may differ from the usual one */
    uint64_t used;    /* the fold's `pushes` when it last ran */
    struct position positions[];
};

struct fold_frame {
    ref body;
    uint32_t at;
};

struct fold {
    struct vector stack; /* of nodes */
    struct position open;
    uint64_t depth;
    struct fold_frame frames[FOLD_DEEPEST];

    /* The rest is index and prediction, and is not logged. */
    ref current; /* the position that the cursor is at */
    uint64_t pushes;
    struct vector waiting;
    struct repeats repeats;
    struct table bodies;
};

void fold_init(struct arena *arena, struct fold *fold);

/* Takes the token if it repeats the one before. One store makes it part of the image. */
static inline bool fold_continue(const struct arena *arena, const struct fold *fold, ref token)
{
    struct position *current = arena_at(arena, fold->current);
    if (current->node.symbol != token)
        return false;
    current->node.count++;
    return true;
}

/* Takes the token if it is the next of the innermost loop, in this iteration or a new one. Never allocates. The arena's
 * last transaction must have been committed. */
bool fold_follow(struct arena *arena, struct fold *fold, ref token);
void fold_push(struct arena *arena, struct fold *fold, ref token);

/* The whole stream as nodes, unfinished iterations included. Reads only the logged state of `arena`. */
struct node *fold_nodes(const struct arena *arena, const struct fold *fold, struct arena *out, size_t *count);
/* Writes the series of a position's counts, one for each finished iteration of its body. */
void fold_write_counts(const struct arena *arena, const struct body *body, size_t position, struct buffer *out);

#endif
