#include "analyze/times/rank_division.h"

#include "base/command/units.h"
#include "model/gap_totals.h"

#include <math.h>

/* Estimated gaps are this many times less certain than estimated durations. */
static const double GAP_DOUBT = 3;
/* A main thread whose calls take less than this share of the run leaves the work to other threads. */
static const double IDLE_SHARE = 0.01;

/* A share of the run below this is left over from arithmetic. */
static const double ROUNDING = 1e-9;

struct division {
    const struct time_profile *profile;
    const struct rank_ends *ends;
    struct own_step *steps, *end;
    struct rank_times *rank;
};

static bool is_io(const struct step *step)
{
    return (step->token->facts->classes & RONDO_IO) || (step->flags & STEP_ENDS_IO);
}

void step_split_calls(const struct step *step, const struct step_times *times, double spent[SPENT_KINDS])
{
    if (step->token == NULL)
        return;
    bool is_starting = (step->flags & STEP_STARTING) && !is_io(step);
    spent[is_starting ? SPENT_STARTING : SPENT_WAITING] += times->waiting;
    spent[is_starting                              ? SPENT_STARTING
          : is_io(step)                            ? SPENT_IO
          : step->token->facts->layer == LAYER_MPI ? SPENT_TRANSFER
                                                   : SPENT_COMPUTING] += times->seconds - times->waiting;
}

void step_split_gaps(const struct step *step, const struct step_times *times, double spent[SPENT_KINDS])
{
    spent[SPENT_WAITING] += times->spin;
    spent[step->flags & STEP_STARTING ? SPENT_STARTING : SPENT_COMPUTING] += times->gaps - times->spin;
}

static void find_gaps(const struct division *division)
{
    struct analysis *analysis = division->profile->analysis;
    const struct token_facts *tokens = division->profile->survey->tokens;
    struct gap_total *totals =
        ARENA_NEW(&analysis->arena, struct gap_total, (size_t)(division->end - division->steps) + 1);
    struct gap_total *total = totals;
    for (const struct own_step *own = division->steps; own < division->end; own++)
        if (is_main_step(own->step) && own->step->token != NULL)
            *total++ = (struct gap_total){
                own->stream, own->step->previous == NULL ? 0 : (size_t)(1 + own->step->previous - tokens),
                (size_t)(own->step->token - tokens), .count = (uint64_t)fmin(own->times.calls, 0x1p62)};
    gap_totals_fill(analysis->cursor, division->rank->ranks.ranks[0], totals, (size_t)(total - totals),
                    &division->rank->group);
    analysis_check_cursor(analysis, analysis->cursor);
    total = totals;
    for (struct own_step *own = division->steps; own < division->end; own++) {
        if (!is_main_step(own->step) || own->step->token == NULL)
            continue;
        own->times.gaps = analysis->info->has_exact_times ? own->times.gaps : total->seconds + total->overhead;
        own->times.spread = total->spread;
        bool spins = is_between_polls(own->step) && total->seconds <= LONGEST_SPIN * own->times.calls;
        own->times.spin = spins ? own->times.gaps : 0;
        division->rank->tracer += spins || (own->step->flags & STEP_STARTING) ? 0 : total->overhead;
        total++;
    }
}

/* A step comes before those beneath it. A call cannot have waited while it was in one of those. */
static void nest_waiting(const struct division *division)
{
    size_t count = (size_t)(division->end - division->steps);
    struct step_times *beneath = ARENA_NEW(&division->profile->analysis->arena, struct step_times, count + 1);
    for (size_t i = 0; i < count; i++)
        division->steps[i].step->own = i;
    while (count-- > 0) {
        struct step_times *times = &division->steps[count].times;
        const struct step *outer = division->steps[count].step->outer;
        times->own_waiting = fmax(0, fmin(times->own_waiting, times->seconds - beneath[count].seconds));
        times->waiting = fmin(times->seconds, times->own_waiting + beneath[count].waiting);
        if (outer != NULL && outer->own < count) {
            beneath[outer->own].seconds += times->seconds;
            beneath[outer->own].waiting += times->waiting;
        }
    }
}

/* Scales the main thread's steps that have, or lack, the flag STEP_STARTING, and the steps beneath them. */
static void scale_steps(const struct division *division, bool is_starting, double of_gaps, double of_calls)
{
    for (struct own_step *own = division->steps; own < division->end; own++) {
        if ((own->step->flags & (STEP_STARTING | STEP_ASIDE)) != (is_starting ? STEP_STARTING : 0U))
            continue;
        own->times.gaps *= of_gaps;
        own->times.spin *= of_gaps;
        own->times.seconds *= of_calls;
        own->times.waiting *= of_calls;
        own->times.own_waiting *= of_calls;
    }
}

/* Sums the main thread's steps that have, or lack, the flag STEP_STARTING. */
static struct step_times sum_of(const struct division *division, bool is_starting)
{
    struct step_times sum = {0};
    for (const struct own_step *own = division->steps; own < division->end; own++) {
        if (is_main_step(own->step) && (own->step->flags & STEP_STARTING) == (is_starting ? STEP_STARTING : 0U)) {
            sum.gaps += own->times.gaps;
            sum.seconds += own->times.seconds;
        }
    }
    return sum;
}

