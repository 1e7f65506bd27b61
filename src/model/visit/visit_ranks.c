/* Visits ranks. Within a class, it walks two ranks, and lets the second stand for all that are bound to be like it. */
#include "base/sort.h"
#include "model/visit/needed_params.h"
#include "model/visit/rank_classes.h"
#include "model/visit/visit_state.h"

#include <stdlib.h>

/* A class whose ranks turn out to differ this often in a row is left to be walked rank by rank. */
enum { MOST_FAILURES = 3 };

struct visit *visit_open(rondo_cursor *cursor, struct visit_options options)
{
    struct visit *visit = calloc(1, sizeof *visit);
    if (visit == NULL || !arena_open(&visit->lasting, false) || !arena_open(&visit->holding, false) ||
        !arena_open(&visit->of_pass, false)) {
        visit_close(visit);
        return NULL;
    }
    visit->cursor = cursor;
    visit->options = options;
    visit->logs.arena = &visit->lasting;
    return visit;
}

void visit_close(struct visit *visit)
{
    if (visit == NULL)
        return;
    arena_close(&visit->lasting);
    arena_close(&visit->holding);
    arena_close(&visit->of_pass);
    free(visit);
}

/* Returns whether the rank's calls are all still held. */
static bool walk_rank(struct visit *visit, uint32_t rank, bool holds)
{
    rondo_cursor *cursor = visit->cursor;
    if (visit->pass->begin != NULL)
        visit->pass->begin(rank, visit->pass->context);
    bool is_found = rondo_cursor_seek(cursor, rank);
    cursor->active = false;
    cursor->view.arena.escape = cursor->view.cache_owner->lasting.escape = &visit->jump;
    if (!is_found)
        arena_fail(&cursor->view.arena, view_error(&cursor->view) != NULL ? view_error(&cursor->view) : "no such rank");
    visit->rank = rank;
    visit->holds_rank = holds;
    update_flags(visit);
    do
        walk_stream(visit);
    while (cursor_next_stream(cursor));
    view_deselect(&cursor->view);
    return visit->holds_rank;
}

static void end_ranks(struct visit *visit, struct like_ranks ranks)
{
    for (size_t i = 0; i < visit->held.count; i++)
        held_calls(visit)[i]->calls.ranks = ranks;
    release_calls(visit);
    if (visit->pass->end != NULL)
        visit->pass->end(ranks, visit->pass->context);
}

/* What is kept of a held call, to compare the next rank with. */
struct call_summary {
    uint64_t shape, file;
    int64_t offset;
};

static struct call_summary summary_of(const struct held *held)
{
    const char *file = held->call.file;
    return (struct call_summary){held->shape, file == NULL ? 0 : hash_bytes(file, strlen(file), 0), held->call.offset};
}

static void keep_rank(struct visit *visit)
{
    visit->kept_calls.count = visit->kept_comparisons.count = 0;
    for (size_t i = 0; i < visit->held.count; i++)
        *VECTOR_PUSH(&visit->lasting, &visit->kept_calls, struct call_summary) = summary_of(held_calls(visit)[i]);
    for (size_t i = 0; i < visit->comparisons.count; i++)
        *VECTOR_PUSH(&visit->lasting, &visit->kept_comparisons, struct comparison) = comparisons_of(visit)[i];
}

/* Compares the held rank with the kept one, which is `distance` below it, and sets how its calls vary with the rank.
 * Returns how far above it a rank of the class may be, and still be like it. */
static uint64_t reach_of_rank(struct visit *visit, uint32_t distance)
{
    const struct call_summary *kept = VECTOR_ITEMS(&visit->lasting, &visit->kept_calls, struct call_summary);
    const struct comparison *before = VECTOR_ITEMS(&visit->lasting, &visit->kept_comparisons, struct comparison);
    if (visit->kept_calls.count != visit->held.count || visit->kept_comparisons.count != visit->comparisons.count)
        return 0;
    uint64_t reach = UINT64_MAX;
    for (size_t i = 0; i < visit->comparisons.count; i++)
        reach = smaller(reach, comparison_lasts(before[i], comparisons_of(visit)[i], distance));
    for (size_t i = 0; i < visit->held.count; i++) {
        struct like_calls *calls = &held_calls(visit)[i]->calls;
        struct call_summary own = summary_of(held_calls(visit)[i]);
        int64_t rise = wrapping_sub(own.offset, kept[i].offset);
        calls->rank_step = rise / distance;
        calls->has_own_files = own.file != kept[i].file;
        /* A pass may take one file to stand for the others, so they must not differ in size. */
        if (own.shape != kept[i].shape || rise % distance != 0 || (calls->has_own_files && rise != 0))
            return 0;
    }
    return reach;
}

