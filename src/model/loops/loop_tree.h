/* The loop tree of a trace, which <rondo/model.h> and rondo_print_loops() show. It is built in these steps:
 *
 * 1. The peers may show a process grid (find_grid.c). In a wide job, a few ranks then stand for all (rank_boxes.h).
 * 2. Each root, the top level of a stream, unfolds into a tree of lines (loop_tree.c), and each line learns which
 *    stored values it reads (place_lines.c). In a grid, loops over neighbours are unrolled (split_halos.c,
 *    unroll_halos.c and reroll_loops.c).
 * 3. Ranks with similar trees form a rank group, and their lines share the entries of one listing (align_ranks.c).
 * 4. Each stream adds a formula to every cell, or number, of its lines' entries (stream_formulas.c).
 * 5. The formulas of a cell are combined over the ranks when they are needed (rank_formulas.c).
 *
 * "Members" and lists of ranks hold only sampled ranks. rank_boxes_total() says how many those stand for. */
#pragma once

#include "format/reader/stream_view.h"
#include "model/call_printer.h"
#include "model/loops/formula.h"
#include "model/loops/rank_boxes.h"

/* One formula that consecutive members of a rank group share. */
struct sample {
    uint32_t first, count;
    int64_t constant;
    const struct formula *rest; /* the formula with a constant of zero, stored once for all cells */
};

/* One number of a line, on every rank that runs the line. */
struct cell {
    struct {
        struct sample *items; /* with room up to the next power of two */
        uint32_t count;
    } samples;
    uint64_t member_count;
};

/* The cells that a parameter has, by its coding. Any other parameter has one cell for each column. */
enum { PEER_AS_DIRECTION, PEER_AS_RANK, PEER_AS_DISTANCE, PEER_AS_ROTATION, PEER_AS_MASK, PEER_CELLS };
enum { OFFSET_FOLLOWS, OFFSET_VALUE, OFFSET_CELLS };
enum { FILE_SLOT, FILE_COLUMNS };
/* After the length, an array has one cell for each column of all its items, and then of each item if it is short. */
enum { ARRAY_LENGTH, ARRAY_ITEMS, SHORT_ARRAY = 8 };

/* Added to a named peer such as MPI_ANY_SOURCE, to tell its negative code from a negative distance. */
#define PEER_NAMED RONDO_NAMED_PEER
#define PADDING_MIXED INT64_MAX

struct argument {
    struct cell *cells;
    bool outside_world; /* a peer in a communicator that numbers its ranks differently */
};

/* A call or a loop in the listing. */
struct entry {
    bool is_call;
    int8_t directions[2]; /* of its halo parameters, in order; see grid_geometry.h */
    int8_t served;        /* 1 + the direction in whose trip of an unrolled loop it lies, or 0 */
    size_t entity, level; /* a loop's entity is a body, or the token that it repeats */
    uint64_t trees;       /* bit n % 64 is set if the nth tree of its group has it */
    int64_t type_size;    /* of a file access, from entry_shares.c; negative if it varies, and 0 if unknown */
    struct entry *next, *children;
    struct cell count;
    struct argument *arguments;
    /* Shares of the run, summed over `ranks` ranks; see entry_shares.h. */
    struct {
        float ranks, all;
        float outer;           /* the part of `all` that is not beneath another call of the listing */
        float before, between; /* the computation before it, and that between its iterations, which is part of `all` */
    } shares;
};

/* One occurrence of a symbol (a call or a loop body) in a root's tree. */
struct line {
    bool is_call;
    int8_t directions[2];
    bool is_cut; /* a loop that was split or peeled, which keeps its fixed_trips */
    int8_t served;
    uint8_t copies, copy; /* a loop's children are so many copies of its body; which of them this line is in */
    size_t entity, level;
    size_t position;           /* in the parent, or the root */
    struct line *parent, *end; /* its children follow it, up to `end` */
    struct entry *entry;
    const struct line *original; /* in an unrolled tree, the line that it is a copy of */

    /* For the selected stream. */
    const struct formula *trips; /* NULL if it never runs */
    struct space space;          /* of its calls or iterations */
    uint64_t fixed_trips;        /* 0 unless its trip count is constant */
    uint64_t per_iteration;
};

/* A thread, and the number of one of its streams. */
struct thread_stream {
    int thread;
    uint32_t number;
};

