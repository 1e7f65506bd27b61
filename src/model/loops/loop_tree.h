/* The structures behind rondo_print_loops(), which lists a trace as loops. It works in four steps:
 *
 * 1. Each root, the top level of a stream, unfolds into a tree of lines (loop_tree.c).
 * 2. Ranks with similar trees form a rank group, and their lines share the entries of one listing (align_ranks.c).
 * 3. Each stream adds a formula to every cell, or number, of its lines' entries (stream_formulas.c).
 * 4. The formulas of a cell are combined over the ranks (rank_formulas.c), and printed (listing.c and print_*.c). */
#pragma once

#include "format/reader/stream_view.h"
#include "model/call_printer.h"
#include "model/loops/formula.h"

/* One formula that consecutive members of a rank group share. */
struct sample {
    uint64_t first, count;
    int64_t constant;
    const struct formula *rest; /* the formula with a constant of zero, so that ranks can share it */
};

/* One number of a line, on every rank that runs the line. */
struct cell {
    struct vector samples;
    uint64_t member_count;
};

/* The cells that a parameter has, by its coding. Any other parameter has one cell for each column. */
enum { PEER_AS_RANK, PEER_AS_DISTANCE, PEER_AS_ROTATION, PEER_AS_MASK, PEER_CELLS };
enum { OFFSET_FOLLOWS, OFFSET_VALUE, OFFSET_CELLS };
enum { FILE_SLOT, FILE_COLUMNS };
/* After the length, an array has one cell for each column of all its items, and then of each item if it is short. */
enum { ARRAY_LENGTH, ARRAY_ITEMS, SHORT_ARRAY = 8 };

/* Added to a named peer such as MPI_ANY_SOURCE, to tell its negative code from a negative distance. */
#define PEER_NAMED ((int64_t)1 << 40)
#define PADDING_MIXED INT64_MAX

struct argument {
    struct cell *cells;
    bool outside_world; /* a peer in a communicator that numbers its ranks differently */
};

/* A call or a loop in the listing. */
struct entry {
    bool is_call;
    size_t entity, level;
    struct entry *next, *children;
    struct cell count;
    struct argument *arguments;
};

/* One occurrence of a symbol (a call or a loop body) in a root's tree. */
struct line {
    bool is_call;
    size_t entity, level;
    size_t position;           /* in the parent, or the root */
    struct line *parent, *end; /* its children follow it, up to `end` */
    struct entry *entry;

    /* For the selected stream. */
    struct formula *trips; /* NULL if it never runs */
    struct space space;    /* of its calls or iterations */
    uint64_t steady_trips; /* 0 unless its trip count and those of the loops around it are constant */
    uint64_t per_iteration;
};

/* A thread, and the number of one of its streams. */
struct thread_stream {
    int thread;
    uint32_t number;
};

struct rank_group {
    struct thread_stream stream;
    size_t entry_count, call_count;
    struct entry *entries;
    struct vector ranks; /* of int64_t: the members */
    struct rank_group *next, *previous;
};

struct tree {
    size_t root, line_count;
    struct line *lines;
    struct line **by_entity; /* the lines of each top-level loop, with bodies before their contents */
    struct rank_group *group;
};

struct loops {
    const rondo_trace *trace;
    rondo_loop_filter filter;
    jmp_buf jump;
    struct view view;
    struct thread_stream selected; /* of the selected stream */
    struct arena arena;            /* rank groups and cells */
    struct arena scratch;          /* for one line of output */
    struct rank_group *first_group, *last_group;
    struct table trees, strings;
    uint64_t comparisons; /* spent on aligning trees */

    /* For the selected stream. */
    struct table parsed;
    uint64_t *consumed, *pending; /* by entity */
};

/* Adds every stream that the filter admits. */
void loops_gather_streams(struct loops *loops);
/* Returns the tree of the selected stream. */
struct tree *loops_tree(struct loops *loops);
/* Gives a new tree its rank group, and its lines their entries. */
void loops_align(struct loops *loops, struct tree *tree);
/* Finds the trips and space of each line in the selected stream. */
void loops_place_lines(struct loops *loops, struct tree *tree);
const struct series *loops_series(struct loops *loops, size_t entity, size_t field);
/* Adds the selected stream to its rank group and cells, unless the filter rejects all its calls. */
void loops_gather(struct loops *loops, struct tree *tree);
/* Returns the width to which a number in a name is padded with zeros: negative for none, or PADDING_MIXED. */
int64_t cell_padding(const struct loops *loops, const struct cell *cell);

static inline bool param_has_name(const struct param_layout *param)
{
    return param->kind->coding == CODING_PATH || param->kind->coding == CODING_OPEN_FILE;
}

/* Returns the name entity of a parameter that has one. */
static inline size_t token_name(const struct loops *loops, size_t token, size_t param)
{
    size_t name = TOKEN_NAMES;
    while (param-- > 0)
        name += param_has_name(&token_function(loops->trace, token)->layout.params[param]);
    return loops->trace->calls.entities[token].refs[name];
}

/* The parameter that is zero unless the call failed, or -1. */
static inline int failure_param(const struct function *function)
{
    int result = function->public.result_param;
    if (function->public.errno_param >= 0)
        return function->public.errno_param;
    return result >= 0 && strcmp(function->params[result].kind, "error") == 0 ? result : -1;
}

static inline const struct sample *cell_samples(const struct loops *loops, const struct cell *cell)
{
    return VECTOR_ITEMS(&loops->arena, &cell->samples, struct sample);
}

/* A number as a function of the rank: the constant, plus what the form says. */
struct rank_formula {
    enum {
        RANK_ITSELF,   /* scale * rank */
        RANK_QUOTIENT, /* scale * (rank / divisor) + remainder_scale * (rank % divisor) */
        RANK_CUBE,     /* the same, but the quotient wraps at `rows`; plane_scale * (rank / divisor / rows) */
        RANK_ROTATED,  /* scale * ((rank + divisor) % rows), where rows is the number of ranks */
    } form;
    int64_t constant, scale, remainder_scale, plane_scale;
    int64_t divisor, rows;
};

/* A formula that some ranks share, with the way in which its constant and scales depend on the rank. */
struct alternative {
    struct formula formula;
    struct rank_formula constant, scales[MOST_TERMS];
    size_t rank_count;
    int64_t *ranks; /* ascending; NULL if the cell has no other alternative */
};

struct alternatives {
    size_t count;
    struct alternative *items;
};

/* Returns the formulas that cover a cell's ranks. The result lives in loops->scratch. */
struct alternatives cell_alternatives(struct loops *loops, const struct rank_group *group, const struct cell *cell);
int64_t *cell_ranks(struct loops *loops, const struct rank_group *group, const struct cell *cell);

enum { MOST_RANGES = 12 };

/* A set of ranks as ranges. `left_out` counts the ranks that did not fit. */
struct rank_list {
    size_t range_count, rank_count, left_out;
    struct range {
        int64_t first, stride;
        size_t count;
    } ranges[MOST_RANGES];
};

struct rank_list rank_list_of(struct arena *scratch, const int64_t *ranks, size_t count);
/* Prints "rank 3" or "ranks 0-15,20-60:4". */
void put_ranks(struct printer *printer, struct rank_list list);
