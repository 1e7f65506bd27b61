/* The inside of <rondo/model.h>, which shows the entries and cells of a loop tree as nodes and values. */
#pragma once

#include "model/loops/loop_tree.h"

struct rondo_rank_set {
    const struct rank_boxes *boxes;
    size_t count;
    const int64_t *samples; /* ascending */
};

struct rondo_model {
    struct loops loops;
    const char *error;
    struct vector groups; /* of const struct rank_group *, with each thread's in order */
    size_t next_group;

    /* For the current group. */
    struct arena arena;
    const struct rank_group *source;
    rondo_group group;
    struct table values; /* by cell */
    char *text;
    size_t text_room;
};

struct model_node {
    rondo_node public;
    const struct entry *entry;
};

/* Use as `if (!MODEL_TRY(model)) return model_fail(model);`. */
#define MODEL_TRY(model) ((model)->error == NULL && VIEW_TRY(&(model)->loops.view, (model)->loops.jump))
/* Notes the cause of a failure, and returns NULL. */
void *model_fail(rondo_model *model);
/* Returns a set with a copy of these members of the current group. */
const rondo_rank_set *model_rank_set(rondo_model *model, const int64_t *samples, size_t count);