/* Call loops_load() before reading a group's entries. */
struct rank_group {
    struct thread_stream stream;
    size_t entry_count, call_count, tree_count;
    size_t directed_count; /* the calls that have a direction */
    struct entry *entries;
    struct vector ranks;                /* of int64_t: the members */
    struct rank_group *next, *previous; /* in the listing, and in order of creation */
    const struct rank_group *whole;     /* the group itself, unless it is a later part of a long stream */

    /* Only for the parts of a long stream. */
    size_t root, first, end; /* the positions of the root that it holds */
    struct vector streams;   /* of uint64_t, by member */
};

/* The lines of the positions of a root from `first` up to `end`. */
struct tree {
    size_t root, first, end, line_count;
    struct line *lines;
    struct line **by_entity; /* the lines of each top-level loop, with bodies before their contents */
    struct rank_group *group;
};

struct loops {
    const rondo_trace *trace;
    rondo_loop_filter filter;
    jmp_buf jump;
    struct view view;
    struct arena arena;   /* rank groups, and the entries of short streams */
    struct arena part;    /* the entries of the loaded part of a long stream; free for other work until then */
    struct arena work;    /* for placing the lines of one tree in one stream */
    struct arena scratch; /* for one line of output */
    struct arena *cells;  /* `arena` or `part`, whichever holds the latest group to be loaded */
    struct rank_group *first_group, *last_group, *newest_group, *loaded;
    struct table roots, shapes, strings, formulas;
    uint32_t *line_counts; /* by entity: the lines that a symbol unfolds into */
    uint64_t comparisons;  /* spent on aligning trees */

    rondo_grid grid;       /* it has no dimensions if there is none */
    uint32_t *halo_params; /* by token: a mask of the peers that are the neighbours in the grid */
    bool has_null_peers;   /* some of those are MPI_PROC_NULL */
    struct rank_boxes boxes;

    /* If set, this is called for each stream that has been added to the cells. */
    void (*visit_tree)(struct loops *loops, const struct tree *tree, size_t member);
    void *tree_visitor;

    /* For the selected stream. */
    struct thread_stream selected;
    struct table parsed;
    uint64_t *consumed, *pending; /* by entity */
    size_t placed_end;            /* the position of the root up to which `consumed` counts */
};

/* Returns false if there is no memory. Call loops_close() in any case. The other functions fail by a jump, so start
 * with `if (!VIEW_TRY(&loops->view, loops->jump))`, and find the cause in loops_error(). */
bool loops_open(struct loops *loops, const rondo_trace *trace, const rondo_loop_filter *filter);
void loops_close(struct loops *loops);
const char *loops_error(const struct loops *loops);
/* Builds the groups from every stream that the filter admits. */
void loops_gather_streams(struct loops *loops);
/* Gives a group its entries. If it is part of a long stream, they last until another such part is loaded. */
void loops_load(struct loops *loops, const struct rank_group *group);

/* Sets loops->grid, and then calls loops_find_boxes(). */
void loops_find_grid(struct loops *loops);
void loops_find_boxes(struct loops *loops);

/* Fills loops->line_counts. */
void loops_measure_symbols(struct loops *loops);
size_t loops_line_count(const struct loops *loops, size_t root, size_t first, size_t end);
/* Returns the end of the positions from `first` on that have at most so many lines. It takes at least one. */
size_t loops_root_cut(const struct loops *loops, size_t root, size_t first, size_t lines);
struct tree loops_unfold(struct loops *loops, struct arena *arena, size_t root, size_t first, size_t end);
/* Fills tree->by_entity. */
void tree_sort_lines(struct arena *arena, struct tree *tree);

void loops_select(struct loops *loops, uint64_t stream);
const struct series *loops_series(struct loops *loops, size_t entity, size_t field);
/* Returns the first column of a parameter. */
const struct series *loops_param_series(struct loops *loops, size_t token, size_t param);
/* Finds the trips and space of each line in the selected stream. This resets loops->work. */
void loops_place_lines(struct loops *loops, struct tree *tree);
/* These return trips for a line, in loops->work. The first returns NULL if the line never runs. */
const struct formula *loops_trips(struct loops *loops, struct formula trips);
const struct formula *loops_constant(struct loops *loops, int64_t trips);
/* Returns a placed tree in which more trip counts are constant. It may lie in loops->part. */
struct tree loops_split_halos(struct loops *loops, struct tree tree);
/* Returns a placed tree's counterpart in which each call has one neighbour, in loops->work. */
struct tree loops_unroll_halos(struct loops *loops, const struct tree *tree);
/* Moves the trips that lie before and after the loops of an unrolled tree into them. */
void loops_reroll(struct loops *loops, struct tree *tree);

