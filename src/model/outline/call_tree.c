#include "model/outline/call_tree.h"

#include "base/sort.h"

struct pair {
    size_t from, to;
    double count, gaps;
};

static struct arena *arena_of(const struct call_tree *tree)
{
    return &tree->profile->view->arena;
}

static void add_pair(void *context, size_t from, size_t to, double count, double gaps)
{
    struct call_tree *tree = context;
    struct arena *arena = arena_of(tree);
    uint64_t key = (uint64_t)from << 32 | to, place = table_get(arena, &tree->pairs, key);
    if (place == 0) {
        *VECTOR_PUSH(arena, &tree->pair_list, struct pair) = (struct pair){from, to, 0, 0};
        table_put(arena, &tree->pairs, key, place = tree->pair_list.count);
    }
    struct pair *pair = VECTOR_ITEMS(arena, &tree->pair_list, struct pair) + place - 1;
    pair->count += count;
    pair->gaps += gaps;
}

/* A place may call several functions, through a pointer or on one line. `callee` tells those apart. */
static struct call_node *child_of(struct call_tree *tree, struct call_node *parent, const struct stack_place *place,
                                  uint64_t callee)
{
    struct arena *arena = arena_of(tree);
    uint64_t key = hash_pair(hash_pair((uintptr_t)parent, (uintptr_t)place), callee);
    ref known = (ref)table_get(arena, &tree->nodes, key);
    if (known != 0)
        return arena_at(arena, known);
    struct call_node *node = ARENA_NEW(arena, struct call_node, 1);
    *node = (struct call_node){.place = place, .parent = parent, .depth = parent->depth + 1};
    *(parent->children == NULL ? &parent->children : &parent->last_child->next) = node;
    parent->child_count++;
    table_put(arena, &tree->nodes, key, arena_ref(arena, node));
    return parent->last_child = node;
}

static struct call_node *leaf_of(const struct call_tree *tree, size_t entity)
{
    ref known = (ref)table_get(arena_of(tree), &tree->leaves, entity);
    return known == 0 ? NULL : arena_at(arena_of(tree), known);
}

static void add_cost(struct call_node *node, double cost)
{
    for (; node != NULL; node = node->parent)
        node->cost += cost;
}

static struct call_node *add_leaf(struct call_tree *tree, struct call_node *parent, const struct stack_place *place,
                                  const struct symbol_profile *token)
{
    const rondo_function *function = &token_function(tree->outline->trace, token->entity)->public;
    const char *file = profile_file(tree->profile, token);
    file = file == NULL ? NULL : call_stacks_intern(&tree->outline->stacks, file);
    /* Without a stack, as in an imported log, only the files tell the calls of a function apart. */
    struct call_node *leaf = child_of(
        tree, parent, place, hash_pair((uintptr_t)function, place == NULL && token->is_outer ? (uintptr_t)file : 0));
    leaf->file = leaf->function == NULL || leaf->file == file ? file : SEVERAL_FILES;
    leaf->function = function;
    leaf->calls += (double)token->count;
    leaf->bytes += profile_bytes(tree->profile, token);
    return leaf;
}

static void add_outer_token(struct call_tree *tree, const struct symbol_profile *token)
{
    const rondo_site *site = token_site(tree->outline->trace, token->entity);
    struct call_stack stack;
    struct call_node *node = &tree->top;
    call_stacks_find(&tree->outline->stacks, site, &stack);
    for (size_t i = 0; i < larger(stack.depth, 1); i++) {
        node = i + 1 < stack.depth ? child_of(tree, node, stack.places[i], (uintptr_t)stack.places[i + 1]->function)
                                   : add_leaf(tree, node, stack.depth == 0 ? NULL : stack.places[i], token);
        node->skips_frames |= (stack.skips >> i & 1) != 0;
        node->is_rooted |= i == 0 && !stack.is_cut;
    }
    add_cost(node, token->cost);
    table_put(arena_of(tree), &tree->leaves, token->entity, arena_ref(arena_of(tree), node));
    if (leaf_of(tree, site->index) == NULL)
        table_put(arena_of(tree), &tree->leaves, site->index, arena_ref(arena_of(tree), node));
}

