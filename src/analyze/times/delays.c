#include "analyze/times/delays.h"

#include "base/command/units.h"
#include "base/sort.h"

#include <math.h>

/* A rank is among the latest if it has at least this share of the greatest excess over the mean. */
static const double NEAR_THE_TOP = 0.75;

/* One part of some ranks' step. */
struct work {
    uint32_t phase;
    const struct rank_times *rank;
    const struct own_step *own;
    bool is_in_calls;
    double seconds, excess; /* the second is over the mean of all ranks */
    struct shared_work *shared;
};

/* What all ranks have in common for such a part. */
struct shared_work {
    double explained; /* seconds of waiting */
    double greatest_excess, top_ranks;
};

struct works {
    const struct work *first, *end;
};

struct delay_finder {
    const struct time_profile *profile;
    struct arena *arena;
    double ranks;
    struct works all;
    double *by_token; /* zeros between uses */
    struct vector delays;
};

static double count_of(const struct rank_times *rank)
{
    return (double)rank->ranks.count;
}

static int by_phase(const void *left, const void *right)
{
    return compare_numbers(((const struct work *)left)->phase, ((const struct work *)right)->phase);
}

/* Returns the key of all stretches of a phase that end at the step's token, or that begin where the step's does. */
static uint64_t key_of_end(const struct step *step, bool is_start)
{
    return hash_pair((uintptr_t)(is_start ? step->previous : step->token), (uint64_t)step->phase << 1 | is_start);
}

static double *sum_at(struct arena *arena, struct table *sums, uint64_t key)
{
    if (table_get(arena, sums, key) == 0)
        table_put(arena, sums, key, arena_ref(arena, ARENA_NEW(arena, double, 1)));
    return arena_at(arena, (ref)table_get(arena, sums, key));
}

static void add_to_ends(struct arena *arena, struct table *sums, const struct step *step, double seconds)
{
    for (int is_start = 0; is_start < 2 && is_main_step(step) && !(step->flags & STEP_STARTING); is_start++)
        *sum_at(arena, sums, key_of_end(step, is_start)) += seconds;
}

/* Ranks may do the same work between different calls, as when only one of them prints a line before it. So a stretch
 * exceeds the mean by no more than all that share its start do together, or all that share its end. `ends` has these
 * sums, less their means. */
static double excess_of(const struct delay_finder *finder, const struct work *work, struct table *ends)
{
    const struct step *step = work->own->step;
    double excess = work->seconds - work_of(&step->all, work->is_in_calls) / finder->ranks;
    for (int is_start = 0; is_start < 2 && !work->is_in_calls; is_start++)
        excess = fmin(excess, *sum_at(finder->arena, ends, key_of_end(step, is_start)));
    return fmax(0, excess);
}

static void gather_rank(const struct delay_finder *finder, const struct rank_times *rank, struct table *ends,
                        struct shared_work *shared, struct vector *all)
{
    const struct own_step *first = rank->steps, *end = first + rank->step_count;
    for (const struct own_step *own = first; own < end; own++)
        add_to_ends(finder->arena, ends, own->step, work_of(&own->times, false));
    for (const struct own_step *own = first; own < end; own++) {
        for (size_t in_calls = 0; in_calls < 2 && !(own->step->flags & (STEP_STARTING | STEP_ASIDE)); in_calls++) {
            struct work work = {own->step->phase, rank, own, in_calls,
                                .shared = &shared[2 * own->step->index + in_calls]};
            if (own->step->outer == NULL) {
                work.seconds = work_of(&own->times, in_calls);
                work.excess = excess_of(finder, &work, ends);
            }
            work.shared->greatest_excess = fmax(work.shared->greatest_excess, work.excess);
            *VECTOR_PUSH(finder->arena, all, struct work) = work;
        }
    }
    for (const struct own_step *own = first; own < end; own++)
        add_to_ends(finder->arena, ends, own->step, -work_of(&own->times, false));
}

static void gather_works(struct delay_finder *finder)
{
    const struct time_profile *profile = finder->profile;
    struct shared_work *shared = ARENA_NEW(finder->arena, struct shared_work, 2 * profile->steps.count + 1);
    struct vector all = {0};
    struct table ends = {0};
    for (size_t i = 0; i < profile->steps.count; i++)
        add_to_ends(finder->arena, &ends, step_at(profile, i),
                    -work_of(&step_at(profile, i)->all, false) / finder->ranks);
    for (size_t r = 0; r < profile->ranks.count; r++)
        gather_rank(finder, rank_times_at(profile, r), &ends, shared, &all);
    struct work *works = VECTOR_ITEMS(finder->arena, &all, struct work);
    sort_items(finder->arena, works, all.count, sizeof *works, by_phase);
    finder->all = (struct works){works, works + all.count};
    for (const struct work *work = works; work < finder->all.end; work++)
        work->shared->top_ranks +=
            work->excess >= NEAR_THE_TOP * work->shared->greatest_excess ? count_of(work->rank) : 0;
}

static double waiting_in(const struct work *work)
{
    return work->is_in_calls && wait_of_step(work->own->step) != WAIT_LOCK ? waiting_at(&work->own->times) : 0;
}

