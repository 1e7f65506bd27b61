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

static void add_cost(struct call_node *node, double cost)
{
    for (; node != NULL; node = node->parent)
        node->cost += cost;
}

static struct call_node *leaf_under(struct call_tree *tree, struct call_node *parent, const struct stack_place *place,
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
    return leaf;
}

/* Returns the outermost node on the stack of `before` that is in the same run of a function as `place`, or NULL. */
static struct call_node *find_same_frame(struct call_tree *tree, struct call_node *before,
                                         const struct stack_place *place)
{
    struct call_node *found = NULL;
    for (struct call_node *node = before; node != NULL && node->place != NULL; node = node->parent)
        if ((node->place == place || (place->function != NULL && node->place->function == place->function)) &&
            (node->parent->place == NULL || !call_stacks_has_callers(&tree->outline->stacks, place) ||
             call_stacks_has_caller(&tree->outline->stacks, place, node->parent->place)))
            found = node;
    return found;
}

/* A stack that is cut short continues as that of the call before it does, if the two meet. Returns the node under which
 * the places from `*first` on belong. */
static struct call_node *find_caller(struct call_tree *tree, struct call_node *before, struct call_stack *stack,
                                     size_t *first)
{
    enum { MOST_NODES = 1 << 16 };
    bool may_continue = stack->is_cut && before != NULL && tree->nodes.count < MOST_NODES;
    for (*first = may_continue ? stack->depth - stack->recorded + 1 : 0; *first > 0;) {
        const struct stack_place *place = stack->places[--*first];
        size_t room = DEEPEST_STACK - (stack->depth - *first);
        struct call_node *same = find_same_frame(tree, before, place), *caller = same == NULL ? NULL : same->parent;
        for (struct call_node *node = before; caller == NULL && node->place != NULL; node = node->parent)
            if (node->depth <= room && call_stacks_has_caller(&tree->outline->stacks, place, node->place))
                caller = child_of(tree, node->parent, node->place, (uintptr_t)place->function);
        if (caller != NULL && caller->depth <= room) {
            stack->skips &= caller == &tree->top ? UINT64_MAX : ~((uint64_t)1 << *first);
            return caller;
        }
    }
    return &tree->top;
}

/* `before` is the leaf of the call before, or NULL if that is unknown. */
static struct call_node *outer_leaf(struct call_tree *tree, const struct symbol_profile *token,
                                    struct call_node *before)
{
    struct call_stack stack;
    size_t first;
    call_stacks_find(&tree->outline->stacks, token_site(tree->outline->trace, token->entity), &stack);
    struct call_node *node = find_caller(tree, before, &stack, &first);
    for (size_t i = first; i < larger(stack.depth, 1); i++) {
        node = i + 1 < stack.depth ? child_of(tree, node, stack.places[i], (uintptr_t)stack.places[i + 1]->function)
                                   : leaf_under(tree, node, stack.depth == 0 ? NULL : stack.places[i], token);
        node->skips_frames |= (stack.skips >> i & 1) != 0;
        node->is_rooted |= i == 0 && !stack.is_cut;
    }
    return node;
}

static void add_calls(struct call_tree *tree, const struct ordered_call *call)
{
    struct call_node *leaf = call->leaf;
    double cost = call->cost * call->entries;
    add_sizes(&leaf->sizes, leaf->calls == 0, call->sizes, call->entries);
    leaf->calls += call->count * call->entries;
    /* The time of a call includes that of the calls beneath it. */
    if (call->token->is_outer || !tree->profile->is_timed)
        add_cost(leaf, cost);
    else
        leaf->cost += cost;
}

static void add_step(struct call_tree *tree, struct call_node *from, struct call_node *to, double count, double gaps)
{
    struct arena *arena = arena_of(tree);
    uint64_t key = (uint64_t)arena_ref(arena, from) << 32 | arena_ref(arena, to);
    if (table_get(arena, &tree->steps, key) == 0) {
        struct step step = {from, to, .next_in = to->steps_in, .next_out = from->steps_out};
        to->steps_in = from->steps_out = arena_copy(arena, &step, sizeof step);
        table_put(arena, &tree->steps, key, arena_ref(arena, to->steps_in));
    }
    struct step *step = arena_at(arena, (ref)table_get(arena, &tree->steps, key));
    step->count += count;
    step->gaps += gaps;
}

/* A pair of calls is a step between the nodes at which their stacks part. */
static void place_pair(struct call_tree *tree, struct call_node *from, struct call_node *to, double count, double gaps)
{
    if (from == to) {
        to->repeat_gaps += gaps;
        add_cost(to, gaps);
        return;
    }
    while (from != NULL && from->depth > to->depth)
        from = from->parent;
    for (;; to = to->parent) {
        to->visits += count;
        to->gaps += from == NULL ? 0 : gaps;
        if (from == NULL ? to->depth == 1 : from->parent == to->parent)
            break;
        if (from != NULL && from->depth == to->depth)
            from = from->parent;
    }
    if (from != NULL) {
        add_step(tree, from, to, count, gaps);
        add_cost(to->parent, gaps);
    }
}

static int by_order(const void *left, const void *right)
{
    return compare_numbers((*(const struct symbol_profile *const *)left)->order,
                           (*(const struct symbol_profile *const *)right)->order);
}

static struct call_node *leaf_of(const struct call_tree *tree, size_t entity)
{
    ref known = (ref)table_get(arena_of(tree), &tree->leaves, entity);
    return known == 0 ? NULL : arena_at(arena_of(tree), known);
}