/* A call beneath another has that call's site. */
static void add_inner_token(struct call_tree *tree, const struct symbol_profile *token)
{
    struct call_node *outer = leaf_of(tree, token_site(tree->outline->trace, token->entity)->index);
    if (outer == NULL)
        return;
    add_leaf(tree, outer, NULL, token)->cost += token->cost;
    add_cost(outer, tree->profile->is_timed ? 0 : token->cost);
}

static void add_step(struct call_tree *tree, struct call_node *from, struct call_node *to, const struct pair *pair)
{
    struct arena *arena = arena_of(tree);
    uint64_t key = (uint64_t)arena_ref(arena, from) << 32 | arena_ref(arena, to);
    if (table_get(arena, &tree->steps, key) == 0) {
        struct step step = {from, to, .next_in = to->steps_in, .next_out = from->steps_out};
        to->steps_in = from->steps_out = arena_copy(arena, &step, sizeof step);
        table_put(arena, &tree->steps, key, arena_ref(arena, to->steps_in));
    }
    struct step *step = arena_at(arena, (ref)table_get(arena, &tree->steps, key));
    step->count += pair->count;
    step->gaps += pair->gaps;
}

/* A pair of calls is a step between the nodes at which their stacks part. */
static void place_pair(struct call_tree *tree, const struct pair *pair)
{
    struct call_node *from = pair->from == SIZE_MAX ? NULL : leaf_of(tree, pair->from), *to = leaf_of(tree, pair->to);
    if (to == NULL)
        return;
    if (from == to) {
        to->repeat_gaps += pair->gaps;
        add_cost(to, pair->gaps);
        return;
    }
    while (from != NULL && from->depth > to->depth)
        from = from->parent;
    for (;; to = to->parent) {
        to->visits += pair->count;
        to->gaps += from == NULL ? 0 : pair->gaps;
        if (from == NULL ? to->depth == 1 : from->parent == to->parent)
            break;
        if (from != NULL && from->depth == to->depth)
            from = from->parent;
    }
    if (from != NULL) {
        add_step(tree, from, to, pair);
        add_cost(to->parent, pair->gaps);
    }
}

static int by_order(const void *left, const void *right)
{
    return compare_numbers((*(const struct symbol_profile *const *)left)->order,
                           (*(const struct symbol_profile *const *)right)->order);
}

void call_tree_build(struct call_tree *tree, size_t items)
{
    struct profile *profile = tree->profile;
    struct arena *arena = arena_of(tree);
    profile->visit_pair = add_pair;
    profile->context = tree;
    profile_advance(profile, items);
    profile->visit_pair = NULL;

    const struct symbol_profile **tokens = arena_array(arena, profile->symbol_count, sizeof(void *));
    size_t count = 0;
    call_stacks_forget(&tree->outline->stacks);
    for (size_t i = 0; i < profile->symbol_count; i++) {
        if (profile->symbols[i]->is_shown && profile->symbols[i]->count > 0) {
            tokens[count++] = profile->symbols[i];
            call_stacks_add(&tree->outline->stacks, token_site(tree->outline->trace, profile->symbols[i]->entity));
        }
    }
    sort_items(arena, tokens, count, sizeof(void *), by_order);
    for (size_t i = 0; i < count; i++)
        if (tokens[i]->is_outer)
            add_outer_token(tree, tokens[i]);
    for (size_t i = 0; i < count; i++)
        if (!tokens[i]->is_outer)
            add_inner_token(tree, tokens[i]);
    for (size_t i = 0; i < tree->pair_list.count; i++)
        place_pair(tree, VECTOR_ITEMS(arena, &tree->pair_list, struct pair) + i);
    tree->top.visits = 1;
}
