/* Skips the rounds of a loop that are bound to be like two that were walked. A round is one or more iterations. */
#include "compress/series_periods.h"
#include "model/visit/round_periods.h"
#include "model/visit/visit_state.h"

enum { FEWEST_ITERATIONS = 8, MOST_COMPARED_ROUNDS = 5 };
/* How many rounds a new set of files leaves out at its start and its end, and how early a loop prepares for a set. */
enum { START_MARGIN = 3, END_MARGIN = 1, ROUNDS_TO_PREPARE = 8 };

/* A round that has been walked, and where its calls and comparisons begin. */
struct probe {
    struct round *log;
    size_t held, comparisons, uses;
    uint64_t overflows, covered;
    struct clock_state clock;
};

static struct probe walk_round(struct visit *visit, struct walked_symbol *symbol, uint64_t iterations,
                               const struct round *kept)
{
    struct probe probe = {round_begin(&visit->logs, kept),
                          visit->held.count,
                          visit->comparisons.count,
                          visit->files.uses.count,
                          visit->overflows,
                          visit->covered,
                          visit->clock.state};
    update_flags(visit);
    walk_repeated(visit, symbol, iterations);
    round_end(&visit->logs);
    update_flags(visit);
    return probe;
}

static bool has_other_file(const struct held *first, const struct held *second)
{
    return second->call.file != NULL && (first->call.file == NULL || strcmp(first->call.file, second->call.file) != 0);
}

/* A pass may take one file to stand for the others, so they must not differ in size. */
static bool have_like_calls(const struct visit *visit, const struct probe *first, const struct probe *second)
{
    size_t count = second->held - first->held;
    if (visit->held.count - second->held != count)
        return false;
    for (size_t i = first->held; i < second->held; i++) {
        const struct held *before = held_calls(visit)[i], *now = held_calls(visit)[i + count];
        if (before->shape != now->shape || (before->call.offset != now->call.offset && has_other_file(before, now)))
            return false;
    }
    return true;
}

/* Returns how many of the `most` rounds after two will be like them. */
static struct name_forecast rounds_alike(struct visit *visit, const struct probe *first, const struct probe *second,
                                         uint64_t most)
{
    size_t count = second->comparisons - first->comparisons;
    uint64_t multiple = 1;
    if (first->overflows != visit->overflows)
        return (struct name_forecast){.multiple = 1};
    if (visit->comparisons.count - second->comparisons != count)
        count = most = 0;
    uint64_t rounds = most;
    for (size_t i = first->comparisons; i < first->comparisons + count; i++) {
        struct comparison before = comparisons_of(visit)[i], now = comparisons_of(visit)[i + count];
        uint64_t lasts = comparison_lasts(before, now, 1);
        if (lasts == 0 && now.modulus != 0 && now.value > before.value)
            multiple = now.modulus / common_divisor(now.modulus, (uint64_t)now.value - (uint64_t)before.value);
        rounds = smaller(rounds, lasts);
    }
    struct name_forecast all = file_sets_forecast(&visit->files, (struct use_ranges){first->uses, second->uses}, most);
    all.multiple = larger(all.multiple, multiple);
    all.rounds = all.follows_set && rounds < all.rounds ? 0 : smaller(all.rounds, rounds);
    if (all.rounds > 0 && !(have_like_calls(visit, first, second) &&
                            rounds_change_alike(&visit->logs, first->log, second->log, all.has_new_files)))
        all.rounds = 0;
    return all;
}

/* Makes the calls of the second round stand for the skipped rounds too. */
static void repeat_calls(struct visit *visit, const struct probe *first, const struct probe *second,
                         struct repetition loop)
{
    for (size_t i = second->held; i < visit->held.count; i++) {
        struct held *held = held_calls(visit)[i];
        const struct held *before = held_calls(visit)[i - second->held + first->held];
        loop.offset_step = wrapping_sub(held->call.offset, before->call.offset);
        held->calls.files *= has_other_file(before, held) ? loop.rounds : 1;
        loop.inner = held->calls.loops;
        held->calls.loops = arena_copy(&visit->holding, &loop, sizeof loop);
        held->calls.count *= loop.rounds;
        held->shape =
            hash_pair(hash_pair(held->shape, loop.rounds + (held->calls.files << 32)), (uint64_t)loop.offset_step);
    }
}

/* An outer loop must know that the skipped comparisons keep their outcomes too. If the last round's do, all do. */
static void log_last_round(struct visit *visit, const struct probe *first, const struct probe *second, uint64_t rounds)
{
    size_t count = second->comparisons - first->comparisons;
    for (size_t i = 0; i < count && visit_is_comparing(visit) && first->overflows == visit->overflows; i++) {
        struct comparison before = comparisons_of(visit)[first->comparisons + i];
        struct comparison now = comparisons_of(visit)[second->comparisons + i];
        int64_t change = wrapping_sub(now.value, before.value);
        if (change != 0)
            visit_log_comparison(visit, wrapping_add(now.value, wrapping_mul(change, rounds)), now.modulus);
    }
}