static void add_token(struct call_tree *tree, struct symbol_profile *token)
{
    struct arena *arena = arena_of(tree);
    /* A call beneath another has that call's site. */
    size_t site = token_site(tree->outline->trace, token->entity)->index;
    struct call_node *outer = leaf_of(tree, site);
    if (!token->is_outer && outer == NULL)
        return;
    struct call_node *leaf = token->is_outer ? outer_leaf(tree, token, NULL) : leaf_under(tree, outer, NULL, token);
    double bytes = profile_bytes(tree->profile, token), count = (double)token->count;
    struct ordered_call all = {token, count,        {bytes, bytes / count, bytes / count},
                               1,     .leaf = leaf, .cost = token->cost};
    add_calls(tree, &all);
    table_put(arena, &tree->leaves, token->entity, arena_ref(arena, leaf));
    if (outer == NULL)
        table_put(arena, &tree->leaves, site, arena_ref(arena, leaf));
}

/* Without the order of the calls, the profile estimates how often each followed which. */
static void add_estimates(struct call_tree *tree, struct symbol_profile **tokens, size_t count)
{
    sort_items(arena_of(tree), tokens, count, sizeof(void *), by_order);
    for (size_t i = 0; i < count; i++)
        if (tokens[i]->is_outer)
            add_token(tree, tokens[i]);
    for (size_t i = 0; i < count; i++)
        if (!tokens[i]->is_outer)
            add_token(tree, tokens[i]);
    for (size_t i = 0; i < tree->pair_list.count; i++) {
        const struct pair *pair = VECTOR_ITEMS(arena_of(tree), &tree->pair_list, struct pair) + i;
        struct call_node *to = leaf_of(tree, pair->to);
        if (to != NULL)
            place_pair(tree, pair->from == SIZE_MAX ? NULL : leaf_of(tree, pair->from), to, pair->count, pair->gaps);
    }
}

/* Returns a copy of a call that has its place in the tree after the outer call `previous`, which may be NULL. */
static struct ordered_call *place_call(struct call_tree *tree, const struct ordered_call *call,
                                       const struct ordered_call *previous)
{
    struct ordered_call *placed = arena_copy(arena_of(tree), call, sizeof *call);
    const struct symbol_profile *token = call->token;
    bool is_outer = token->is_outer || previous == NULL;
    placed->leaf = is_outer ? outer_leaf(tree, token, previous == NULL ? NULL : previous->leaf)
                            : leaf_under(tree, previous->leaf, NULL, token);
    placed->is_outer = is_outer;
    placed->previous = previous;
    placed->entries = 0;
    placed->cost = call->count * ratio_of(token->cost, (double)token->count);
    placed->gaps = !is_outer          ? 0
                   : previous == NULL ? tree->profile->first_gap
                                      : call->count * profile_gap(tree->profile, previous->token, token);
    return placed;
}

/* Makes the entries of the order refer to calls that have their places. */
static void add_ordered_calls(struct call_tree *tree, double calls)
{
    struct arena *arena = arena_of(tree);
    struct call_order *order = &tree->outline->order;
    struct vector list = {0};
    const struct ordered_call *previous = NULL;
    for (; calls > 0.5 && tree->end < order->count; tree->end++) {
        const struct ordered_call *call = ordered_call_at(tree, tree->end);
        if (call->token->stretch != tree->profile->stretch)
            break;
        uint64_t key = hash_pair(call->key, previous == NULL ? 0 : previous->context);
        ref known = (ref)table_get(arena, &tree->pairs, key);
        if (known == 0) {
            struct ordered_call *placed = place_call(tree, call, previous);
            placed->context = hash_pair((uintptr_t)placed->leaf, call->token->entity);
            table_put(arena, &tree->pairs, key, known = arena_ref(arena, placed));
            *VECTOR_PUSH(arena, &list, ref) = known;
        }
        struct ordered_call *placed = arena_at(arena, order->entries[tree->end] = known);
        placed->entries++;
        calls -= placed->count;
        previous = placed->is_outer ? placed : previous;
    }
    for (size_t i = 0; i < list.count; i++) {
        const struct ordered_call *call = arena_at(arena, VECTOR_ITEMS(arena, &list, ref)[i]);
        add_calls(tree, call);
        if (call->is_outer)
            place_pair(tree, call->previous == NULL ? NULL : call->previous->leaf, call->leaf,
                       call->count * call->entries, call->gaps * call->entries);
    }
}

void call_tree_build(struct call_tree *tree, size_t items)
{
    struct profile *profile = tree->profile;
    struct arena *arena = arena_of(tree);
    profile->visit_pair = tree->outline->order.is_known ? NULL : add_pair;
    profile->context = tree;
    profile_advance(profile, items);
    profile->visit_pair = NULL;

    struct symbol_profile **tokens = arena_array(arena, profile->symbol_count, sizeof(void *));
    size_t count = 0;
    double calls = 0;
    call_stacks_forget(&tree->outline->stacks);
    for (size_t i = 0; i < profile->symbol_count; i++) {
        if (profile->symbols[i]->is_shown && profile->symbols[i]->count > 0) {
            tokens[count++] = profile->symbols[i];
            calls += (double)profile->symbols[i]->count;
            call_stacks_add(&tree->outline->stacks, token_site(tree->outline->trace, profile->symbols[i]->entity));
        }
    }
    tree->end = tree->first;
    if (tree->outline->order.is_known)
        add_ordered_calls(tree, calls);
    else
        add_estimates(tree, tokens, count);
    tree->top.visits = 1;
    find_cycles(arena, &tree->top);
}