/* Visits the first few of some ranks of a class, and returns how many. */
static size_t visit_like_ranks(struct visit *visit, struct like_ranks left, bool *has_failed)
{
    size_t done = 0;
    for (bool has_kept = false; done < left.count && done <= MOST_FAILURES; has_kept = true) {
        const uint32_t *ranks = left.ranks + done;
        uint64_t covered = visit->covered;
        bool is_held = walk_rank(visit, ranks[0], true);
        uint64_t reach = has_kept && is_held ? reach_of_rank(visit, ranks[0] - ranks[-1]) : 0;
        size_t count = FIRST_INDEX_WHERE(i, 1, left.count - done, ranks[i] - ranks[0] > reach);
        keep_rank(visit);
        end_ranks(visit, (struct like_ranks){ranks, count});
        if (visit->options.progress != NULL)
            visit->options.progress((visit->covered - covered) * (count - 1), visit->options.context);
        done += count;
        if (count > 1)
            return done;
        if (!is_held)
            break;
    }
    *has_failed = true;
    return done;
}

static void visit_classes(struct visit *visit, const struct rank_classes *classes)
{
    enum { FEWEST_MEMBERS = 3 };
    uint32_t *done = ARENA_NEW(&visit->of_pass, uint32_t, classes->count);
    bool *has_failed = ARENA_NEW(&visit->of_pass, bool, classes->count);
    for (uint32_t rank = 0;
         rank < visit->cursor->view.trace->info.ranks && !visit->is_stopped && !visit->files.is_broken; rank++) {
        uint32_t class = classes->class_of[rank];
        if (class == NO_CLASS)
            continue;
        struct like_ranks all = rank_class_at(classes, class),
                          left = {all.ranks + done[class], all.count - done[class]};
        if (left.count == 0 || left.ranks[0] != rank)
            continue;
        if (left.count >= FEWEST_MEMBERS && !has_failed[class]) {
            done[class] += (uint32_t)visit_like_ranks(visit, left, &has_failed[class]);
        } else {
            walk_rank(visit, rank, false);
            end_ranks(visit, (struct like_ranks){left.ranks, 1});
            done[class]++;
        }
    }
}

bool visit_has_given_up(const struct visit *visit)
{
    return visit->files.is_broken;
}

void visit_stop(struct visit *visit)
{
    visit->is_stopped = true;
}

static void begin_pass(struct visit *visit, const struct pass *pass)
{
    visit->pass = pass;
    visit->is_stopped = false;
    visit->walked = 0;
    visit->needs_offsets = needs_any_offset(&pass->needs, visit->cursor->view.trace);
    visit->lasting.escape = visit->holding.escape = visit->of_pass.escape = &visit->jump;
    visit->lasting.error = visit->holding.error = visit->of_pass.error = NULL;
    visit->logs.depth = visit->held.count = visit->comparisons.count = 0;
    arena_reset(&visit->of_pass);
    arena_reset(&visit->holding);
    file_sets_begin(&visit->files, &visit->of_pass, visit->cursor->view.trace, &pass->needs);
}

static bool pass_error_on(struct visit *visit)
{
    const struct arena *arenas[] = {&visit->lasting, &visit->holding, &visit->of_pass};
    for (size_t i = 0; i < COUNT_OF(arenas); i++)
        if (arenas[i]->error != NULL)
            visit->cursor->view.arena.error = arenas[i]->error;
    visit->cursor->token = NULL;
    return view_error(&visit->cursor->view) == NULL;
}

static __attribute__((noinline)) void visit_alone(struct visit *visit, uint32_t rank)
{
    walk_rank(visit, rank, false);
    end_ranks(visit, (struct like_ranks){&visit->rank, 1});
}

bool visit_rank(struct visit *visit, const struct pass *pass, int64_t rank)
{
    if (rank < 0 || rank >= visit->cursor->view.trace->info.ranks)
        return false;
    begin_pass(visit, pass);
    if (visit->files.grouping == FILES_OF_ROUNDS)
        visit->files.grouping = FILES_OF_RANKS;
    if (_setjmp(visit->jump) != 0)
        return pass_error_on(visit);
    visit_alone(visit, (uint32_t)rank);
    return true;
}

bool visit_ranks(struct visit *visit, const struct pass *pass, bool (*admits)(int64_t rank, void *filter), void *filter)
{
    begin_pass(visit, pass);
    if (_setjmp(visit->jump) != 0)
        return pass_error_on(visit);
    struct rank_classes classes =
        rank_classes_find(&visit->of_pass, visit->cursor->view.trace,
                          visit->options.takes_each_call ? NULL : &pass->needs, admits, filter);
    visit_classes(visit, &classes);
    return true;
}
