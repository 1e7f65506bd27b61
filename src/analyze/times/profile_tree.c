#include "analyze/times/profile_tree.h"

#include "analyze/source/source_lines.h"
#include "base/command/units.h"
#include "base/sort.h"

#include <math.h>

struct step_nodes {
    struct profile_node *calls, *gaps;
};

static struct arena *arena_of(const struct profile_tree *tree)
{
    return &tree->profile->analysis->lasting;
}

/* `identity` tells apart the children of one kind and name. */
static struct profile_node *child_of(struct profile_tree *tree, struct profile_node *parent, struct profile_node like,
                                     uint64_t identity)
{
    struct arena *arena = arena_of(tree);
    uint64_t key =
        hash_bytes(like.name, strlen(like.name), hash_pair(hash_pair((uintptr_t)parent, identity), like.kind));
    if (table_get(arena, &tree->nodes, key) == 0) {
        like.parent = parent;
        like.next = parent->children;
        like.least = INFINITY;
        parent->children = arena_copy(arena, &like, sizeof like);
        table_put(arena, &tree->nodes, key, arena_ref(arena, parent->children));
    }
    return arena_at(arena, (ref)table_get(arena, &tree->nodes, key));
}

static rondo_source source_of(struct arena *arena, const struct stack_place *place)
{
    if (place == NULL)
        return (rondo_source){0};
    return (rondo_source){place->file != NULL ? arena_printf(arena, "%s:%d", place->file, place->line) : place->address,
                          place->function, place->file, .line = place->line};
}

/* A function's source is the line of the first call that is seen in it. */
static struct profile_node *function_at(struct profile_tree *tree, struct profile_node *top,
                                        const struct call_stack *stack, size_t depth)
{
    for (size_t i = 0; i < depth; i++) {
        top = child_of(tree, top, (struct profile_node){NODE_FUNCTION, .name = place_name(stack->places[i])}, 0);
        if (top->source.text == NULL && stack->places[i]->file != NULL)
            top->source = source_of(arena_of(tree), stack->places[i]);
    }
    return top;
}

static struct step_nodes *nodes_of(struct profile_tree *tree, const struct step *step)
{
    while (tree->by_step.count <= step->index)
        *VECTOR_PUSH(arena_of(tree), &tree->by_step, struct step_nodes) = (struct step_nodes){NULL, NULL};
    return &VECTOR_ITEMS(arena_of(tree), &tree->by_step, struct step_nodes)[step->index];
}

static const struct step *shown_outer(const struct step *step)
{
    const struct step *outer = step->outer;
    while (outer != NULL && (outer->flags & STEP_HIDDEN))
        outer = outer->outer;
    return outer;
}

static struct profile_node *node_of_calls(struct profile_tree *tree, const struct step *step)
{
    if (nodes_of(tree, step)->calls != NULL)
        return nodes_of(tree, step)->calls;
    const struct call_stack *stack = stack_of_token(tree->places, step->token);
    const struct step *outer = shown_outer(step);
    struct profile_node *parent =
        outer != NULL ? node_of_calls(tree, outer)
                      : function_at(tree, step->flags & STEP_ASIDE ? tree->aside : tree->root, stack, stack->depth);
    struct profile_node like = {NODE_CALL, step->token->facts->function->name,
                                .source = *source_lines_locate(tree->profile->analysis, step->token->site)};
    return nodes_of(tree, step)->calls =
               child_of(tree, parent, like, stack->depth == 0 ? 0 : (uintptr_t)stack->places[stack->depth - 1]);
}

static struct profile_node *node_of_gaps(struct profile_tree *tree, const struct step *step)
{
    if (nodes_of(tree, step)->gaps != NULL)
        return nodes_of(tree, step)->gaps;
    struct arena *arena = arena_of(tree);
    struct stretch_place place = stretch_place_of(tree->places, step);
    struct profile_node like = {NODE_COMPUTATION, arena_printf(arena, "%s %s", stretch_kind(step), place.text),
                                source_of(arena, place.from), .until = source_of(arena, place.to)};
    return nodes_of(tree, step)->gaps = child_of(tree, function_at(tree, tree->root, place.stack, place.depth), like,
                                                 hash_pair((uintptr_t)place.from, (uintptr_t)place.to));
}

static void add_to_node(struct profile_tree *tree, struct profile_node *node, const double spent[SPENT_KINDS],
                        double ranks)
{
    double sum = 0;
    for (enum spent kind = 0; kind < SPENT_KINDS; kind++) {
        node->spent[kind] += ranks * spent[kind];
        sum += spent[kind];
    }
    if (node->own == 0 && sum > 0)
        *VECTOR_PUSH(arena_of(tree), &tree->touched, struct profile_node *) = node;
    node->own += sum;
}

