#include "model/visit/start_clock.h"

#include "base/sort.h"

/* The tolerance is this part of the run. */
enum { PARTS_OF_RUN = 256, MOST_KNOTS = 16 * PARTS_OF_RUN };

void clock_start_weighing(struct start_clock *clock, rondo_cursor *cursor)
{
    clock->state = (struct clock_state){0};
    clock->is_running = clock->is_weighing = true;
    clock->phase = 0;
    clock->phase_count = cursor->group == NULL || cursor->pacing == NULL ? 0 : stream_phases(cursor, clock->phases);
    for (size_t i = 0; i < clock->phase_count; i++)
        clock->briefs[i + 1] = clock->briefs[i] + clock->phases[i].gaps * 1e-9;
}

void clock_start_timing(struct start_clock *clock, rondo_cursor *cursor, double earliest, bool counts_tracer_time)
{
    const rondo_trace *trace = cursor->view.trace;
    double start = (double)view_stream_value(&cursor->view, STREAM_START) * 1e-6;
    double run = trace->timing.bucket_width * 1e-9 * TIMING_BUCKETS / 2;
    clock->tolerance = (trace->info.seconds > run ? trace->info.seconds : run) / PARTS_OF_RUN;
    clock->state = (struct clock_state){.at = {start}};
    clock->earliest = earliest;
    clock->overhead = counts_tracer_time && cursor->pacing != NULL ? cursor->pacing->overhead * 1e-9 : 0;
    clock->is_weighing = false;
    clock->phase_count = clock->phase;
    clock->phase = 0;
    clock->brief = 0;
}

static double brief_in_phase(const struct start_clock *clock, size_t phase, double weight)
{
    if (clock->phase_count == 0)
        return weight * 1e-9;
    double whole = clock->weights[phase + 1] - clock->weights[phase];
    double share = whole > 0 ? (weight - clock->weights[phase]) / whole : 1;
    return clock->briefs[phase] + (share < 1 ? share : 1) * (clock->briefs[phase + 1] - clock->briefs[phase]);
}

static double brief_at(const struct start_clock *clock, double weight)
{
    size_t last = larger(clock->phase_count, 1) - 1;
    return brief_in_phase(clock, FIRST_INDEX_WHERE(i, 0, last, clock->weights[i + 1] >= weight), weight);
}

/* Notes the weight at the end of each phase that has ended, if each of the latest calls had the weight `each`. */
static void weigh_phases(struct start_clock *clock, double each)
{
    const struct clock_state *state = &clock->state;
    for (; clock->phase < clock->phase_count && clock->phases[clock->phase].end <= state->outer_calls; clock->phase++)
        clock->weights[clock->phase + 1] =
            state->weight - each * (double)(state->outer_calls - clock->phases[clock->phase].end);
}

void clock_pass_gap(struct start_clock *clock, struct gaps *gaps, size_t token, struct round_logs *logs)
{
    struct clock_state *state = &clock->state;
    const struct gap *gap = gap_find(gaps, state->previous);
    state->previous = 1 + token;
    state->outer_calls++;
    state->weight += gap_weight(gap);
    if (clock->is_weighing) {
        weigh_phases(clock, 0);
        return;
    }
    while (clock->phase + 1 < clock->phase_count && clock->weights[clock->phase + 1] < state->weight)
        clock->phase++;
    double brief = brief_in_phase(clock, clock->phase, state->weight);
    state->at[0] += brief - clock->brief + clock->overhead;
    state->durations += clock->overhead;
    clock->brief = brief;
    if (gap->reader != NULL) {
        if (logs->depth > 0)
            round_log(logs, &gap->reader->logged, LOGGED_TRACK, gap->reader, 1);
        track_advance(gap->reader);
        state->at[0] += gap->reader->length * 1e-9;
    }
    /* A stream's first gap counts from the start of its program. */
    if (UNLIKELY(state->at[0] < clock->earliest))
        state->at[0] = clock->earliest;
}

/* What each round adds. */
struct round_time {
    const struct start_clock *clock;
    const struct round_logs *logs;
    const struct round *round;
    double durations, weight;
    uint64_t outer_calls;
};

/* Returns the seconds that `count` rounds take, after the first `done` of those that are skipped. */
static double seconds_of_rounds(const struct round_time *each, uint64_t done, uint64_t count)
{
    double weight = each->clock->state.weight + each->weight * (double)done;
    double seconds = each->durations * (double)count + brief_at(each->clock, weight + each->weight * (double)count) -
                     brief_at(each->clock, weight);
    const struct logged *things = round_things(each->logs, each->round);
    for (const struct logged *thing = things; thing < things + each->round->things.count; thing++) {
        if (thing->kind != LOGGED_TRACK)
            continue;
        uint64_t now = logged_now(thing, 0), gaps = now - logged_before(each->logs, each->round, thing, 0);
        seconds += 1e-9 * track_sum(thing->thing, (now + gaps * done) & INT64_MAX, (gaps * count) & INT64_MAX);
    }
    return seconds;
}

