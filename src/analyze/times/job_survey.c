#include "analyze/times/job_survey.h"

#include "compress/times/mean_times.h"
#include "model/events/communicators.h"
#include "model/stored_form.h"

#include <math.h>

enum { NOTE_POSTED };

struct surveyor {
    struct job_survey *survey;
    int main_thread;
    uint64_t visits, stream;
    struct posted posted;
    struct rank_ends ends;
    double longest_work; /* from MPI_Init to MPI_Finalize, on any rank */
    struct vector used;  /* pointers to the costs that the current rank has added to */
};

static bool is_on_world(const struct facts *facts, const rondo_call *call)
{
    const char *name = facts->comm < 0
                           ? NULL
                           : rondo_constant_name(&call->function->params[facts->comm], call->args[facts->comm].value);
    return name != NULL && strcmp(name, "MPI_COMM_WORLD") == 0;
}

void rank_ends_add(struct rank_ends *ends, const struct token_facts *token, const struct like_calls *calls)
{
    if (token->kind->starts_mpi && !ends->has_started) {
        ends->has_started = true;
        ends->started = ends->met = calls->start + calls->seconds;
    } else if (token->kind->wait == WAIT_FINALIZE) {
        ends->has_finished = true;
        ends->finished = calls->start;
    } else if (token->kind->synchronizes && is_on_world(token->facts, calls->call)) {
        ends->met = fmax(ends->met, like_calls_end(calls));
    }
}

static uint64_t key_of_cost(size_t token, uint32_t size_class)
{
    return (uint64_t)token * SIZE_CLASS_COUNT + size_class;
}

struct site_cost *site_cost_of(struct job_survey *survey, size_t token, uint64_t bytes)
{
    struct site_cost **latest = &survey->tokens[token].latest;
    uint32_t size_class = size_class_of(bytes);
    if (LIKELY(*latest != NULL && (*latest)->size_class == size_class))
        return *latest;
    struct arena *arena = &survey->analysis->lasting;
    uint64_t key = key_of_cost(token, size_class);
    if (table_get(arena, &survey->costs, key) == 0) {
        struct site_cost *cost =
            arena_copy(arena, &(struct site_cost){token, size_class, .least_mean = INFINITY}, sizeof *cost);
        table_put(arena, &survey->costs, key, arena_ref(arena, cost));
        *VECTOR_PUSH(arena, &survey->cost_list, struct site_cost *) = cost;
    }
    return *latest = arena_at(arena, (ref)table_get(arena, &survey->costs, key));
}

double posted_before(const struct job_survey *survey, const struct token_facts *token)
{
    const struct arena *arena = &survey->analysis->lasting;
    ref known = (ref)table_get(arena, &survey->costs, key_of_cost((size_t)(token - survey->tokens), 0));
    const struct site_cost *cost = known == 0 ? NULL : arena_at(arena, known);
    return cost == NULL || cost->calls == 0 ? 0 : cost->bytes / cost->calls;
}

static void begin(int64_t rank, void *data)
{
    struct surveyor *surveyor = data;
    surveyor->main_thread = main_thread_of(surveyor->survey->analysis, surveyor->survey->kinds, rank);
    surveyor->ends = (struct rank_ends){0};
    surveyor->stream = UINT64_MAX;
    surveyor->visits++;
}

static bool follow(struct visit *visit, struct like_calls *calls, void *data)
{
    struct surveyor *surveyor = data;
    const rondo_call *call = calls->call;
    const struct token_facts *token = &surveyor->survey->tokens[call->token];
    if (UNLIKELY(call->stream != surveyor->stream))
        surveyor->posted = (struct posted){0};
    surveyor->stream = call->stream;
    posted_follow(&surveyor->posted, visit, token->facts, token->kind, call);
    calls->notes[NOTE_POSTED] = token->kind->wait == WAIT_COMPLETION ? surveyor->posted.bytes : 0;
    return token->kind->wait != WAIT_POLL;
}

static void add(const struct like_calls *calls, void *data)
{
    struct surveyor *surveyor = data;
    struct job_survey *survey = surveyor->survey;
    struct token_facts *token = &survey->tokens[calls->call->token];
    if (calls->call->thread == surveyor->main_thread) {
        rank_ends_add(&surveyor->ends, token, calls);
        token->ranks += token->counted == surveyor->visits ? 0 : (double)calls->ranks.count;
        token->counted = surveyor->visits;
    }
    if (token->kind->wait == WAIT_NEVER)
        return;
    struct site_cost *cost = site_cost_of(survey, calls->call->token, calls->bytes);
    if (cost->own_calls == 0)
        *VECTOR_PUSH(&survey->analysis->lasting, &surveyor->used, struct site_cost *) = cost;
    cost->own_calls += (double)calls->count;
    cost->own_seconds += (double)calls->count * calls->seconds;
    cost->calls += (double)like_calls_total(calls);
    cost->bytes +=
        (double)like_calls_total(calls) * ((double)calls->bytes + fmax(0, (double)calls->notes[NOTE_POSTED]));
}

