/* The pass that sorts each rank's calls into steps. rank_division.c then completes their times. */
#include "analyze/times/time_profile.h"

#include "analyze/times/rank_division.h"
#include "base/command/units.h"
#include "base/sort.h"
#include "model/polls.h"
#include "model/stored_form.h"

#include <math.h>

const char *const SPENT_KEYS[SPENT_KINDS] = {"computation", "mpi", "waiting", "io", "startup", "unrecorded"};
const char *const SPENT_TITLES[SPENT_KINDS] = {"computation", "MPI transfer", "waiting",
                                               "I/O",         "start-up",     "not recorded"};

/* A rank's step is kept for the search for causes if it takes this share of the run. */
static const double NOTABLE = 0.0002;

enum { NOTE_STEP };

/* Where follow() is in a stream. */
struct stream_place {
    uint64_t stream;
    const struct token_facts *previous;
    struct step *open[CALL_DEPTHS];
    size_t depth;
    uint32_t phase;
    unsigned flags; /* those that carry over to the next call */
    struct posted posted;
};

struct step_builder {
    struct time_profile *profile;
    struct job_survey *survey;
    const struct filter *ranks_wanted;
    const struct step_observer *observer;
    struct table steps;
    struct step **latest; /* by token */

    int main_thread;
    bool has_started, has_finished;
    struct stream_place place;
    struct rank_ends ends;
    struct vector own; /* struct own_step */
    /* With exact times. */
    uint64_t position;
    double idle_since;
    const struct matched_call *matched, *matched_end;
    const struct path_segment *segment, *segments_end;
};

static bool is_same_step(const struct step *a, const struct step *b)
{
    return a->outer == b->outer && a->previous == b->previous && a->phase == b->phase && a->flags == b->flags;
}

static struct step *step_like(struct step_builder *builder, const struct step *wanted)
{
    struct arena *arena = &builder->profile->analysis->lasting;
    uint64_t key =
        hash_pair(hash_pair(hash_pair((uintptr_t)wanted->token, (uintptr_t)wanted->previous), (uintptr_t)wanted->outer),
                  (uint64_t)wanted->phase << 32 | wanted->flags);
    if (table_get(arena, &builder->steps, key) == 0) {
        struct step *step = arena_copy(arena, wanted, sizeof *wanted);
        step->index = builder->profile->steps.count;
        step->first = INFINITY;
        *VECTOR_PUSH(arena, &builder->profile->steps, struct step *) = step;
        table_put(arena, &builder->steps, key, arena_ref(arena, step));
    }
    return arena_at(arena, (ref)table_get(arena, &builder->steps, key));
}

static unsigned flags_of(const struct step_builder *builder, const struct token_facts *token, const rondo_call *call)
{
    const struct call_kind *kind = token->kind;
    bool ends_io = (kind->wait == WAIT_COMPLETION || kind->wait == WAIT_POLL) && builder->place.posted.is_io;
    bool is_aside = call->thread != builder->main_thread || builder->has_finished;
    return builder->place.flags |
           (is_aside                                            ? STEP_ASIDE
            : builder->survey->has_mpi && !builder->has_started ? STEP_STARTING
                                                                : 0) |
           (analysis_admits(builder->profile->analysis, call) ? 0 : STEP_HIDDEN) | (ends_io ? STEP_ENDS_IO : 0) |
           (!ends_io && poll_found_nothing(call, kind->answer) ? STEP_IN_VAIN : 0);
}

static void move_past(struct step_builder *builder, const struct step *step, const rondo_call *call)
{
    struct stream_place *place = &builder->place;
    const struct call_kind *kind = step->token->kind;
    if (kind->wait == WAIT_LOCK)
        place->flags = (place->flags & ~STEP_LOCKED) |
                       (holds_lock_after(kind, call, place->flags & STEP_LOCKED) ? STEP_LOCKED : 0);
    place->phase = step->token->ends_phase ? 1 + (uint32_t)call->token : place->phase;
    if (!(step->flags & STEP_ASIDE)) {
        builder->has_started |= kind->starts_mpi;
        builder->has_finished |= kind->wait == WAIT_FINALIZE && has_role(call->function, "finish");
    }
    if (step->outer != NULL)
        return;
    place->previous = step->token;
    place->flags = (place->flags & ~STEP_AFTER_POLL) | (step->flags & STEP_IN_VAIN ? STEP_AFTER_POLL : 0);
}

