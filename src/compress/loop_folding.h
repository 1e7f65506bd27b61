/* Folds a stream of tokens into nested loops (PRSDs) as it arrives, in amortised constant time.
 *
 * A node is a symbol and a count; a symbol is a token or a body; a body is a list of symbols. Counts are no part of a
 * body's identity: each position of a body has a column of them, so trip counts may vary, down to zero.
 *
 * Finished nodes lie on a stack, where period_detector.h finds new loops. While a loop is open a cursor walks its body
 * and predicts the next token. When the prediction fails, the unfinished iteration is handed to the enclosing loop, and
 * in the end to the stack. The oldest nodes leave a full stack for the past, and if they repeat there, the stack grows
 * until it holds the period. */
#pragma once

#include "compress/fold_overflow.h"
#include "compress/period_detector.h"

enum { FOLD_DEEPEST = 48 };

/* The first member of every token and body. */
struct symbol {
    uint32_t height; /* 0 for a token */
    ref ends;        /* the body that most recently ended with this symbol */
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
    struct past past;
    uint64_t retired;    /* so many of the stack's nodes are in the past as well */
    struct vector stack; /* of nodes */
    struct position open;
    uint64_t depth;
    struct fold_frame frames[FOLD_DEEPEST];
    uint64_t ahead; /* positions that the cursor has gone on from the innermost frame's, round and round its body */

    /* The rest is index and prediction, and is not logged. */
    struct position *current, *last; /* where the cursor is, and the end of that body */
    struct position *again;          /* its start, if going there changes nothing but `ahead`; else `nowhere` */
    struct position nowhere;
    uint64_t pushes, longest_period;
    struct vector waiting;
    struct repeats repeats;
    struct table bodies;
};

/* A zeroed fold is empty once it has been through this. Later on, it stops predicting. */
void fold_forget_cursor(struct fold *fold);

/* Takes the token if it repeats the one before, or is the next of the innermost loop. One store makes it part of the
 * image. */
ALWAYS_INLINE bool fold_continue(struct fold *fold, ref token)
{
    struct position *current = fold->current;
    if (current->node.symbol == token) {
        current->node.count++;
        return true;
    }
    struct position *next = current == fold->last ? fold->again : current + 1;
    if (UNLIKELY(next->node.symbol != token || current->node.count != current->usual))
        return false;
    next->node.count = 1;
    IN_ORDER();
    fold->ahead++;
    fold->current = next;
    return true;
}

/* The same after an unusual count, or where a new iteration must reset one. Never allocates. The arena's last
 * transaction must have been committed. */
bool fold_follow(struct arena *arena, struct fold *fold, ref token);
/* Once the stack is full, this commits the arena before it adds the token. */
void fold_push(struct arena *arena, struct fold *fold, ref token);

/* Visits the whole stream as nodes, unfinished iterations included. Reads only the logged state of `arena`. */
void fold_visit(const struct arena *arena, const struct fold *fold, struct arena *spare, node_visitor *visit,
                void *context);
/* How many of a body's iterations have finished. */
uint64_t fold_iterations(const struct arena *arena, const struct fold *fold, const struct body *body);
/* The series of a position's counts, one for each of those. */
struct slice fold_counts(const struct arena *arena, const struct position *position, uint64_t iterations,
                         struct arena *out);