static void end(struct like_ranks ranks, void *data)
{
    (void)ranks;
    struct surveyor *surveyor = data;
    struct job_survey *survey = surveyor->survey;
    struct site_cost **used = VECTOR_ITEMS(&survey->analysis->lasting, &surveyor->used, struct site_cost *);
    for (; surveyor->used.count > 0; surveyor->used.count--, used++) {
        (*used)->least_mean = fmin((*used)->least_mean, (*used)->own_seconds / (*used)->own_calls);
        (*used)->own_calls = (*used)->own_seconds = 0;
    }
    survey->has_mpi |= surveyor->ends.has_started;
    survey->start_up = fmax(survey->start_up, surveyor->ends.started);
    survey->longest_tail = fmax(survey->longest_tail, rank_tail(&surveyor->ends));
    if (surveyor->ends.has_started && surveyor->ends.has_finished)
        surveyor->longest_work = fmax(surveyor->longest_work, surveyor->ends.finished - surveyor->ends.started);
}

/* Estimates may add up to more than the run. Start-up and the work after it then give way by the same share, or else a
 * small error in a long start-up would leave no time for a short job. */
static void fit_start_up(const struct surveyor *surveyor)
{
    struct job_survey *survey = surveyor->survey;
    const rondo_info *info = survey->analysis->info;
    double whole = survey->start_up + (info->has_exact_times ? 0 : surveyor->longest_work);
    if (whole > info->seconds)
        survey->start_up *= info->seconds / whole;
}

struct comm_check {
    const struct analysis *analysis;
    struct comms comms;
    bool *is_on_part; /* by token */
};

static void check_comm(const rondo_batch *batch, void *data)
{
    struct comm_check *check = data;
    const struct comm *comm = comms_find(&check->comms, facts_of(check->analysis, batch->call), batch->call);
    check->is_on_part[batch->call->token] |= comm == NULL || comm->size != check->analysis->info->ranks;
}

/* All ranks may call a collective on one line, and yet meet only in groups. The first rank's calls tell. */
static void find_phase_ends(struct job_survey *survey)
{
    struct analysis *analysis = survey->analysis;
    size_t tokens = rondo_index_count(analysis->trace), functions = rondo_function_count(analysis->trace);
    arena_reset(&analysis->arena);
    struct comm_check check = {analysis, .is_on_part = ARENA_NEW(&analysis->arena, bool, tokens + 1)};
    uint32_t *alike = ARENA_NEW(&analysis->arena, uint32_t, functions + 1);
    for (size_t i = 0; i < functions; i++)
        alike[i] = survey->kinds[i].synchronizes ? param_bit(analysis->facts[i].comm) : RONDO_LEAVE_OUT;
    comms_scan(&check.comms, analysis, 0);
    rondo_cursor_batches(analysis->cursor, 0, alike, check_comm, &check);
    analysis_check_cursor(analysis, analysis->cursor);
    for (size_t i = 0; i < tokens; i++) {
        struct token_facts *token = &survey->tokens[i];
        token->ends_phase = token->site != NULL && token->kind->synchronizes &&
                            token->ranks == (double)analysis->info->ranks && !check.is_on_part[i];
    }
}

static void describe_tokens(struct job_survey *survey)
{
    struct analysis *analysis = survey->analysis;
    const struct calls_section *calls = stored_trace(analysis->trace).calls;
    survey->tokens = ARENA_NEW(&analysis->lasting, struct token_facts, rondo_index_count(analysis->trace) + 1);
    for (size_t e = 0; e < calls->entity_count; e++) {
        if (calls->entities[e].type != ENTITY_TOKEN)
            continue;
        size_t function = stored_function(analysis->trace, e)->index;
        survey->tokens[e] = (struct token_facts){stored_site(analysis->trace, e), &analysis->facts[function],
                                                 .kind = &survey->kinds[function]};
    }
}

/* This pass reads only the calls that can wait or that post, and start times only where ranks start and end MPI.
 * Returns false if the trace has no such calls. */
static bool narrow_needs(const struct job_survey *survey, struct visit_needs *needs)
{
    size_t count = rondo_function_count(survey->analysis->trace);
    uint32_t *params = ARENA_NEW(&survey->analysis->lasting, uint32_t, count + 1);
    bool reads_any = false;
    *needs = (struct visit_needs){params, .has_seconds = true, .files = FILES_OF_ANY, .counts_tracer_time = true};
    for (size_t i = 0; i < count; i++) {
        const struct call_kind *kind = &survey->kinds[i];
        bool is_read = kind->starts_mpi || kind->posts || kind->wait != WAIT_NEVER;
        params[i] = !is_read ? RONDO_LEAVE_OUT : kind->wait == WAIT_POLL ? 0 : survey->needs.params[i];
        needs->has_starts |= kind->starts_mpi;
        reads_any |= is_read;
    }
    return reads_any;
}

struct job_survey *job_survey_take(struct analysis *analysis)
{
    struct job_survey *survey = ARENA_NEW(&analysis->lasting, struct job_survey, 1);
    struct visit_needs needs;
    survey->analysis = analysis;
    survey->kinds = call_kinds_gather(analysis);
    survey->needs = call_kinds_needs(analysis, survey->kinds);
    describe_tokens(survey);
    struct surveyor surveyor = {.survey = survey};
    if (narrow_needs(survey, &needs))
        analysis_visit(analysis, (struct pass){needs, begin, follow, add, end, &surveyor});
    fit_start_up(&surveyor);
    find_phase_ends(survey);
    transfer_costs_estimate(survey);
    return survey;
}
