/* Implements the groups, nodes and rank sets of <rondo/model.h>. */
#include "base/error.h"
#include "base/sort.h"
#include "model/loops/public_model.h"

#include <stdlib.h>

void *model_fail(rondo_model *model)
{
    if (model->error == NULL)
        model->error = model->arena.error != NULL ? model->arena.error : loops_error(&model->loops);
    return NULL;
}

static int by_stream_number(const void *left, const void *right)
{
    const struct rank_group *a = *(const struct rank_group *const *)left, *b = *(const struct rank_group *const *)right;
    return compare_numbers(a->stream.number, b->stream.number);
}

static void list_groups(rondo_model *model)
{
    struct arena *arena = &model->loops.arena;
    for (const struct rank_group *group = model->loops.first_group; group != NULL; group = group->next)
        *VECTOR_PUSH(arena, &model->groups, const struct rank_group *) = group;
    sort_items(arena, arena_at(arena, model->groups.items), model->groups.count, sizeof(void *), by_stream_number);
}

static void *build(rondo_model *model)
{
    if (!MODEL_TRY(model))
        return model_fail(model);
    loops_gather_streams(&model->loops);
    list_groups(model);
    return model;
}

rondo_model *rondo_model_open(const rondo_trace *trace, rondo_error *error)
{
    rondo_model *model = calloc(1, sizeof *model);
    if (model != NULL && loops_open(&model->loops, trace, NULL) && arena_open(&model->arena, false)) {
        model->arena.limit = model->loops.arena.limit;
        model->arena.escape = &model->loops.jump;
        if (build(model) != NULL)
            return model;
    }
    if (error != NULL)
        set_error(error, "%s", model != NULL && model->error != NULL ? model->error : ARENA_NO_MEMORY);
    rondo_model_close(model);
    return NULL;
}

void rondo_model_close(rondo_model *model)
{
    if (model == NULL)
        return;
    arena_close(&model->arena);
    loops_close(&model->loops);
    free(model);
}

const char *rondo_model_error(const rondo_model *model)
{
    return model->error;
}

const rondo_grid *rondo_model_grid(const rondo_model *model)
{
    return model->loops.grid.dimensions > 0 ? &model->loops.grid : NULL;
}

const rondo_rank_set *model_rank_set(rondo_model *model, const int64_t *samples, size_t count)
{
    if (model->group.ranks != NULL && count == model->group.ranks->count)
        return model->group.ranks;
    rondo_rank_set set = {&model->loops.boxes, count, arena_copy(&model->arena, samples, count * sizeof *samples)};
    return arena_copy(&model->arena, &set, sizeof set);
}

static const rondo_node *nodes_of(rondo_model *model, const struct entry *entry)
{
    struct loops *loops = &model->loops;
    const rondo_node *first = NULL;
    for (const rondo_node **link = &first; entry != NULL; entry = entry->next) {
        if (entry->count.member_count == 0)
            continue;
        struct model_node *node = ARENA_NEW(&model->arena, struct model_node, 1);
        node->entry = entry;
        node->public.index = model->group.node_count++;
        node->public.level = entry->level;
        node->public.ranks =
            model_rank_set(model, cell_ranks(loops, model->source, &entry->count), entry->count.member_count);
        arena_reset(&loops->scratch);
        node->public.children = nodes_of(model, entry->children);
        if (entry->is_call) {
            node->public.function = &token_function(loops->trace, entry->entity)->public;
            node->public.site = token_site(loops->trace, entry->entity);
            node->public.token = entry->entity;
            node->public.depth = token_depth(loops->trace, entry->entity);
        }
        *link = &node->public;
        link = &node->public.next;
    }
    return first;
}

static void show_group(rondo_model *model, const struct rank_group *source)
{
    arena_reset(&model->arena);
    model->values = (struct table){0};
    model->text_room = 0;
    model->source = source;
    loops_load(&model->loops, source);
    model->group = (rondo_group){.thread = source->stream.thread};
    model->group.ranks =
        model_rank_set(model, VECTOR_ITEMS(&model->loops.arena, &source->ranks, int64_t), source->ranks.count);
    model->group.nodes = nodes_of(model, source->entries);
}

const rondo_group *rondo_model_next_group(rondo_model *model)
{
    if (!MODEL_TRY(model))
        return model_fail(model);
    while (model->next_group < model->groups.count) {
        show_group(model,
                   VECTOR_ITEMS(&model->loops.arena, &model->groups, const struct rank_group *)[model->next_group++]);
        if (model->group.nodes != NULL)
            return &model->group;
    }
    model->next_group = 0;
    return NULL;
}

bool rondo_rank_set_has(const rondo_rank_set *set, int64_t rank)
{
    if (set->count == 0 || rank < set->samples[0] || rank > set->samples[set->count - 1])
        return false;
    int64_t sample = rank_boxes_sample(set->boxes, rank);
    return set->samples[FIRST_INDEX_WHERE(i, 0, set->count - 1, set->samples[i] >= sample)] == sample;
}

int64_t rondo_rank_set_count(const rondo_rank_set *set)
{
    return (int64_t)rank_boxes_total(set->boxes, set->samples, set->count);
}

int64_t rondo_rank_set_next(const rondo_rank_set *set, int64_t rank)
{
    if (set->count == 0 || rank >= set->samples[set->count - 1])
        return -1;
    return rank < set->samples[0] ? set->samples[0] : rank_boxes_next(set->boxes, set->samples, set->count, rank);
}