static bool follow(struct visit *visit, struct like_calls *calls, void *data)
{
    struct step_builder *builder = data;
    struct stream_place *place = &builder->place;
    const rondo_call *call = calls->call;
    const struct token_facts *token = &builder->survey->tokens[call->token];
    if (UNLIKELY(call->stream != place->stream))
        *place = (struct stream_place){.stream = call->stream};
    posted_follow(&place->posted, visit, token->facts, token->kind, call);
    size_t depth = smaller(smaller((uint64_t)call->depth, place->depth), CALL_DEPTHS - 1);
    struct step wanted, **step = &builder->latest[call->token];
    wanted.outer = depth == 0 ? NULL : place->open[depth - 1];
    wanted.previous = depth == 0 ? place->previous : NULL;
    wanted.phase = place->phase;
    wanted.flags = flags_of(builder, token, call);
    if (depth > 0)
        wanted.flags =
            (wanted.flags & ~(STEP_STARTING | STEP_ASIDE)) | (wanted.outer->flags & (STEP_STARTING | STEP_ASIDE));
    if (*step == NULL || !is_same_step(*step, &wanted))
        *step = step_like(builder,
                          &(struct step){.outer = wanted.outer, token, wanted.previous, wanted.phase, wanted.flags});
    place->open[depth] = calls->found = *step;
    place->depth = depth + 1;
    calls->notes[NOTE_STEP] = (int64_t)(*step)->index;
    move_past(builder, *step, call);
    return true;
}

static struct step_times *own_times_of(struct step_builder *builder, struct step *step, uint64_t stream)
{
    struct arena *arena = &builder->profile->analysis->lasting;
    const struct own_step *own = VECTOR_ITEMS(arena, &builder->own, struct own_step);
    if (UNLIKELY(step->own >= builder->own.count || own[step->own].step != step || own[step->own].stream != stream)) {
        step->own = builder->own.count;
        *VECTOR_PUSH(arena, &builder->own, struct own_step) = (struct own_step){step, .stream = stream};
    }
    return &VECTOR_ITEMS(arena, &builder->own, struct own_step)[step->own].times;
}

/* Returns the waiting in each of the calls. That in MPI_Finalize is left to rank_division.c. */
static double waiting_in(struct step_builder *builder, const struct step *step, const struct like_calls *calls)
{
    enum wait_kind wait = step->token->kind->wait;
    const struct matched_call *matched = builder->matched;
    bool is_matched = matched < builder->matched_end && matched->position == builder->position;
    builder->matched += is_matched;
    builder->position++;
    if (wait == WAIT_NEVER || wait == WAIT_FINALIZE || (step->flags & STEP_ENDS_IO))
        return 0;
    if (wait == WAIT_POLL)
        return step->flags & STEP_IN_VAIN ? calls->seconds : 0;
    if (builder->profile->states != NULL && wait_is_matched(wait))
        return is_matched ? waiting_of(matched) : 0;
    return fmax(0, calls->seconds - site_cost_of(builder->survey, calls->call->token, calls->bytes)->cost);
}

/* Returns how much of a time range of the current rank is on the critical path. The ranges must come in order. */
static double on_critical_path(struct step_builder *builder, double from, double to)
{
    double seconds = 0;
    for (; builder->segment < builder->segments_end; builder->segment++) {
        seconds += fmax(0, fmin(to, builder->segment->to) - fmax(from, builder->segment->from));
        if (builder->segment->to > to)
            break;
    }
    return seconds;
}