/* Returns how many rounds it has skipped. */
static uint64_t skip(struct visit *visit, const struct probe *first, const struct probe *second, uint64_t rounds,
                     bool takes_all)
{
    struct repetition loop = {.rounds = rounds + 1};
    uint64_t calls;
    if (__builtin_mul_overflow(visit->covered - second->covered, loop.rounds, &calls) || calls > INT64_MAX)
        arena_fail_damaged(&visit->cursor->view.arena);
    if (visit->clock.is_running)
        clock_repeat(&visit->clock, &second->clock, &visit->logs, second->log, takes_all, &visit->holding, &loop);
    rounds = loop.rounds - 1;
    if (rounds == 0)
        return 0;
    rounds_repeat(&visit->logs, first->log, second->log, rounds);
    file_sets_skip(&visit->files, (struct use_ranges){first->uses, second->uses}, rounds);
    visit->covered += (visit->covered - second->covered) * rounds;
    repeat_calls(visit, first, second, loop);
    log_last_round(visit, first, second, rounds);
    return rounds;
}

/* One attempt to skip rounds of a loop. */
struct attempt {
    uint64_t left, period; /* in iterations */
    uint64_t proved;       /* for how many rounds from `first` on the series repeat */
    struct probe first;
    int failures, margin;
    uint64_t wait; /* if not 0, the iterations to walk before a set of files comes near */
};

/* Compares a round with the one before. Returns whether the attempt is over. */
static bool try_after(struct visit *visit, struct attempt *attempt, const struct probe *second, uint64_t *multiple)
{
    struct name_forecast alike = rounds_alike(visit, &attempt->first, second, attempt->proved - 2);
    *multiple = alike.multiple;
    if (alike.rounds_to_set > 0) {
        attempt->wait = (alike.rounds_to_set - smaller(alike.rounds_to_set, ROUNDS_TO_PREPARE)) * attempt->period;
        return attempt->wait > 0;
    }
    if (alike.rounds > 0 && alike.makes_set && !alike.follows_set) {
        if (attempt->margin++ < START_MARGIN)
            return false;
        alike.rounds -= END_MARGIN;
    }
    uint64_t rounds = alike.rounds == 0 ? 0 : skip(visit, &attempt->first, second, alike.rounds, alike.follows_set);
    attempt->left -= rounds * attempt->period;
    return rounds > 0 || ++attempt->failures == MOST_COMPARED_ROUNDS;
}

/* Walks rounds until it can skip some, or until that looks hopeless. */
static struct attempt try_to_skip(struct visit *visit, struct walked_symbol *symbol, uint64_t count)
{
    struct attempt attempt = {count, .period = 1};
    while (attempt.left / attempt.period > 1) {
        struct probe second = walk_round(visit, symbol, attempt.period, attempt.first.log);
        uint64_t multiple = 1;
        attempt.left -= attempt.period;
        if (attempt.proved > 2 && try_after(visit, &attempt, &second, &multiple))
            break;
        struct forecast forecast = forecast_rounds(&visit->logs, second.log, attempt.left / attempt.period + 1);
        multiple = larger(multiple, forecast.multiple);
        if (forecast.rounds / multiple < 3 || second.overflows != visit->overflows)
            break;
        attempt.period *= multiple;
        attempt.proved = multiple == 1 ? forecast.rounds : 0;
        attempt.first = second;
    }
    return attempt;
}

void walk_repeated(struct visit *visit, struct walked_symbol *symbol, uint64_t count)
{
    /* Rounds that are compared must be walked alike, so nothing is remembered from one to the next. */
    struct backoff local = {0}, *backoff = visit->logs.depth > 0 ? &local : &symbol->backoff;
    bool may_skip = visit->may_skip && visit->logs.depth < DEEPEST_ROUND;
    while (count > 0) {
        uint64_t covered = visit->covered, walked = visit->walked;
        if (count < FEWEST_ITERATIONS || backoff->wait > 0 || !may_skip) {
            walk_once(visit, symbol);
            backoff->wait -= backoff->wait > 0;
            /* No recorder writes an iteration without calls, and a forged one could loop for ever. */
            if (--count > 0 && UNLIKELY(visit->walked == walked))
                arena_fail_damaged(&visit->cursor->view.arena);
            continue;
        }
        struct attempt attempt = try_to_skip(visit, symbol, count);
        bool has_paid = visit->covered - covered >= 2 * (visit->walked - walked);
        if (visit->walked == walked)
            arena_fail_damaged(&visit->cursor->view.arena);
        backoff->interval = has_paid || attempt.wait > 0 ? 0 : backoff->interval + backoff->interval / 2 + 1;
        backoff->wait = backoff->interval + smaller(attempt.wait, attempt.left);
        count = attempt.left;
        if (!visit_is_comparing(visit))
            release_calls(visit);
    }
}
