/* A trace as loops: which ranks make which calls, how often, and a formula for each parameter. It is what `rondo dump
 * --loops` prints. Build with `pkg-config --cflags --libs rondo-reader`.
 *
 *     rondo_model *model = rondo_model_open(trace, &error);
 *     for (const rondo_group *group; (group = rondo_model_next_group(model)) != NULL;)
 *         for (const rondo_node *node = group->nodes; node != NULL; node = node->next)
 *             puts(node->function != NULL ? node->function->name : "a loop");
 *
 * To get a rank's calls, take each group that has the rank, and run its nodes in order. A node runs as often as its
 * trip count says, and a loop runs its children each time. Every formula has been proved for all its ranks and
 * iterations; where none could be, the model gives a range or says that it does not know.
 *
 * The model owns all that it returns. A group, and all that is reached from it, is valid until the next group is asked
 * for. One thread at a time may use a model. Later releases may add members at the end of a structure, unless it is an
 * array element. */
#ifndef RONDO_MODEL_H
#define RONDO_MODEL_H

#include <rondo/trace.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct rondo_model rondo_model;
typedef struct rondo_rank_set rondo_rank_set;

enum { RONDO_AXES = 3, RONDO_LEVELS = 56 };

/* The job's ranks as a grid: rank = (x * sizes[1] + y) * sizes[2] + z. An axis beyond `dimensions` has the size 1. */
typedef struct rondo_grid {
    int dimensions;
    int64_t sizes[RONDO_AXES];
    bool periodic[RONDO_AXES];
} rondo_grid;

/* A call, which may be repeated, or a loop. */
typedef struct rondo_node {
    const struct rondo_node *next, *children;
    const rondo_rank_set *ranks;    /* the others skip it */
    size_t index;                   /* below its group's node_count */
    size_t level;                   /* the number of loops around it, below RONDO_LEVELS */
    const rondo_function *function; /* NULL for a loop, which has none of the members below */
    const rondo_site *site;
    size_t token;
    int depth;
} rondo_node;

/* The calls that one thread makes on some ranks. A thread may have several groups, which come in order. */
typedef struct rondo_group {
    const rondo_rank_set *ranks;
    int thread;
    const rondo_node *nodes; /* the first at the top level */
    size_t node_count;       /* at all levels */
} rondo_group;

typedef enum rondo_variable {
    RONDO_ITERATION, /* of the node at a level, from 0 */
    RONDO_RUNS,      /* see rondo_point */
    RONDO_ITEM,      /* the index in an array */
    RONDO_RANK,
    RONDO_X,
    RONDO_Y,
    RONDO_Z,
} rondo_variable;

/* (variable + shift) / divisor % modulus, or the item of `table` that has this index. */
typedef struct rondo_factor {
    rondo_variable variable;
    size_t level; /* for RONDO_ITERATION */
    uint64_t shift, divisor;
    uint64_t modulus;  /* 0 for none */
    size_t table_size; /* 0 for none */
    const int64_t *table;
} rondo_factor;

/* The scale times the factors. */
typedef struct rondo_term {
    int64_t scale;
    size_t factor_count;
    rondo_factor factors[2];
} rondo_term;

/* What the sum of a formula's constant and terms says about the value. */
typedef enum rondo_form {
    RONDO_UNKNOWN,
    RONDO_RANGE,   /* there are no terms, and the value lies from `constant` to `highest` */
    RONDO_FOLLOWS, /* an offset that is where the previous read, write or seek on the file ended */
    RONDO_EXACT,   /* the sum is the value */
    /* The forms of a peer. A sum above RONDO_NAMED_PEER / 2 is RONDO_NAMED_PEER plus the code of a named constant. */
    RONDO_PEER_RANK,      /* the sum is the peer */
    RONDO_PEER_DISTANCE,  /* the caller's rank in the communicator, plus the sum */
    RONDO_PEER_ROTATION,  /* the same, modulo the communicator's size */
    RONDO_PEER_MASK,      /* the caller's rank XOR the sum */
    RONDO_PEER_DIRECTION, /* the neighbour in the grid, or MPI_PROC_NULL if there is none; see RONDO_STEP() */
} rondo_form;

#define RONDO_NAMED_PEER ((int64_t)1 << 40)
/* How far a direction leads along an axis: -1, 0 or 1. */
#define RONDO_STEP(direction, axis) ((direction) / ((axis) == 0 ? 9 : (axis) == 1 ? 3 : 1) % 3 - 1)

typedef struct rondo_formula {
    const rondo_rank_set *ranks;
    rondo_form form;
    int64_t constant, highest;
    size_t term_count;
    const rondo_term *terms;
} rondo_formula;