/* Gives a new tree its rank group, and its lines their entries. */
void loops_align(struct loops *loops, struct tree *tree);
/* The same for a group that has no entries and gets no other tree. */
void loops_copy_tree(struct loops *loops, struct rank_group *group, struct tree *tree);
/* Adds the selected stream to the cells, as a member of the tree's group. Returns false if the filter rejects all its
 * calls. */
bool loops_gather(struct loops *loops, struct tree *tree, size_t member);
/* Returns the width to which a number in a name is padded with zeros: negative for none, or PADDING_MIXED. */
int64_t cell_padding(const struct loops *loops, const struct cell *cell);

/* Returns where a line's trip counts are stored, given the space of its parent. */
static inline struct space counts_space(const struct line *line, struct space space)
{
    space.first += space.is_range_only ? 0 : line->copy;
    space.last += space.is_range_only ? 0 : line->copy;
    return space;
}

static inline uint32_t loops_halo_params(const struct loops *loops, size_t token)
{
    return loops->halo_params == NULL ? 0 : loops->halo_params[token];
}

/* Returns the name entity of a parameter that has one. */
static inline size_t token_name(const struct loops *loops, size_t token, size_t param)
{
    size_t name = TOKEN_NAMES;
    while (param-- > 0)
        name += param_takes_name(&token_function(loops->trace, token)->layout.params[param]);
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

/* Of the derived parameters, only those that say what happened have cells, and the place, which peers refer to. */
static inline bool param_has_cells(const struct function *function, size_t param)
{
    int index = (int)param;
    return !function->params[param].is_derived || index == failure_param(function) || index == function->shortfall ||
           index == function->offset || index == function->place;
}

static inline const struct sample *cell_samples(const struct loops *loops, const struct cell *cell)
{
    (void)loops;
    return cell->samples.items;
}

enum { MOST_LISTED_RANKS = 8 };

/* A number as a function of the rank: the constant, plus what the form says. */
struct rank_formula {
    enum {
        RANK_ITSELF,   /* scale * rank */
        RANK_QUOTIENT, /* scale * (rank / divisor) + remainder_scale * (rank % divisor) */
        RANK_CUBE,     /* the same, but the quotient wraps at `rows`; plane_scale * (rank / divisor / rows) */
        RANK_ROTATED,  /* scale * ((rank + divisor) % rows), where rows is the number of ranks */
        RANK_GRID,     /* each coordinate in the grid times its item of `numbers` */
        RANK_LISTED,   /* numbers[rank], of which there are `rows` */
    } form;
    int64_t constant, scale, remainder_scale, plane_scale;
    int64_t divisor, rows;
    int64_t numbers[MOST_LISTED_RANKS];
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
/* Returns the PEER_AS_... whose cell is easiest to read. */
int best_peer_form(struct loops *loops, const struct rank_group *group, const struct argument *argument);
/* Returns a cell with only the constants, if the ranks agree on the rest of the formula; else NULL. */
const struct cell *cell_starts(struct loops *loops, const struct cell *cell);

enum { MOST_RANGES = 12 };

/* A set of ranks as ranges. `left_out` counts the ranks that did not fit. */
struct rank_list {
    size_t range_count, rank_count, left_out;
    struct range {
        int64_t first, stride;
        size_t count;
    } ranges[MOST_RANGES];
};

/* Lists the ranks that these sampled ones stand for. */
struct rank_list rank_list_of(struct loops *loops, const int64_t *ranks, size_t count);
/* Prints "rank 3" or "ranks 0-15,20-60:4". */
void put_ranks(struct printer *printer, struct rank_list list);
/* Prints which ranks of a cell, or else of a group, are meant: "if x > 0" in a grid, or "on ranks 1-3". A single rank
 * is named, unless they call the neighbour in a `direction`. */
void put_rank_condition(struct printer *printer, struct loops *loops, const struct rank_group *group,
                        const struct cell *within, const int64_t *ranks, size_t count, int direction);
/* Prints the lines that define the grid and an empty one, or nothing if there is no grid. */
void put_process_grid(struct printer *printer, const struct loops *loops);
