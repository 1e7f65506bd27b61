#include "compress/loop_folding.h"

enum {
    RECENT_PUSHES = 64, /* a body seen this recently is recognised in a single iteration */
    MOST_SKIPPED = 4,
    WINDOW_NODES = 16000,
};

/* A node from an abandoned iteration that must be placed again. The last in the vector is the earliest in time. */
struct waiting {
    struct node node;
    uint64_t tallest; /* the greatest height of this symbol and of all that wait behind it */
};

static struct symbol *symbol_at(const struct arena *arena, uint64_t symbol)
{
    return arena_at(arena, (ref)symbol);
}

static struct body *body_at(const struct arena *arena, uint64_t symbol)
{
    return arena_at(arena, (ref)symbol);
}

static struct position *position_at_depth(const struct arena *arena, struct fold *fold, size_t depth)
{
    if (depth == 0)
        return &fold->open;
    return &body_at(arena, fold->frames[depth - 1].body)->positions[fold->frames[depth - 1].at];
}

void fold_forget_cursor(struct fold *fold)
{
    fold->current = fold->last = fold->again = &fold->nowhere;
}

static void aim_cursor(const struct arena *arena, struct fold *fold)
{
    fold->current = fold->last = position_at_depth(arena, fold, fold->depth);
    fold->again = &fold->nowhere;
    if (fold->depth == 0)
        return;
    struct body *body = body_at(arena, fold->frames[fold->depth - 1].body);
    fold->last = &body->positions[body->length - 1];
    if (!body->unusual && body->positions[0].usual == 1)
        fold->again = body->positions;
}

/* Where the cursor is in the innermost body, and how many iterations it has finished on the way. */
struct progress {
    uint64_t at, rounds;
};

static struct progress progress_of(const struct arena *arena, const struct fold *fold)
{
    const struct fold_frame *frame = &fold->frames[fold->depth - 1];
    uint64_t at = frame->at + fold->ahead, length = body_at(arena, frame->body)->length;
    return at < length ? (struct progress){at, 0} : (struct progress){at % length, at / length};
}

static void catch_up(struct arena *arena, struct fold *fold)
{
    struct fold_frame *frame = &fold->frames[fold->depth - 1];
    struct progress progress = progress_of(arena, fold);
    if (progress.rounds > 0) {
        struct body *body = body_at(arena, frame->body);
        struct position *loop = position_at_depth(arena, fold, fold->depth - 1);
        arena_set(arena, &body->iterations, body->iterations + progress.rounds);
        arena_set(arena, &loop->node.count, loop->node.count + progress.rounds);
    }
    arena_save(arena, frame, sizeof *frame);
    frame->at = (uint32_t)progress.at;
    arena_set(arena, &fold->ahead, 0);
}

static bool starts_with(const struct arena *arena, uint64_t symbol, uint64_t first)
{
    while (symbol != first && symbol_at(arena, symbol)->height > 0)
        symbol = body_at(arena, symbol)->positions[0].node.symbol;
    return symbol == first;
}

static void note_count(struct body *body, const struct position *position)
{
    if (position->node.count != position->usual)
        body->unusual = true;
}

static void note_use(const struct arena *arena, const struct fold *fold, struct body *body)
{
    body->used = fold->pushes;
    symbol_at(arena, body->positions[body->length - 1].node.symbol)->ends = arena_ref(arena, body);
}

bool fold_follow(struct arena *arena, struct fold *fold, ref token)
{
    if (fold->depth == 0)
        return false;
    struct body *body = body_at(arena, fold->frames[fold->depth - 1].body);
    struct position *next = fold->current == fold->last ? body->positions : fold->current + 1;
    note_count(body, fold->current);
    if (body->unusual)
        fold->again = &fold->nowhere;
    if (next->node.symbol != token || (next == body->positions && body->unusual))
        return false;
    arena_save_first(arena, (void *const[]){&next->node.count, &fold->ahead}, 2);
    next->node.count = 1;
    fold->ahead++;
    fold->current = next;
    return true;
}

static void wait_in_front(struct arena *arena, struct fold *fold, struct node node)
{
    if (node.count == 0)
        return;
    struct waiting *added = VECTOR_PUSH(arena, &fold->waiting, struct waiting);
    uint64_t behind = fold->waiting.count > 1 ? added[-1].tallest : 0;
    *added = (struct waiting){node, larger(behind, symbol_at(arena, node.symbol)->height)};
}

