/* Implements rondo_cursor_successions(). A loop whose iterations all have the same order is counted, not walked. */
#include "compress/series_walk.h"
#include "format/reader/cursor.h"

/* A symbol (a call or a loop body) of the selected stream. */
struct run {
    const struct entity *entity;
    uint64_t count;
    bool is_labelled;     /* it contains a labelled call */
    bool is_steady;       /* every iteration runs the same labelled symbols, though their counts may vary */
    uint32_t first, last; /* the first and last label, if it is steady */
    struct series_reader *counts;
};

struct follower {
    struct view *view;
    const uint32_t *labels;
    void (*visit)(uint32_t from, uint32_t to, uint64_t count, void *context);
    void *context;
    struct table runs; /* by entity */
    int thread;
    uint32_t latest;
};

struct least {
    struct series_walk walk; /* must be first: check_run() casts it back */
    bool reaches_zero;
};

static void check_run(struct series_walk *walk, int64_t first, int64_t delta, uint64_t count)
{
    ((struct least *)walk)->reaches_zero |= first <= 0 || wrapping_add(first, wrapping_mul(delta, count - 1)) <= 0;
}

static uint64_t check_rounds(struct series_walk *walk, struct series_range round, int64_t drift, uint64_t rounds)
{
    round.shift += drift < 0 ? (uint64_t)drift * (rounds - 1) : 0;
    series_walk_range(walk, round);
    return rounds;
}

static bool reaches_zero(const struct series *series, uint64_t count)
{
    struct least least = {{series, check_run, check_rounds}, false};
    series_walk_range(&least.walk, (struct series_range){0, count, 0});
    return least.reaches_zero;
}

static struct run *run_of(const struct follower *follower, size_t entity)
{
    return arena_at(&follower->view->arena, (ref)table_get(&follower->view->arena, &follower->runs, entity));
}

static void report(const struct follower *follower, uint32_t from, uint32_t to, uint64_t count)
{
    if (count > 0)
        follower->visit(from, to, count, follower->context);
}

static void scan_body(struct follower *follower, size_t index, struct run *body)
{
    struct view *view = follower->view;
    size_t length = body->entity->ref_count;
    struct series *counts = ARENA_NEW(&view->arena, struct series, length);
    uint64_t *totals = ARENA_NEW(&view->arena, uint64_t, length);
    for (size_t r = 0; r < length; r++) {
        const struct run *symbol = run_of(follower, body->entity->refs[r]);
        counts[r] = view_series(view, index, r);
        totals[r] = symbol->is_labelled ? (uint64_t)series_sum(&counts[r], body->count) : 0;
        body->is_labelled |= totals[r] > 0;
        body->is_steady &= totals[r] == 0 || (symbol->is_steady && !reaches_zero(&counts[r], body->count));
    }
    body->counts = body->is_steady ? NULL : ARENA_NEW(&view->arena, struct series_reader, length);
    for (size_t r = 0; r < length; r++) {
        const struct run *symbol = run_of(follower, body->entity->refs[r]);
        if (!body->is_steady) {
            series_read(&view->arena, &counts[r], &body->counts[r]);
        } else if (totals[r] > 0) {
            if (body->first == 0)
                body->first = symbol->first;
            else
                report(follower, body->last, symbol->first, body->count);
            report(follower, symbol->last, symbol->first, totals[r] - body->count);
            body->last = symbol->last;
        }
    }
}

/* Follows `count` runs of a symbol. scan_body() has already reported the pairs inside a steady symbol. */
static void follow(struct follower *follower, size_t entity, int64_t count)
{
    const struct run *run = run_of(follower, entity);
    if (count < 0)
        input_damaged(&(struct input){.arena = &follower->view->arena});
    if (count == 0 || !run->is_labelled)
        return;
    if (run->is_steady) {
        report(follower, follower->latest, run->first, 1);
        report(follower, run->last, run->first, (uint64_t)count - 1);
        follower->latest = run->last;
        return;
    }
    while (count-- > 0)
        for (size_t r = 0; r < run->entity->ref_count; r++)
            follow(follower, run->entity->refs[r], series_next(&run->counts[r]));
}

static void end_thread(struct follower *follower)
{
    report(follower, follower->latest, 0, follower->latest != 0);
    follower->latest = 0;
}

static void follow_stream(rondo_cursor *cursor, void *data)
{
    struct follower *follower = data;
    struct view *view = follower->view = &cursor->view;
    const struct entity *entities = view->trace->calls.entities, *root = &entities[view->root];
    if (view->thread != follower->thread)
        end_thread(follower);
    follower->thread = view->thread;
    follower->runs = (struct table){0};
    size_t count;
    const struct use *uses = view_uses(view, &count);
    while (count-- > 0) {
        size_t index = uses[count].entity;
        bool is_token = entities[index].type == ENTITY_TOKEN;
        uint32_t label = is_token && uses[count].count > 0 ? follower->labels[index] : 0;
        struct run *run = ARENA_NEW(&view->arena, struct run, 1);
        *run = (struct run){&entities[index], uses[count].count, label != 0, true, label, label, NULL};
        table_put(&view->arena, &follower->runs, index, arena_ref(&view->arena, run));
        if (!is_token && run->count > 0)
            scan_body(follower, index, run);
    }
    struct series counts = view_series(view, view->root, 0);
    struct series_reader reader;
    series_read(&view->arena, &counts, &reader);
    for (size_t r = 0; r < root->ref_count; r++)
        follow(follower, root->refs[r], series_next(&reader));
}

bool rondo_cursor_successions(rondo_cursor *cursor, int64_t rank, const uint32_t *labels,
                              void (*visit)(uint32_t from, uint32_t to, uint64_t count, void *context), void *context)
{
    struct follower follower = {.labels = labels, .visit = visit, .context = context};
    if (!cursor_visit_streams(cursor, rank, follow_stream, &follower))
        return false;
    end_thread(&follower);
    return true;
}