/* A trip count or a parameter, as formulas for disjoint sets of ranks. Nothing is known about other ranks. */
typedef struct rondo_value {
    size_t formula_count;
    const rondo_formula *formulas;
} rondo_value;

/* Where to evaluate a value. */
typedef struct rondo_point {
    int64_t rank;
    const uint64_t *iterations; /* by level. A parameter also needs its own node's; a trip count does not */
    uint64_t
        runs; /* on this rank: the node's earlier calls, or for a trip count how often the node was reached before */
    uint64_t item;
} rondo_point;

/* Returns NULL on failure, with the cause in `error`. The trace must outlive the model. */
rondo_model *rondo_model_open(const rondo_trace *trace, rondo_error *error);
void rondo_model_close(rondo_model *model);
/* Returns why a function of the model failed, or NULL. After a failure the model returns no more groups or values. */
const char *rondo_model_error(const rondo_model *model);
/* Returns NULL if the peers form no grid. */
const rondo_grid *rondo_model_grid(const rondo_model *model);
/* Returns NULL on an error, or after the last group. The next call then starts again with the first. */
const rondo_group *rondo_model_next_group(rondo_model *model);

bool rondo_rank_set_has(const rondo_rank_set *set, int64_t rank);
int64_t rondo_rank_set_count(const rondo_rank_set *set);
/* Returns the lowest rank above `rank`, or -1. Start with -1. */
int64_t rondo_rank_set_next(const rondo_rank_set *set, int64_t rank);

/* These return NULL on an error, or if the model does not have the value. */
const rondo_value *rondo_node_trips(rondo_model *model, const rondo_node *node);
/* What rondo_arg.value holds, so the length of an array. The model has the arguments that are numbers, handles, peers
 * or arrays of numbers and handles, and the derived parameters for the offset, the shortfall and the error. */
const rondo_value *rondo_node_param(rondo_model *model, const rondo_node *node, size_t param);
/* An item of an array. Its formulas may serve other items too, through RONDO_ITEM. */
const rondo_value *rondo_node_item(rondo_model *model, const rondo_node *node, size_t param, uint64_t item);
/* Number `index` in a path, which rondo_node_pattern() shows as a #. */
const rondo_value *rondo_node_path_number(rondo_model *model, const rondo_node *node, size_t param, size_t index);
/* The path of a parameter that names a file, with # for each number and ? for other parts that may vary. The
 * next call of this function or of rondo_node_text_at() overwrites it. */
const char *rondo_node_pattern(rondo_model *model, const rondo_node *node, size_t param);

/* Returns the formula for a rank, or NULL. */
const rondo_formula *rondo_value_formula(const rondo_value *value, int64_t rank);
/* Sets `result` to the value at a point, with a peer as a rank. Returns false if no formula gives it exactly. */
bool rondo_value_at(const rondo_value *value, const rondo_point *point, int64_t *result);
/* Returns what rondo_arg.text holds at a point, or NULL if that is NULL or not known. It lasts as a pattern does. */
const char *rondo_node_text_at(rondo_model *model, const rondo_node *node, size_t param, const rondo_point *point);

/* A loop around some like calls. */
typedef struct rondo_rounds {
    uint64_t count;
    int64_t offset_step;
} rondo_rounds;

/* Calls of one token that differ only in their rank, offset and time. A known offset is that of `call`, plus each
 * loop's step times its round, plus `rank_step` times the distance from the first rank. */
typedef struct rondo_like_calls {
    const rondo_call *call; /* the first on the first rank; it has only the chosen parameters */
    size_t loop_count, rank_count;
    const rondo_rounds *loops; /* outermost first */
    const uint32_t *ranks;     /* ascending */
    int64_t rank_step;
    uint64_t count; /* on each rank */
    double seconds; /* of each call */
    /* When the first began and the last ended, in seconds into the job. Without exact times, these are estimates. */
    double start, end;
} rondo_like_calls;

/* Visits every call of a trace, taking loops whole and like ranks together where it can, so that the time follows the
 * size of the file. It needs no open model. `params` is as `alike` is for rondo_cursor_batches(), but may also choose
 * offsets and texts. The request arrays of MPI_Waitany and the like cannot be chosen. A thread's calls come in the
 * order of each `call`. With exact times, each call comes by itself. Returns false
 * on an error, with the cause in `error`. */
bool rondo_visit_calls(const rondo_trace *trace, const uint32_t *params,
                       void (*visit)(const rondo_like_calls *calls, void *context), void *context, rondo_error *error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