/* A body's counts are read in the order in which they were added. A waiting loop has already added its counts, so an
 * earlier iteration must not be added now to any body that the waiting loop could contain. */
static bool may_iterate(const struct arena *arena, const struct fold *fold, uint64_t height)
{
    return height > VECTOR_ITEMS(arena, &fold->waiting, struct waiting)[fold->waiting.count - 1].tallest;
}

static void record_count(struct arena *arena, const struct body *body, struct position *position, uint64_t count)
{
    if (count == position->usual)
        return;
    arena_save(arena, &position->usual, sizeof *position - offsetof(struct position, usual));
    if (body->iterations > 0) {
        if (position->earlier == 0)
            position->earlier = arena_ref(arena, ARENA_NEW(arena, struct column, 1));
        column_append(arena, arena_at(arena, position->earlier), (int64_t)position->usual,
                      body->iterations - position->since);
    }
    position->usual = count;
    position->since = body->iterations;
    position->looped |= count > 1;
    position->skipped |= count == 0;
}

static void finish_iteration(struct arena *arena, struct fold *fold, struct body *body)
{
    for (size_t i = 0; body->unusual && i < body->length; i++)
        record_count(arena, body, &body->positions[i], body->positions[i].node.count);
    body->unusual = false;
    note_use(arena, fold, body);
    arena_set(arena, &body->iterations, body->iterations + 1);
    arena_set(arena, &fold->depth, fold->depth - 1);
    struct position *loop = position_at_depth(arena, fold, fold->depth);
    arena_set(arena, &loop->node.count, loop->node.count + 1);
}

/* Abandons the innermost iteration, and the iterations around it that hold nothing else. */
static void abandon_iteration(struct arena *arena, struct fold *fold)
{
    do {
        const struct fold_frame *frame = &fold->frames[fold->depth - 1];
        for (size_t i = frame->at + 1; i-- > 0;)
            wait_in_front(arena, fold, body_at(arena, frame->body)->positions[i].node);
        arena_set(arena, &fold->depth, fold->depth - 1);
    } while (position_at_depth(arena, fold, fold->depth)->node.count == 0);
}

/* Moves to the next position that can take the symbol, past loops that then ran zero times. */
static bool advance(struct arena *arena, struct fold_frame *frame, uint64_t symbol)
{
    struct body *body = body_at(arena, frame->body);
    size_t next = frame->at + 1;
    bool were_skipped_before = true;
    for (; next < body->length && !starts_with(arena, body->positions[next].node.symbol, symbol); next++) {
        if (!body->positions[next].looped || next - frame->at > MOST_SKIPPED)
            return false;
        were_skipped_before &= body->positions[next].skipped;
    }
    if (next == body->length) {
        /* This iteration counts as whole only if another follows, or if the skipped loops were skipped before. */
        if (!were_skipped_before && !starts_with(arena, frame->body, symbol))
            return false;
        next--;
    }
    body->unusual |= next > frame->at + 1U;
    for (size_t i = frame->at + 1; i <= next; i++)
        arena_set(arena, &body->positions[i].node.count, 0);
    arena_save(arena, frame, sizeof *frame);
    frame->at = (uint32_t)next;
    return true;
}

/* Opens iterations from `position` down to the one that starts with the node. */
static void descend(struct arena *arena, struct fold *fold, struct position *position, struct node node)
{
    while (position->node.symbol != node.symbol) {
        struct fold_frame *frame = &fold->frames[fold->depth];
        arena_save(arena, frame, sizeof *frame);
        *frame = (struct fold_frame){(ref)position->node.symbol, 0};
        arena_set(arena, &fold->depth, fold->depth + 1);
        position = &body_at(arena, frame->body)->positions[0];
        arena_set(arena, &position->node.count, 0);
    }
    arena_set(arena, &position->node.count, position->node.count + node.count);
}

static bool body_matches(const struct body *body, const struct node *nodes, size_t length)
{
    if (body->length != length)
        return false;
    while (length > 0 && body->positions[length - 1].node.symbol == nodes[length - 1].symbol)
        length--;
    return length == 0;
}

