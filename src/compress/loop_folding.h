/* Folds a stream of tokens into nested loops (ScalaTrace's PRSDs) as it arrives, in amortised constant time.
 *
 * A token stands for the calls of one function from one call site. A body is a list of symbols, a symbol is a token or
 * a body, and a node is a symbol with a count. Counts are not part of a body's identity. Each position of a body has a
 * column of counts, so trip counts may vary, down to zero.
 *
 * Finished nodes lie on a stack, where period_detector.h finds new loops. While a loop is open, a cursor walks its body
 * and predicts the next token. When the prediction fails, the unfinished iteration passes to the enclosing loop, and
 * finally to the stack. The oldest nodes of a full stack move to fold_overflow.h. If they repeat there, the stack grows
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
    struct node node; /* its count is that of the current iteration */
    uint64_t usual;   /* the count in every iteration from `since` on */
    uint64_t since;
    ref earlier;  /* a column of the counts before `since` */
    bool looped;  /* the symbol is a body or has run more than once, so it may also run zero times */
    bool skipped; /* it has run zero times */
};

struct body {
    struct symbol symbol;
    uint64_t length, iterations;
    uint64_t unusual; /* a count of the current iteration may differ from the usual count */
    uint64_t used;    /* the fold's `pushes` when it last ran */
    struct position positions[];
};

struct fold_frame {
    ref body;
    uint32_t at;
};

struct fold {
    struct fold_overflow overflow;
    uint64_t overflowed; /* how many of the stack's first nodes are already in the overflow */
    struct vector stack; /* of nodes */
    struct position open;
    uint64_t depth;
    struct fold_frame frames[FOLD_DEEPEST];
    uint64_t ahead; /* how many positions the cursor is past the innermost frame's, perhaps over many iterations */

    /* The members below serve only for searching and prediction, and are not logged. */
    struct position *current, *last; /* the cursor's position, and the last position of that body */
    struct position *again;          /* its first position, if going there changes only `ahead`; else `nowhere` */
    struct position nowhere;         /* matches no token, which spares the fast path a test for NULL */
    uint64_t pushes, longest_period;
    struct vector waiting;
    struct period_detector detector;
    struct table bodies;
};

/* Call this to initialise a zeroed fold. A later call turns off the prediction of the next token. */
void fold_forget_cursor(struct fold *fold);

/* Appends the token if it repeats the previous one or is the next in the innermost loop, and returns whether it did.
 * One store changes the image. */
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

/* The next thing to try if fold_continue() fails. It also handles an unusual count, and a new iteration that must reset
 * a count. It never allocates. The arena's last transaction must have been committed. */
bool fold_follow(struct arena *arena, struct fold *fold, ref token);
/* Appends any token. If the stack is full, this commits the arena's transaction first. */
void fold_push(struct arena *arena, struct fold *fold, ref token);

/* Visits the whole stream as nodes, unfinished iterations included. Reads only the logged state of `arena`. */
void fold_visit(const struct arena *arena, const struct fold *fold, struct arena *spare, node_visitor *visit,
                void *context);
/* Returns how many of a body's iterations have finished. */
uint64_t fold_iterations(const struct arena *arena, const struct fold *fold, const struct body *body);
/* Returns the stored series of a position's counts, one for each finished iteration. */
struct slice fold_counts(const struct arena *arena, const struct position *position, uint64_t iterations,
                         struct arena *out);