/* Returns the works of the same ranks as the first. */
static struct works of_first_rank(struct works works)
{
    const struct work *end = works.first;
    while (end < works.end && end->rank == works.first->rank)
        end++;
    return (struct works){works.first, end};
}

static double waiting_during(struct works works)
{
    double sum = 0;
    for (const struct work *work = works.first; work < works.end; work++)
        sum += waiting_in(work);
    return sum;
}

static void push(struct delay_finder *finder, const struct work *work, struct delay delay)
{
    delay.step = work->own->step;
    delay.is_in_calls = work->is_in_calls;
    delay.own = work->seconds;
    delay.excess = work->excess;
    work->shared->explained += delay.is_steady ? delay.seconds : 0;
    if (delay.seconds > 0)
        *VECTOR_PUSH(&finder->profile->analysis->lasting, &finder->delays, struct delay) = delay;
}

/* Work that takes one rank longer than the mean makes the mean rank wait for at most the difference. */
static double unexplained_excess(const struct work *work)
{
    return fmax(0, work->excess - work->shared->explained);
}

/* Charges some waiting to the works of one rank, by their excess. Returns what they cannot explain. */
static double charge_excess(struct delay_finder *finder, struct works own, const struct token_facts *waits_in,
                            double seconds)
{
    double all = 0;
    for (const struct work *work = own.first; work < own.end; work++)
        all += unexplained_excess(work);
    double share = fmin(1, ratio_of(seconds, all));
    for (const struct work *work = own.first; work < own.end; work++)
        push(finder, work, (struct delay){.culprit = work->rank, true, waits_in, share * unexplained_excess(work)});
    return seconds - share * all;
}

/* Returns the most waiting that a stretch can cause by varying in length: if it is long on one rank at a time. */
static double variation_of(const struct delay_finder *finder, const struct work *work)
{
    return work->is_in_calls
               ? 0
               : fmin(work->own->times.spread * fmax(1, finder->ranks / 2), work->seconds * finder->ranks);
}

/* Charges waiting that no excess explains: to the stretches that vary, and, where ranks take turns, to all stretches.
 */
static void charge_rest(struct delay_finder *finder, struct works works, struct delay rest, bool may_take_turns)
{
    double varying = 0, computing = 0;
    for (const struct work *work = works.first; work < works.end; work++) {
        varying += variation_of(finder, work) * count_of(work->rank) / finder->ranks;
        computing += work->is_in_calls ? 0 : work->seconds * count_of(work->rank) / finder->ranks;
    }
    double of_varying = fmin(1, ratio_of(rest.seconds, varying));
    double of_all =
        may_take_turns ? fmin(finder->ranks - 1, ratio_of(rest.seconds - of_varying * varying, computing)) : 0;
    for (const struct work *work = works.first; work < works.end; work++) {
        rest.seconds = (of_varying * variation_of(finder, work) + (work->is_in_calls ? 0 : of_all * work->seconds)) *
                       count_of(work->rank) / finder->ranks;
        push(finder, work, rest);
    }
}

/* Returns the token in which the mean rank of a phase waits most, beyond what some ranks wait there themselves. */
static const struct token_facts *main_wait(const struct delay_finder *finder, struct works phase, struct works own)
{
    const struct token_facts *tokens = finder->profile->survey->tokens, *best = NULL;
    double most = -INFINITY;
    for (const struct work *work = phase.first; work < phase.end; work++)
        if (waiting_in(work) > 0)
            finder->by_token[work->own->step->token - tokens] +=
                waiting_in(work) * (count_of(work->rank) / finder->ranks - (work >= own.first && work < own.end));
    for (const struct work *work = phase.first; work < phase.end; work++) {
        double *sum = waiting_in(work) > 0 ? &finder->by_token[work->own->step->token - tokens] : &(double){0};
        best = *sum != 0 && *sum > most ? work->own->step->token : best;
        most = *sum != 0 ? fmax(most, *sum) : most;
        *sum = 0;
    }
    return best;
}

/* Returns what some ranks wait, and what they spend between polls that find nothing, since they may only sleep there.
 */
static double held_during(struct works works)
{
    double sum = waiting_during(works);
    for (const struct work *work = works.first; work < works.end; work++)
        sum += !work->is_in_calls && is_between_polls(work->own->step) ? work->seconds : 0;
    return sum;
}

/* The ranks that wait least are the ones that the others wait for. Returns the waiting that they do not explain. */
static double charge_latest_ranks(struct delay_finder *finder, struct works phase)
{
    double mean = 0, least = INFINITY, least_held = INFINITY, latest = 0;
    for (struct works own, left = phase; left.first < left.end; left.first = own.end) {
        own = of_first_rank(left);
        mean += waiting_during(own) * count_of(own.first->rank) / finder->ranks;
        least = fmin(least, waiting_during(own));
        least_held = fmin(least_held, held_during(own));
    }
    double limit = mean - NEAR_THE_TOP * (mean - least), rest = mean;
    const struct token_facts *waits_in = NULL;
    for (int round = 0; round < 2 && mean > least; round++) {
        for (struct works own, left = phase; left.first < left.end; left.first = own.end) {
            own = of_first_rank(left);
            if (waiting_during(own) > limit || (least_held <= limit && held_during(own) > limit))
                continue;
            latest += round == 0 ? count_of(own.first->rank) : 0;
            waits_in = waits_in != NULL ? waits_in : main_wait(finder, phase, own);
            double share = round == 0 || waits_in == NULL ? 0 : (mean - least) * count_of(own.first->rank) / latest;
            rest -= share - charge_excess(finder, own, waits_in, share);
        }
    }
    return rest;
}