/* Spreads the error of the estimates over the steps after start-up, so that they take this long. */
static void fit_to(const struct division *division, double seconds)
{
    struct step_times sum = sum_of(division, false);
    double error = ratio_of(seconds - sum.gaps - sum.seconds, GAP_DOUBT * sum.gaps + sum.seconds);
    double of_gaps = 1 + GAP_DOUBT * error, of_calls = 1 + error;
    if (of_gaps < 0.5)
        of_gaps = of_calls = ratio_of(seconds, sum.gaps + sum.seconds);
    scale_steps(division, false, of_gaps, of_calls);
}

/* Returns when the rank left MPI_Init. With estimated times, all ranks leave it together. Those times count from the
 * start of the rank's process, which the launcher may have started late, so a delay goes to the first gap. */
static double align_start(const struct division *division)
{
    struct step_times sum = sum_of(division, true);
    double own = sum.gaps + sum.seconds, start_up = division->profile->survey->start_up;
    if (division->profile->analysis->info->has_exact_times || own == 0)
        return own;
    double share = division->ends->has_started ? fmin(1, start_up / own) : 1, delay = fmax(0, start_up - own);
    scale_steps(division, true, share, share);
    for (struct own_step *first = division->steps; first < division->end; first++) {
        if (is_main_step(first->step) && (first->step->flags & STEP_STARTING)) {
            first->times.gaps += delay;
            break;
        }
    }
    return share * own + delay;
}

static void fill_run(const struct division *division)
{
    const struct time_profile *profile = division->profile;
    struct own_step *last = division->end;
    while (last > division->steps && (!is_main_step(last[-1].step) ||
                                      (last[-1].step->token != NULL && wait_of_step(last[-1].step) != WAIT_FINALIZE)))
        last--;
    double left = fmax(0, profile->seconds - align_start(division));
    struct step_times sum = sum_of(division, false);
    double idle = fmax(0, left - sum.gaps - sum.seconds);
    if (last > division->steps && last[-1].step->token != NULL && !profile->analysis->info->has_exact_times)
        idle = fmin(left, profile->survey->longest_tail - rank_tail(division->ends));
    fit_to(division, left - idle);
    if (last > division->steps && last[-1].step->token == NULL) {
        last[-1].times.gaps = idle;
    } else if (last > division->steps) {
        last[-1].times.seconds += idle;
        last[-1].times.waiting = last[-1].times.own_waiting = last[-1].times.own_waiting + idle;
    }
}

static bool is_outermost_mpi(const struct step *step)
{
    bool is_outermost = step->token != NULL && layer_is_mpi(step->token->facts->layer);
    while (is_outermost && (step = step->outer) != NULL)
        is_outermost = !layer_is_mpi(step->token->facts->layer);
    return is_outermost;
}

/* Takes the calls of the other threads in place of the main thread's computation, which is then its wait for them. */
static void count_other_threads(const struct division *division, const double aside[SPENT_KINDS], double in_mpi)
{
    double *spent = division->rank->spent, busy = aside[SPENT_TRANSFER] + aside[SPENT_WAITING] + aside[SPENT_IO];
    double share = fmin(1, ratio_of(spent[SPENT_COMPUTING], busy));
    for (enum spent kind = SPENT_TRANSFER; kind <= SPENT_IO; kind++)
        spent[kind] += share * aside[kind];
    spent[SPENT_COMPUTING] -= share * busy;
    division->rank->in_mpi += share * in_mpi;
}

static void add_up(const struct division *division)
{
    struct rank_times *rank = division->rank;
    double aside[SPENT_KINDS] = {0}, mpi_aside = 0, sum = 0, run = division->profile->seconds, in_calls = 0;
    for (const struct own_step *own = division->steps; own < division->end; own++) {
        const struct step *step = own->step;
        bool is_aside = step->flags & STEP_ASIDE;
        if (step->outer == NULL && (!is_aside || step->first < run)) {
            step_split_calls(step, &own->times, is_aside ? aside : rank->spent);
            step_split_gaps(step, &own->times, is_aside ? aside : rank->spent);
        }
        if (is_main_step(own->step) && !(step->flags & STEP_STARTING) && wait_of_step(step) != WAIT_FINALIZE)
            in_calls += own->times.seconds;
        if (is_outermost_mpi(step) && !(step->flags & STEP_STARTING))
            *(is_aside ? &mpi_aside : &rank->in_mpi) += own->times.seconds + own->times.spin;
        rank->critical += own->times.critical_gaps + own->times.critical_seconds;
    }
    if (in_calls < IDLE_SHARE * run)
        count_other_threads(division, aside, mpi_aside);
    for (enum spent kind = 0; kind < SPENT_KINDS; kind++)
        sum += rank->spent[kind];
    for (enum spent kind = 0; kind < SPENT_KINDS && sum > run; kind++)
        rank->spent[kind] *= run / sum;
    rank->spent[SPENT_UNRECORDED] = run - sum;
    for (enum spent kind = 0; kind < SPENT_KINDS; kind++)
        rank->spent[kind] = rank->spent[kind] < ROUNDING * run ? 0 : rank->spent[kind];
    rank->tracer = fmin(rank->tracer, rank->spent[SPENT_COMPUTING]);
}

void rank_divide(const struct time_profile *profile, const struct rank_ends *ends, struct own_step *steps, size_t count,
                 struct rank_times *rank)
{
    const struct division division = {profile, ends, steps, steps + count, rank};
    find_gaps(&division);
    nest_waiting(&division);
    fill_run(&division);
    add_up(&division);
}