static void add_to_path(struct profile_tree *tree, struct profile_node *node, const double spent[SPENT_KINDS],
                        double ranks)
{
    for (; node != NULL; node = node->parent)
        add_to_node(tree, node, spent, ranks);
}

/* The time of a call beneath another is of the same kind as that call's, unless it is waiting. */
static void add_calls(struct profile_tree *tree, const struct own_step *own, double ranks)
{
    double spent[SPENT_KINDS] = {0};
    const struct step *outermost = own->step;
    while (shown_outer(outermost) != NULL)
        outermost = shown_outer(outermost);
    step_split_calls(outermost, &own->times, spent);
    struct profile_node *node = node_of_calls(tree, own->step);
    node->calls += ranks * own->times.calls;
    (outermost == own->step ? add_to_path : add_to_node)(tree, node, spent, ranks);
}

static void take(const struct rank_times *rank, const struct own_step *steps, size_t count, void *data)
{
    struct profile_tree *tree = data;
    const struct filter *filter = tree->profile->analysis->filter;
    bool has_gaps = filter->layers == 0 && !filter->has_pattern;
    double ranks = (double)rank->admitted;
    for (const struct own_step *own = steps; own < steps + count; own++) {
        if (own->step->token != NULL && !(own->step->flags & STEP_HIDDEN))
            add_calls(tree, own, ranks);
        double spent[SPENT_KINDS] = {0};
        step_split_gaps(own->step, &own->times, spent);
        if (has_gaps && own->times.gaps > 0)
            add_to_path(tree, node_of_gaps(tree, own->step), spent, ranks);
    }
    struct profile_node **touched = VECTOR_ITEMS(arena_of(tree), &tree->touched, struct profile_node *);
    for (; tree->touched.count > 0; tree->touched.count--, touched++) {
        struct profile_node *node = *touched;
        node->slowest_rank = node->own > node->most ? rank->first_admitted : node->slowest_rank;
        node->most = fmax(node->most, node->own);
        node->least = fmin(node->least, node->own);
        node->seconds += ranks * node->own;
        node->ranks += ranks;
        node->own = 0;
    }
}

static void begin(const struct time_profile *profile, void *data)
{
    struct profile_tree *tree = data;
    *tree = (struct profile_tree){profile, .places = step_places_open(profile)};
    tree->root =
        arena_copy(arena_of(tree), &(struct profile_node){.name = "job", .least = INFINITY}, sizeof *tree->root);
    tree->aside = arena_copy(arena_of(tree), tree->root, sizeof *tree->root);
    tree->aside->name = "other threads, and calls after MPI_Finalize";
}

static int longest_first(const void *left, const void *right)
{
    const struct profile_node *a = *(struct profile_node *const *)left, *b = *(struct profile_node *const *)right;
    return a->seconds != b->seconds ? compare_descending(a->seconds, b->seconds) : strcmp(a->name, b->name);
}

static void finish_node(struct profile_tree *tree, struct profile_node *node)
{
    struct arena *arena = &tree->profile->analysis->arena;
    double ranks = tree->profile->admitted;
    node->least = node->ranks < ranks || node->ranks == 0 ? 0 : node->least;
    node->seconds = ratio_of(node->seconds, ranks);
    node->calls = ratio_of(node->calls, ranks);
    for (enum spent kind = 0; kind < SPENT_KINDS; kind++)
        node->spent[kind] = ratio_of(node->spent[kind], ranks);
    struct vector all = {0};
    for (struct profile_node *child = node->children; child != NULL; child = child->next) {
        finish_node(tree, child);
        *VECTOR_PUSH(arena, &all, struct profile_node *) = child;
    }
    struct profile_node **children = VECTOR_ITEMS(arena, &all, struct profile_node *);
    sort_items(arena, (void *)children, all.count, sizeof(void *), longest_first);
    for (node->children = NULL; all.count-- > 0; node->children = children[all.count])
        children[all.count]->next = node->children;
}

const struct profile_tree *profile_tree_build(struct analysis *analysis)
{
    struct profile_tree *tree = ARENA_NEW(&analysis->lasting, struct profile_tree, 1);
    if (time_profile_build(analysis, &(struct step_observer){begin, take, tree}) == NULL)
        return NULL;
    finish_node(tree, tree->root);
    finish_node(tree, tree->aside);
    return tree;
}