static double top_excess(const struct work *work)
{
    const struct shared_work *shared = work->shared;
    return work->excess > 0 && work->excess >= NEAR_THE_TOP * shared->greatest_excess
               ? fmax(0, shared->greatest_excess - shared->explained) * count_of(work->rank) / shared->top_ranks
               : 0;
}

/* Even the latest ranks wait if another rank is late in another stretch, if the late rank changes, or if the ranks take
 * turns. */
static void estimate_phase(struct delay_finder *finder, struct works phase)
{
    double rest = charge_latest_ranks(finder, phase), excess = 0, varying = 0;
    const struct token_facts *waits_in = main_wait(finder, phase, (struct works){phase.first, phase.first});
    if (waits_in == NULL || !(rest > 0))
        return;
    double *tops = ARENA_NEW(finder->arena, double, (size_t)(phase.end - phase.first));
    for (const struct work *work = phase.first; work < phase.end; work++) {
        excess += tops[work - phase.first] = top_excess(work);
        varying += work->is_in_calls ? 0 : work->own->times.spread * count_of(work->rank) / finder->ranks;
    }
    double share = fmin(1, ratio_of(rest, excess + varying));
    for (struct works own, left = phase; left.first < left.end; left.first = own.end) {
        own = of_first_rank(left);
        for (const struct work *work = own.first; work < own.end; work++) {
            double seconds = share * tops[work - phase.first];
            const struct token_facts *own_wait = seconds > rest / 16 ? main_wait(finder, phase, own) : NULL;
            push(finder, work,
                 (struct delay){.culprit = work->rank, true, own_wait != NULL ? own_wait : waits_in, seconds});
        }
    }
    enum wait_kind wait = waits_in->kind->wait;
    charge_rest(finder, phase, (struct delay){.waits_in = waits_in, rest - share * excess},
                wait_is_for_message(wait) || wait == WAIT_POLL);
}

static struct works works_in_phase(struct works all, uint32_t phase)
{
    size_t count = (size_t)(all.end - all.first);
    return (struct works){all.first + FIRST_INDEX_WHERE(i, 0, count, all.first[i].phase >= phase),
                          all.first + FIRST_INDEX_WHERE(i, 0, count, all.first[i].phase > phase)};
}

static int most_caused_first(const void *left, const void *right)
{
    const struct caused_waiting *a = left, *b = right;
    return compare_descending(a->seconds, b->seconds);
}

static void charge_known_ranks(struct delay_finder *finder)
{
    const struct time_profile *profile = finder->profile;
    size_t count = profile->states->caused.count;
    struct caused_waiting *all =
        VECTOR_ITEMS(&profile->analysis->lasting, &profile->states->caused, struct caused_waiting);
    sort_items(finder->arena, all, count, sizeof *all, most_caused_first);
    for (const struct caused_waiting *caused = all; caused < all + count; caused++) {
        struct works own = works_in_phase(finder->all, caused->phase);
        own.first +=
            FIRST_INDEX_WHERE(i, 0, (size_t)(own.end - own.first), own.first[i].rank->ranks.ranks[0] >= caused->rank);
        if (own.first == own.end || own.first->rank->ranks.ranks[0] != caused->rank)
            continue;
        own = of_first_rank(own);
        const struct token_facts *waits_in = &profile->survey->tokens[caused->token];
        double rest = charge_excess(finder, own, waits_in, caused->seconds / finder->ranks);
        enum wait_kind wait = waits_in->kind->wait;
        charge_rest(finder, own, (struct delay){.culprit = own.first->rank, false, waits_in, rest},
                    wait_is_for_message(wait) || wait == WAIT_POLL);
    }
}

struct delays delays_find(const struct time_profile *profile)
{
    struct analysis *analysis = profile->analysis;
    struct delay_finder finder = {profile, &analysis->arena, .ranks = (double)analysis->info->ranks};
    if (!profile->survey->has_mpi || analysis->info->lacks_mpi_calls)
        return (struct delays){0, NULL};
    arena_reset(finder.arena);
    finder.by_token = ARENA_NEW(finder.arena, double, rondo_index_count(analysis->trace) + 1);
    gather_works(&finder);
    if (profile->states != NULL)
        charge_known_ranks(&finder);
    for (struct works phase, left = finder.all; profile->states == NULL && left.first < left.end;
         left.first = phase.end) {
        phase = works_in_phase(left, left.first->phase);
        estimate_phase(&finder, phase);
    }
    return (struct delays){finder.delays.count, VECTOR_ITEMS(&analysis->lasting, &finder.delays, struct delay)};
}