/* Returns the body that these nodes form, or NULL if they may not become a loop. */
static struct body *intern_body(struct arena *arena, struct fold *fold, size_t first, size_t length)
{
    const struct node *nodes = VECTOR_ITEMS(arena, &fold->stack, struct node) + first;
    uint64_t key = period_detector_hash(arena, &fold->detector, first, first + length), height = 0;
    for (uint64_t found; (found = table_get(arena, &fold->bodies, key)) != 0; key = table_next(key))
        if (body_matches(body_at(arena, found), nodes, length))
            return may_iterate(arena, fold, symbol_at(arena, found)->height) ? body_at(arena, found) : NULL;

    for (size_t i = 0; i < length; i++)
        height = larger(height, symbol_at(arena, nodes[i].symbol)->height);
    if (height >= FOLD_DEEPEST)
        return NULL;
    struct body *body = arena_array(arena, sizeof *body + length * sizeof(struct position), 1);
    body->symbol.height = (uint32_t)height + 1;
    body->length = length;
    for (size_t i = 0; i < length; i++) {
        body->positions[i].node.symbol = nodes[i].symbol;
        body->positions[i].looped = symbol_at(arena, nodes[i].symbol)->height > 0;
    }
    table_put(arena, &fold->bodies, key, arena_ref(arena, body));
    return body;
}

static void set_open(struct arena *arena, struct fold *fold, struct node node)
{
    arena_save(arena, &fold->open.node, sizeof node);
    fold->open.node = node;
}

/* Turns the stack from `first` up into the open loop. A last partial iteration waits to be placed again. */
static void open_loop(struct arena *arena, struct fold *fold, struct body *body, size_t first)
{
    const struct node *stack = VECTOR_ITEMS(arena, &fold->stack, struct node);
    struct node loop = {arena_ref(arena, body), 0};
    size_t at = first;
    for (; at + body->length <= fold->stack.count; at += body->length, loop.count++) {
        for (size_t i = 0; i < body->length; i++)
            record_count(arena, body, &body->positions[i], stack[at + i].count);
        arena_set(arena, &body->iterations, body->iterations + 1);
    }
    for (size_t i = fold->stack.count; i-- > at;)
        wait_in_front(arena, fold, stack[i]);
    if (first > 0 && stack[first - 1].symbol == loop.symbol)
        loop.count += stack[--first].count;
    note_use(arena, fold, body);
    period_detector_truncate(arena, &fold->detector, first);
    arena_set(arena, &fold->stack.count, first);
    set_open(arena, fold, loop);
}

/* The loop starts as early as the repetition does, wherever in its body it was noticed. */
static bool fold_repetition(struct arena *arena, struct fold *fold, size_t period)
{
    const struct node *stack = VECTOR_ITEMS(arena, &fold->stack, struct node);
    size_t first = fold->stack.count - period;
    while (first > 0 && stack[first - 1].symbol == stack[first - 1 + period].symbol)
        first--;
    struct body *body =
        period > 1 && fold->stack.count - first >= 2 * period ? intern_body(arena, fold, first, period) : NULL;
    if (body != NULL)
        open_loop(arena, fold, body, first);
    return body != NULL;
}

/* Recognises a loop that ran once. Only recent bodies count. If the whole history decided how tokens are grouped, two
 * rounds of a long period would be grouped differently and would never fold. */
static bool fold_single_iteration(struct arena *arena, struct fold *fold)
{
    const struct node *stack = VECTOR_ITEMS(arena, &fold->stack, struct node);
    size_t count = fold->stack.count;
    ref known = symbol_at(arena, stack[count - 1].symbol)->ends;
    struct body *body = body_at(arena, known);
    if (known == 0 || fold->pushes - body->used > RECENT_PUSHES || body->length > smaller(count, RECENT_PUSHES) ||
        !body_matches(body, stack + count - body->length, body->length) ||
        !may_iterate(arena, fold, body->symbol.height))
        return false;
    open_loop(arena, fold, body, count - body->length);
    return true;
}

static uint64_t key_of(struct node node)
{
    return hash_pair(node.symbol, 0);
}

/* Moves the older half of the stack to the overflow, in many transactions so that the undo log stays short. */
static void move_to_overflow(struct arena *arena, struct fold *fold)
{
    struct node *stack = VECTOR_ITEMS(arena, &fold->stack, struct node);
    size_t kept = fold->stack.count / 2;
    while (fold->overflowed < fold->stack.count - kept) {
        fold_overflow_add(arena, &fold->overflow, stack[fold->overflowed]);
        arena_set(arena, &fold->overflowed, fold->overflowed + 1);
        arena_commit(arena);
    }
    IN_ORDER();
    memcpy(stack, stack + fold->overflowed, kept * sizeof *stack);
    arena_set(arena, &fold->stack.count, kept);
    arena_set(arena, &fold->overflowed, 0);
    arena_commit(arena);
    period_detector_truncate(arena, &fold->detector, 0);
    for (size_t i = 0; i < kept; i++)
        period_detector_push(arena, &fold->detector, key_of(stack[i]));
    fold->longest_period = larger(fold->longest_period, column_long_period(arena, &fold->overflow.places));
}