/* Adds a knot, or moves the last one if that shifts no round by more than a small part of the tolerance. */
static void add_knot(struct knot *knots, size_t *count, struct knot knot, double *slack, double tolerance)
{
    enum { PARTS = 16 };
    if (*count >= 2) {
        struct knot first = knots[*count - 2], middle = knots[*count - 1];
        double share = (double)(middle.round - first.round) / (double)(knot.round - first.round);
        *slack += __builtin_fabs(first.shift + share * (knot.shift - first.shift) - middle.shift);
        *count -= *slack <= tolerance / PARTS;
        *slack = *slack <= tolerance / PARTS ? *slack : 0;
    }
    knots[(*count)++] = knot;
}

/* Takes rounds in steps that last at most the tolerance. A knot is put at the end of the rounds, since round k + 1 ends
 * as long after the first as it would begin after it. Returns how many knots there are. */
static size_t place_knots(const struct round_time *each, double first_seconds, uint64_t most, bool takes_all,
                          struct knot *knots)
{
    double tolerance = each->clock->tolerance, slack = 0;
    size_t count = 1;
    knots[0] = (struct knot){0, 0};
    uint64_t step = first_seconds * (double)most <= tolerance ? most : 1;
    for (size_t tries = 1;
         (takes_all || first_seconds <= tolerance) && knots[count - 1].round < most && tries < MOST_KNOTS; tries++) {
        struct knot last = knots[count - 1];
        step = smaller(step, most - last.round);
        double seconds = seconds_of_rounds(each, last.round, step);
        if (seconds <= tolerance || (takes_all && step == 1)) {
            add_knot(knots, &count, (struct knot){last.round + step, last.shift + seconds}, &slack, tolerance);
            step *= seconds <= tolerance / 2 ? 2 : 1;
        } else if ((step /= 2) == 0) {
            break;
        }
    }
    return count;
}

/* A phase that ends within the skipped rounds gets its weight by interpolation, which is right only for short rounds.
 */
static uint64_t rounds_to_weigh(const struct start_clock *clock, uint64_t calls_in_round, uint64_t most)
{
    enum { PARTS = 4096 };
    if (clock->phase == clock->phase_count || calls_in_round <= clock->phases[clock->phase_count - 1].end / PARTS)
        return most;
    return smaller(most, (clock->phases[clock->phase].end - clock->state.outer_calls) / calls_in_round);
}

void clock_repeat(struct start_clock *clock, const struct clock_state *before, const struct round_logs *logs,
                  const struct round *round, bool takes_all, struct arena *arena, struct repetition *loop)
{
    struct clock_state *state = &clock->state;
    struct round_time each = {clock,
                              logs,
                              round,
                              state->durations - before->durations,
                              state->weight - before->weight,
                              state->outer_calls - before->outer_calls};
    uint64_t rounds = loop->rounds - 1;
    if (clock->is_weighing) {
        rounds = rounds_to_weigh(clock, each.outer_calls, rounds);
    } else {
        /* The rounds may lie beneath one call, whose own end they do not move. */
        size_t depth = 0;
        while (depth < EXACT_DEPTHS && state->at[depth] == before->at[depth])
            depth++;
        double seconds = state->at[depth] - before->at[depth];
        struct knot knots[MOST_KNOTS];
        knots[0] = (struct knot){0, 0};
        knots[1] = (struct knot){rounds, seconds * (double)rounds};
        loop->knot_count = each.outer_calls == 0 ? 2 : place_knots(&each, seconds, rounds, takes_all, knots);
        loop->knots = arena_copy(arena, knots, loop->knot_count * sizeof *knots);
        rounds = knots[loop->knot_count - 1].round;
        for (; depth <= EXACT_DEPTHS; depth++)
            state->at[depth] += knots[loop->knot_count - 1].shift;
    }
    loop->rounds = rounds + 1;
    state->durations += each.durations * (double)rounds;
    state->weight += each.weight * (double)rounds;
    state->outer_calls += each.outer_calls * rounds;
    if (clock->is_weighing)
        weigh_phases(clock, each.weight / (double)larger(each.outer_calls, 1));
    else
        clock->brief = brief_at(clock, state->weight);
}
