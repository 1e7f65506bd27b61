#include "analyze/diagnose/time_findings.h"

#include "analyze/source/source_lines.h"
#include "base/sort.h"

/* A rank is named as losing time if it loses this share of what the worst one does. */
static const double NAMED_LOSS = 0.25;

double *weights_by_token(const struct time_judge *judge)
{
    return ARENA_NEW(judge->arena, double, rondo_index_count(judge->analysis->trace) + 1);
}

double *weights_by_rank(const struct time_judge *judge)
{
    return ARENA_NEW(judge->arena, double, judge->times->ranks.count + 1);
}

double loss_by_waiting(const struct step_times *times)
{
    return waiting_at(times);
}

double *losses_by_rank(const struct time_judge *judge, const double *tokens, step_loss *loss, double *greatest)
{
    double *losses = weights_by_rank(judge);
    *greatest = 0;
    for (size_t r = 0; r < judge->times->ranks.count; r++) {
        const struct rank_times *rank = rank_times_at(judge->times, r);
        for (const struct own_step *own = rank->steps; own < rank->steps + rank->step_count; own++)
            losses[r] +=
                is_judged(own->step) && tokens[token_index(judge, own->step->token)] > 0 ? loss(&own->times) : 0;
        /* The threads of a rank may lose their time side by side. */
        losses[r] = fmin(losses[r], judge->times->seconds);
        *greatest = fmax(*greatest, losses[r]);
    }
    return losses;
}

bool is_notable_in_mpi(const struct time_judge *judge, double seconds)
{
    const struct thresholds *limits = &judge->diagnosis->thresholds;
    return seconds > 0 && seconds >= fmax(limits->mpi_seconds, limits->mpi_share * judge->times->seconds);
}

bool is_plainly_notable(const struct time_judge *judge, double seconds)
{
    return seconds >= judge->diagnosis->thresholds.mpi_seconds && is_notable_in_mpi(judge, 2 * seconds);
}

struct rank_list ranks_with_most(const struct time_judge *judge, const double *weights, double share)
{
    const struct time_profile *times = judge->times;
    size_t ranks = (size_t)judge->analysis->info->ranks;
    arena_reset(&judge->analysis->arena);
    bool *is_named = ARENA_NEW(&judge->analysis->arena, bool, ranks + 1);
    double greatest = 0;
    struct rank_list list = {0};
    for (size_t r = 0; r < times->ranks.count; r++) {
        list.worst = weights[r] > greatest ? rank_times_at(times, r)->ranks.ranks[0] : list.worst;
        greatest = fmax(greatest, weights[r]);
    }
    for (size_t r = 0; r < times->ranks.count; r++)
        for (size_t i = 0; weights[r] > 0 && weights[r] >= share * greatest && i < rank_times_at(times, r)->ranks.count;
             i++)
            is_named[rank_times_at(times, r)->ranks.ranks[i]] = true;
    for (size_t rank = 0; rank < ranks; rank++) {
        if (is_named[rank] && (rank == 0 || !is_named[rank - 1]))
            VECTOR_PUSH(judge->arena, &list.runs, struct rank_run)->first = (int64_t)rank;
        if (is_named[rank])
            VECTOR_ITEMS(judge->arena, &list.runs, struct rank_run)[list.runs.count - 1].last = (int64_t)rank;
        list.count += is_named[rank];
    }
    return list;
}

struct weighed_token {
    double weight;
    const struct token_facts *token;
};

static int heaviest_first(const void *left, const void *right)
{
    const struct weighed_token *a = left, *b = right;
    return compare_descending(a->weight, b->weight);
}

static void add_tokens(const struct time_judge *judge, struct finding *finding, const double *weights)
{
    struct arena *scratch = &judge->analysis->arena;
    struct vector all = {0};
    for (size_t i = 0; i < rondo_index_count(judge->analysis->trace); i++)
        if (weights[i] > 0)
            *VECTOR_PUSH(scratch, &all, struct weighed_token) =
                (struct weighed_token){weights[i], &judge->times->survey->tokens[i]};
    struct weighed_token *tokens = VECTOR_ITEMS(scratch, &all, struct weighed_token);
    sort_items(scratch, tokens, all.count, sizeof *tokens, heaviest_first);
    for (const struct weighed_token *each = tokens; each < tokens + all.count; each++) {
        finding_add_source(finding, source_lines_locate(judge->analysis, each->token->site));
        struct function_count *count = finding_count_of(finding, each->token->facts->function->name, OP_OTHER);
        count->calls += judge->calls[token_index(judge, each->token)];
        count->bytes += judge->bytes[token_index(judge, each->token)];
    }
}

struct finding *finding_of_tokens(struct time_judge *judge, const char *rule, double seconds, const double *tokens,
                                  const double *losses)
{
    const struct time_profile *times = judge->times;
    struct finding finding = {judge->diagnosis->profile, .name = rule,
                              .likelihood = 1,           .seconds = fmin(seconds, times->seconds),
                              .from = times->seconds,    .pattern = ""};
    bool is_admitted = false;
    for (size_t r = 0; r < times->ranks.count; r++)
        is_admitted |= losses[r] > 0 && rank_times_at(times, r)->admitted > 0;
    for (size_t i = 0; i < times->steps.count; i++) {
        const struct step *step = step_at(times, i);
        if (is_judged(step) && tokens[token_index(judge, step->token)] > 0) {
            finding.from = fmin(finding.from, step->first);
            finding.to = fmax(finding.to,
                              wait_of_step(step) == WAIT_FINALIZE ? times->seconds : fmin(step->last, times->seconds));
        }
    }
    if (!is_admitted)
        return NULL;
    finding.ranks = ranks_with_most(judge, losses, NAMED_LOSS);
    add_tokens(judge, &finding, tokens);
    return *VECTOR_PUSH(judge->arena, judge->findings, struct finding *) =
               arena_copy(judge->arena, &finding, sizeof finding);
}