/* Pushes the open node. Returns whether that made a loop, which is then the open node. */
static bool close_open(struct arena *arena, struct fold *fold)
{
    size_t count = fold->stack.count;
    struct node *stack = vector_reserve(arena, &fold->stack, count + 1, sizeof *stack);
    arena_save(arena, &stack[count], sizeof *stack);
    stack[count] = fold->open.node;
    arena_set(arena, &fold->stack.count, count + 1);
    fold->pushes++;
    size_t period = period_detector_push(arena, &fold->detector, key_of(stack[count]));
    return (period != 0 && fold_repetition(arena, fold, period)) || fold_single_iteration(arena, fold);
}

void fold_push(struct arena *arena, struct fold *fold, ref token)
{
    if (UNLIKELY(fold->stack.count >= larger(WINDOW_NODES, 3 * fold->longest_period)))
        move_to_overflow(arena, fold);
    if (fold->ahead > 0)
        catch_up(arena, fold);
    wait_in_front(arena, fold, (struct node){token, 1});
    bool left_loop = false; /* the next node came out of the loop at the cursor, so it must not go back in */
    while (fold->waiting.count > 0) {
        struct node node = VECTOR_ITEMS(arena, &fold->waiting, struct waiting)[fold->waiting.count - 1].node;
        struct position *position = position_at_depth(arena, fold, fold->depth);
        bool fits = !left_loop && position->node.symbol != 0 && starts_with(arena, position->node.symbol, node.symbol);
        left_loop = false;
        if (fits) {
            descend(arena, fold, position, node);
            fold->waiting.count--;
        } else if (fold->depth > 0) {
            struct fold_frame *frame = &fold->frames[fold->depth - 1];
            struct body *body = body_at(arena, frame->body);
            note_count(body, position);
            bool at_end = frame->at + 1 == body->length;
            if (at_end && may_iterate(arena, fold, body->symbol.height)) {
                finish_iteration(arena, fold, body);
            } else if (at_end || !advance(arena, frame, node.symbol)) {
                abandon_iteration(arena, fold);
                left_loop = true;
            }
        } else if (position->node.symbol == 0 || !close_open(arena, fold)) {
            set_open(arena, fold, node);
            fold->waiting.count--;
        }
    }
    aim_cursor(arena, fold);
}

void fold_visit(const struct arena *arena, const struct fold *fold, struct arena *spare, node_visitor *visit,
                void *context)
{
    fold_overflow_visit(arena, &fold->overflow, spare, visit, context);
    for (size_t i = fold->overflowed; i < fold->stack.count; i++)
        visit(context, VECTOR_ITEMS(arena, &fold->stack, struct node)[i]);
    struct node node = fold->open.node;
    for (size_t depth = 0; depth < fold->depth; depth++) {
        struct progress progress =
            depth + 1 == fold->depth ? progress_of(arena, fold) : (struct progress){fold->frames[depth].at, 0};
        node.count += progress.rounds;
        for (size_t i = 0; i <= progress.at; i++) {
            if (node.count > 0)
                visit(context, node);
            node = body_at(arena, fold->frames[depth].body)->positions[i].node;
        }
    }
    if (node.count > 0)
        visit(context, node);
}

uint64_t fold_iterations(const struct arena *arena, const struct fold *fold, const struct body *body)
{
    bool is_innermost = fold->depth > 0 && body_at(arena, fold->frames[fold->depth - 1].body) == body;
    return body->iterations + (is_innermost ? progress_of(arena, fold).rounds : 0);
}

struct slice fold_counts(const struct arena *arena, const struct position *position, uint64_t iterations,
                         struct arena *out)
{
    struct column counts = {0};
    if (position->earlier != 0)
        column_append_series(out, &counts, column_series(arena, arena_at(arena, position->earlier), out),
                             position->since);
    column_append(out, &counts, (int64_t)position->usual, iterations - position->since);
    return column_series(out, &counts, out);
}
