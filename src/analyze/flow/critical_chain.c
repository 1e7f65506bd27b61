/* Finds the chain of steps that sets a workflow's run time, backward from the step that ends last.
 *
 * Within a script, a step waited for the writer of its pipe, or else for the sibling that ended last before it began.
 * Separate jobs may follow each other by chance, so there only a file links two. A step that mostly waits for its
 * children gives way to their chain. */
#include "analyze/flow/flow.h"
#include "base/sort.h"

#include <math.h>

static const double CLOCK_SLACK = 2e-4;

struct chain_node {
    struct flow_step *step;
    double reach;                      /* the last end among the step and its descendants */
    size_t place;                      /* among its parent's children */
    struct vector children;            /* pointers to nodes, in order of reach */
    struct chain_node *top, *producer; /* its ancestor without a parent; for such a one, the latest that it read from */
};

struct chain_finder {
    struct flow *flow;
    struct chain_node *nodes; /* by id; node 0 is above all */
    struct vector chain;      /* backward */
};

static int by_reach(const void *left, const void *right)
{
    return compare_descending((*(struct chain_node *const *)right)->reach, (*(struct chain_node *const *)left)->reach);
}

static struct chain_node **children_of(const struct chain_finder *finder, const struct chain_node *node)
{
    return VECTOR_ITEMS(finder->flow->arena, &node->children, struct chain_node *);
}

/* A parent goes on when its child exits. What the child leaves running counts only if it outlasts that parent too. */
static void ignore_leftovers(const struct flow *flow, struct chain_node *nodes)
{
    double last_end = 0;
    for (size_t id = 1; id <= flow->step_count; id++)
        last_end = fmax(last_end, nodes[id].reach);
    for (size_t id = 1; id <= flow->step_count; id++) {
        const struct flow_step *step = nodes[id].step, *parent = step->parent;
        bool is_outlasted = parent == NULL
                                ? nodes[id].reach < last_end
                                : nodes[id].reach <= parent->end || nodes[id].reach > nodes[parent->id].reach;
        nodes[id].reach = is_outlasted ? fmin(nodes[id].reach, step->exit_time) : nodes[id].reach;
    }
}

static void build_tree(struct chain_finder *finder)
{
    struct flow *flow = finder->flow;
    struct chain_node *nodes = finder->nodes = ARENA_NEW(flow->arena, struct chain_node, flow->step_count + 1);
    for (size_t i = 0; i < flow->step_count; i++) {
        struct flow_step *step = nodes[i + 1].step = flow->steps[i];
        *VECTOR_PUSH(flow->arena, &nodes[step->parent == NULL ? 0 : step->parent->id].children, struct chain_node *) =
            &nodes[i + 1];
        for (const struct flow_step *above = step; above != NULL; above = above->parent) {
            nodes[above->id].reach = fmax(nodes[above->id].reach, step->end);
            nodes[i + 1].top = &nodes[above->id];
        }
    }
    ignore_leftovers(flow, nodes);
    for (struct chain_node *node = nodes; node <= nodes + flow->step_count; node++) {
        struct chain_node **children = children_of(finder, node);
        sort_items(flow->arena, (void *)children, node->children.count, sizeof(void *), by_reach);
        for (size_t place = 0; place < node->children.count; place++)
            children[place]->place = place;
        if (node != nodes)
            node->children.count =
                FIRST_INDEX_WHERE(i, 0, node->children.count, children[i]->reach > node->reach + CLOCK_SLACK);
    }
}

static void find_producers(const struct chain_finder *finder, const struct flow_file *file)
{
    for (size_t r = 0; r < file->accesses[OP_READ].count; r++) {
        const struct flow_access *read = &accesses_of(finder->flow, file, OP_READ)[r];
        struct chain_node *reader = finder->nodes[read->step->id].top;
        for (size_t w = 0; w < file->accesses[OP_WRITE].count; w++) {
            struct chain_node *writer = finder->nodes[accesses_of(finder->flow, file, OP_WRITE)[w].step->id].top;
            if (writer->step->id < reader->step->id && writer->reach <= reader->step->start + CLOCK_SLACK &&
                (reader->producer == NULL || writer->reach > reader->producer->reach))
                reader->producer = writer;
        }
    }
}

/* Returns the place of the child that the one at `place` waited for, or `place` if there is none. */
static size_t predecessor(const struct chain_finder *finder, const struct chain_node *parent, size_t place)
{
    struct chain_node **children = children_of(finder, parent);
    const struct flow_step *step = children[place]->step;
    const struct chain_node *writer = step->piped_from == NULL ? NULL : &finder->nodes[step->piped_from->id];
    if (writer != NULL && writer->place < place && writer->reach > step->start)
        return writer->place;
    size_t later = FIRST_INDEX_WHERE(i, 0, place, children[i]->reach > step->start + CLOCK_SLACK);
    return later == 0 ? place : later - 1;
}

static double seconds_in_children(const struct chain_finder *finder, const struct chain_node *node)
{
    double seconds = 0;
    for (size_t place = node->children.count - 1, before; node->children.count > 0; place = before) {
        const struct chain_node *child = children_of(finder, node)[place];
        before = predecessor(finder, node, place);
        seconds +=
            child->reach - fmax(child->step->start, before == place ? 0 : children_of(finder, node)[before]->reach);
        if (before == place)
            break;
    }
    return seconds;
}

static void add_node(struct chain_finder *finder, const struct chain_node *node, int depth)
{
    enum { DEEPEST = 200 };
    double waiting = seconds_in_children(finder, node);
    bool is_outlived = node->reach > node->step->end + CLOCK_SLACK;
    bool mostly_waits = 2 * waiting >= node->reach - node->step->start;
    bool gives_way = node->children.count > 0 && depth < DEEPEST && (mostly_waits || is_outlived);
    for (size_t place = node->children.count - 1, before; gives_way; place = before) {
        const struct chain_node *child = children_of(finder, node)[place];
        if (mostly_waits || child->reach > node->step->end)
            add_node(finder, child, depth + 1);
        if ((before = predecessor(finder, node, place)) == place)
            break;
    }
    if (!gives_way || !mostly_waits)
        *VECTOR_PUSH(finder->flow->arena, &finder->chain, struct flow_step *) = node->step;
}

void chain_find(struct flow *flow)
{
    struct chain_finder finder = {flow, NULL, {0}};
    if (flow->step_count == 0)
        return;
    build_tree(&finder);
    for (size_t f = 0; f < flow->file_count; f++)
        find_producers(&finder, flow->files[f]);
    /* A script that only started its steps is no step itself, and leaves them without a parent. */
    struct chain_node **tops = children_of(&finder, finder.nodes);
    for (size_t place = 0; place < finder.nodes->children.count; place++) {
        struct chain_node *before = tops[predecessor(&finder, finder.nodes, place)];
        uint64_t workflow = before->step->member->info->workflow;
        if (before->step->id < tops[place]->step->id && workflow != 0 &&
            workflow == tops[place]->step->member->info->workflow)
            tops[place]->producer = before;
    }
    for (const struct chain_node *top = tops[finder.nodes->children.count - 1]; top != NULL; top = top->producer)
        add_node(&finder, top, 0);
    flow->chain_length = finder.chain.count;
    flow->chain = (struct flow_step **)arena_array(flow->arena, flow->chain_length, sizeof(void *));
    for (size_t i = 0; i < flow->chain_length; i++)
        flow->chain[i] = VECTOR_ITEMS(flow->arena, &finder.chain, struct flow_step *)[flow->chain_length - 1 - i];
}