/* Names one end of a stretch by its line in the function that computes, or else by the call's own site. */
static const char *end_of(const struct time_judge *judge, const struct stack_place *place,
                          const struct token_facts *token)
{
    if (place != NULL && place->file != NULL)
        return arena_printf(judge->arena, "%s:%d (%s)", place->file, place->line, place_name(place));
    return token == NULL ? NULL : source_lines_locate(judge->analysis, token->site)->text;
}

void finding_add_stretch(struct time_judge *judge, struct finding *finding, const struct step *step, double seconds)
{
    struct arena *arena = judge->arena;
    judge->places = judge->places != NULL ? judge->places : step_places_open(judge->times);
    struct stretch_place place = stretch_place_of(judge->places, step);
    struct stretch stretch = {end_of(judge, place.from, step->previous), end_of(judge, place.to, step->token),
                              place.to == NULL ? NULL : place.to->function, work_in_words(judge->places, step, false),
                              seconds};
    struct stretch *known = VECTOR_ITEMS(arena, &finding->stretches, struct stretch);
    size_t at = 0;
    while (at < finding->stretches.count && strcmp(known[at].text, stretch.text) != 0)
        at++;
    if (at == finding->stretches.count)
        *VECTOR_PUSH(arena, &finding->stretches, struct stretch) = stretch;
    else
        known[at].seconds += seconds;
    for (known = VECTOR_ITEMS(arena, &finding->stretches, struct stretch);
         at > 0 && known[at].seconds > known[at - 1].seconds; at--) {
        stretch = known[at];
        known[at] = known[at - 1];
        known[at - 1] = stretch;
    }
}

void finding_add_delays(struct time_judge *judge, struct finding *finding, const double *tokens)
{
    static const double NAMED_SHARE = 0.05, CULPRIT_SHARE = 0.5;
    double *culprits = weights_by_rank(judge),
           *by_step = ARENA_NEW(judge->arena, double, judge->times->steps.count + 1), all = 0;
    for (const struct delay *delay = judge->delays.items; delay < judge->delays.items + judge->delays.count; delay++) {
        if (!(tokens[token_index(judge, delay->waits_in)] > 0) || delay->culprit == NULL)
            continue;
        culprits[delay->culprit - rank_times_at(judge->times, 0)] +=
            delay->seconds / (double)delay->culprit->ranks.count;
        by_step[delay->step->index] += delay->is_in_calls ? 0 : delay->seconds;
        all += delay->seconds;
    }
    if (all < CULPRIT_SHARE * finding->seconds)
        return;
    finding->culprits = ranks_with_most(judge, culprits, CULPRIT_SHARE);
    for (size_t i = 0; i < judge->times->steps.count; i++)
        if (by_step[i] >= NAMED_SHARE * all)
            finding_add_stretch(judge, finding, step_at(judge->times, i), by_step[i]);
}

void finding_add_files(const struct time_judge *judge, struct finding *finding)
{
    const struct io_profile *profile = judge->diagnosis->profile;
    const rondo_source *const *sources = VECTOR_ITEMS(judge->arena, &finding->sources, const rondo_source *);
    const struct call_group *slowest = NULL;
    for (size_t i = 0; i < profile->groups.count * finding->sources.count; i++) {
        const struct call_group *group = profile_group(profile, i / finding->sources.count);
        if (strcmp(group->source->text, sources[i % finding->sources.count]->text) == 0 &&
            (slowest == NULL || group->usage.sums.seconds > slowest->usage.sums.seconds))
            slowest = group;
    }
    if (slowest == NULL || slowest->file_count == 0)
        return;
    memcpy((void *)finding->files, (const void *)slowest->files, sizeof finding->files);
    finding->file_count = slowest->file_count;
    finding->all_files = usage_files(&slowest->usage);
    finding->pattern =
        finding->all_files == 1 ? finding->files[0] : pattern_text(judge->arena, &slowest->family->pattern);
}

void time_findings_add(struct diagnosis *diagnosis, struct vector *findings)
{
    const struct time_profile *times = diagnosis->times;
    struct analysis *analysis = times->analysis;
    struct time_judge judge = {diagnosis,
                               times,
                               analysis,
                               &analysis->lasting,
                               findings,
                               diagnosis->delays,
                               .is_explained = ARENA_NEW(&analysis->lasting, bool, times->steps.count + 1)};
    judge.calls = weights_by_token(&judge);
    judge.bytes = weights_by_token(&judge);
    for (size_t i = 0; i < times->steps.count; i++) {
        const struct step *step = step_at(times, i);
        if (step->token != NULL && !(step->flags & STEP_HIDDEN)) {
            judge.calls[token_index(&judge, step->token)] += step->all.calls;
            judge.bytes[token_index(&judge, step->token)] += step->all.bytes;
        }
    }
    judge_locks(&judge);
    if (!times->survey->has_mpi)
        return;
    judge_mpi_calls(&judge);
    judge_funnel(&judge);
    judge_delays(&judge);
}