static void add(const struct like_calls *calls, void *data)
{
    struct step_builder *builder = data;
    struct step *step = calls->found;
    struct step_times *own = own_times_of(builder, step, calls->call->stream);
    double count = (double)calls->count,
           end = calls->loops == NULL ? calls->start + calls->seconds : like_calls_end(calls);
    own->calls += count;
    own->bytes += count * (double)calls->bytes;
    own->seconds += count * calls->seconds;
    own->own_waiting += count * waiting_in(builder, step, calls);
    step->first = calls->start < step->first ? calls->start : step->first;
    step->last = end > step->last ? end : step->last;
    if (step->flags & STEP_ASIDE)
        return;
    rank_ends_add(&builder->ends, step->token, calls);
    if (!calls->call->is_timed || step->outer != NULL)
        return;
    /* A child process has no computation before it starts. */
    bool is_child =
        builder->idle_since == 0 && builder->profile->analysis->info->is_process_tree && calls->call->rank > 0;
    own->gaps += is_child ? 0 : fmax(0, calls->start - builder->idle_since);
    own->critical_gaps += on_critical_path(builder, builder->idle_since, calls->start);
    own->critical_seconds += on_critical_path(builder, calls->start, end);
    builder->idle_since = end;
}

static void begin(int64_t rank, void *data)
{
    struct step_builder *builder = data;
    struct analysis *analysis = builder->profile->analysis;
    const struct wait_states *states = builder->profile->states;
    arena_reset(&analysis->arena);
    builder->main_thread = main_thread_of(analysis, builder->survey->kinds, rank);
    builder->has_started = builder->has_finished = false;
    builder->place.stream = UINT64_MAX;
    builder->ends = (struct rank_ends){0};
    builder->own.count = builder->position = 0;
    builder->idle_since = 0;
    if (states == NULL)
        return;
    const struct path_segment *path = VECTOR_ITEMS(&analysis->lasting, &states->path, struct path_segment);
    builder->matched = states->calls + FIRST_INDEX_WHERE(i, 0, states->count, states->calls[i].rank >= rank);
    builder->matched_end = states->calls + FIRST_INDEX_WHERE(i, 0, states->count, states->calls[i].rank > rank);
    builder->segment = path + FIRST_INDEX_WHERE(i, 0, states->path.count, path[i].rank >= rank);
    builder->segments_end = path + FIRST_INDEX_WHERE(i, 0, states->path.count, path[i].rank > rank);
}

static void add_times(struct step_times *sum, const struct step_times *part, double factor)
{
    enum { COUNT = sizeof *sum / sizeof(double) };
    double sums[COUNT], parts[COUNT];
    memcpy(sums, sum, sizeof sums);
    memcpy(parts, part, sizeof parts);
    for (size_t i = 0; i < COUNT; i++)
        sums[i] += factor * parts[i];
    memcpy(sum, sums, sizeof sums);
}

/* The first process of a job without MPI runs until the job ends, so it computes after its last call. */
static void add_last_stretch(struct step_builder *builder)
{
    const struct own_step *own = VECTOR_ITEMS(&builder->profile->analysis->lasting, &builder->own, struct own_step);
    const struct step *last = NULL;
    for (size_t i = 0; i < builder->own.count; i++)
        if (is_main_step(own[i].step) && (last == NULL || own[i].step->last >= last->last))
            last = own[i].step;
    own_times_of(builder, step_like(builder, &(struct step){.previous = last == NULL ? NULL : last->token}),
                 UINT64_MAX);
}

static void end(struct like_ranks ranks, void *data)
{
    struct step_builder *builder = data;
    struct time_profile *profile = builder->profile;
    const rondo_info *info = profile->analysis->info;
    struct arena *arena = &profile->analysis->lasting;
    struct rank_times rank = {
        .ranks = {arena_copy(arena, ranks.ranks, ranks.count * sizeof *ranks.ranks), ranks.count}};
    for (size_t i = 0; i < ranks.count; i++)
        if (filter_admits_rank(builder->ranks_wanted, ranks.ranks[i]) && rank.admitted++ == 0)
            rank.first_admitted = ranks.ranks[i];
    if (ranks.ranks[0] == 0 && info->is_process_tree && !info->is_partial)
        add_last_stretch(builder);
    struct own_step *own = VECTOR_ITEMS(arena, &builder->own, struct own_step);
    rank_divide(profile, &builder->ends, own, builder->own.count, &rank);
    for (size_t i = 0; i < builder->own.count; i++) {
        add_times(&own[i].step->all, &own[i].times, (double)ranks.count);
        own[i].step->ranks += (double)ranks.count;
    }
    if (builder->observer != NULL && rank.admitted > 0)
        builder->observer->take(&rank, own, builder->own.count, builder->observer->context);
    for (size_t i = 0; i < builder->own.count; i++)
        if (own[i].times.gaps + own[i].times.seconds >= NOTABLE * profile->seconds)
            own[rank.step_count++] = own[i];
    rank.steps = arena_copy(arena, own, rank.step_count * sizeof *own);
    *VECTOR_PUSH(arena, &profile->ranks, struct rank_times) = rank;
}

/* The efficiencies leave out start-up, which would hide them in a short run. */
static void sum_up(struct time_profile *profile)
{
    const rondo_info *info = profile->analysis->info;
    double useful = 0, most_useful = 0, all = (double)info->ranks;
    for (size_t i = 0; i < profile->ranks.count; i++) {
        const struct rank_times *rank = rank_times_at(profile, i);
        double own =
            fmax(0, profile->seconds - profile->survey->start_up - rank->in_mpi - rank->spent[SPENT_UNRECORDED]);
        useful += own * (double)rank->ranks.count / all;
        most_useful = fmax(most_useful, own);
        profile->admitted += (double)rank->admitted;
        profile->tracer += rank->tracer * (double)rank->admitted;
        for (enum spent kind = 0; kind < SPENT_KINDS; kind++)
            profile->mean[kind] += rank->spent[kind] * (double)rank->admitted;
    }
    for (enum spent kind = 0; kind < SPENT_KINDS; kind++)
        profile->mean[kind] = ratio_of(profile->mean[kind], profile->admitted);
    profile->tracer = ratio_of(profile->tracer, profile->admitted);
    profile->whole = profile->seconds - (info->is_process_tree ? profile->mean[SPENT_UNRECORDED] : 0);
    double run = profile->seconds - profile->survey->start_up;
    profile->has_efficiency =
        profile->survey->has_mpi && !info->lacks_mpi_calls && !info->is_partial && most_useful > 0;
    profile->efficiency =
        (struct efficiency){ratio_of(useful, run), fmin(1, ratio_of(useful, most_useful)), ratio_of(most_useful, run)};
}

static void build(struct analysis *analysis, void *data)
{
    struct step_builder *builder = data;
    struct time_profile *profile = builder->profile;
    const rondo_info *info = analysis->info;
    bool is_first = analysis->parallel->rank == 0;
    profile->survey = builder->survey = is_first ? job_survey_take(analysis) : NULL;
    if (info->has_exact_times && !info->is_process_tree && !info->lacks_mpi_calls)
        profile->states = wait_states_find(analysis, profile->survey);
    if (!is_first)
        return;
    if (builder->observer != NULL)
        builder->observer->begin(profile, builder->observer->context);
    builder->latest = arena_array(&analysis->lasting, rondo_index_count(analysis->trace) + 1, sizeof(void *));
    analysis_visit(analysis, (struct pass){builder->survey->needs, begin, follow, add, end, builder});
    arena_reset(&analysis->arena);
    sum_up(profile);
}

struct time_profile *time_profile_build(struct analysis *analysis, const struct step_observer *observer)
{
    struct time_profile *profile = ARENA_NEW(&analysis->lasting, struct time_profile, 1);
    *profile = (struct time_profile){analysis, .seconds = analysis->info->seconds,
                                     1e-9 * stored_trace(analysis->trace).timing->bucket_width};
    struct filter *filter = analysis->filter, ranks_wanted = {filter->range_count, .ranges = filter->ranges};
    struct step_builder builder = {profile, .ranks_wanted = &ranks_wanted, observer};
    filter->range_count = 0;
    bool is_done = analysis_try(analysis, build, &builder);
    filter->range_count = ranks_wanted.range_count;
    analysis_require(analysis, is_done);
    return analysis->parallel->rank == 0 ? profile : NULL;
}

const struct rank_times *times_of_rank(const struct time_profile *profile, int64_t rank)
{
    size_t at = FIRST_INDEX_WHERE(i, 0, profile->ranks.count, rank_times_at(profile, i)->ranks.ranks[0] >= rank);
    return at < profile->ranks.count && rank_times_at(profile, at)->ranks.ranks[0] == rank ? rank_times_at(profile, at)
                                                                                           : NULL;
}
