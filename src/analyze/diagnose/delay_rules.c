/* The rules about computation that makes other ranks wait: load-imbalance, serial-section, late-sender and
 * late-receiver. The delays of each stretch are joined, and then the stretches that have one rule and one culprit. */
#include "analyze/diagnose/time_findings.h"
#include "format/constants.h"

#include <inttypes.h>

/* A section is serial if the other ranks spend less than this share of the culprit's time in it. */
static const double SERIAL_SHARE = 0.05;
/* A rank is a culprit if it causes this share of what the worst one does. */
static const double CULPRIT_SHARE = 0.5, CHANGING_CULPRIT_SHARE = 0.75;
/* A stretch or a line is named if it has this share of a finding's time. */
static const double NAMED_SHARE = 0.05;

enum delay_rule { LOAD_IMBALANCE, SERIAL_SECTION, LATE_SENDER_RULE, LATE_RECEIVER_RULE };

static const char *const RULE_NAMES[] = {"load-imbalance", "serial-section", "late-sender", "late-receiver"};

/* The delays of one stretch, or of all stretches of a finding. */
struct cause {
    double seconds, steady;
    const struct delay *greatest;     /* a steady one, if there is any */
    const struct rank_times *culprit; /* the first of the worst; NULL unless most of the time is steady */
    enum delay_rule rule;
    struct cause *joined; /* the one that stands for its finding */
    double joined_seconds;
};

/* Where the critical path is known, work that is off it is left out, since shortening that would win nothing. */
static bool counts(const struct time_judge *judge, const struct delay *delay)
{
    const struct step *step = delay->step;
    bool is_off_path = judge->times->states != NULL && 4 * step->all.critical_gaps < delay->own;
    return is_computation(delay) && !is_off_path && !judge->is_explained[step->index] &&
           delay->waits_in->kind->wait != WAIT_POLL && delay->waits_in->facts->is_admitted &&
           !judge->analysis->filter->has_pattern;
}

static double per_rank(const struct delay *delay)
{
    return delay->seconds / (double)delay->culprit->ranks.count;
}

static bool is_exchange(const struct time_judge *judge, const struct token_facts *token)
{
    return token->ranks == (double)judge->analysis->info->ranks;
}

/* Where all ranks exchange data on one line, a late one has too much work. Otherwise its message is late. */
static enum delay_rule rule_of(const struct time_judge *judge, const struct cause *cause)
{
    const struct delay *delay = cause->greatest;
    enum wait_kind wait = delay->waits_in->kind->wait;
    double ranks = (double)judge->analysis->info->ranks;
    if (wait == WAIT_RECEIVE || (wait_is_for_message(wait) && !is_exchange(judge, delay->waits_in)))
        return wait == WAIT_SEND ? LATE_RECEIVER_RULE : LATE_SENDER_RULE;
    double of_others = ratio_of(ranks * (delay->own - delay->excess) - delay->own, ranks - 1);
    return cause->culprit != NULL && !wait_is_for_message(wait) && of_others < SERIAL_SHARE * delay->own
               ? SERIAL_SECTION
               : LOAD_IMBALANCE;
}

/* Returns a cause for each step. */
static struct cause *sum_by_stretch(const struct time_judge *judge)
{
    const struct delay *first = judge->delays.items, *end = first + judge->delays.count;
    struct cause *causes = ARENA_NEW(judge->arena, struct cause, judge->times->steps.count + 1);
    for (const struct delay *delay = first; delay < end; delay++) {
        struct cause *cause = &causes[delay->step->index];
        if (!counts(judge, delay))
            continue;
        cause->seconds += delay->seconds;
        cause->steady += delay->is_steady ? delay->seconds : 0;
        const struct delay *best = cause->greatest;
        if (best == NULL || (delay->is_steady != best->is_steady ? delay->is_steady : delay->seconds > best->seconds))
            cause->greatest = delay;
    }
    for (const struct delay *delay = first; delay < end; delay++) {
        struct cause *cause = &causes[delay->step->index];
        if (counts(judge, delay) && delay->is_steady && 2 * cause->steady >= cause->seconds &&
            per_rank(delay) >= CULPRIT_SHARE * per_rank(cause->greatest) &&
            (cause->culprit == NULL || delay->culprit < cause->culprit))
            cause->culprit = delay->culprit;
    }
    return causes;
}

/* Joins each cause that is still too small for a finding with the greatest one that has the same key. */
static void join_causes(const struct time_judge *judge, struct cause *causes, bool by_rule)
{
    struct arena *scratch = &judge->analysis->arena;
    struct cause *end = causes + judge->times->steps.count;
    struct table greatest = {0};
    for (int round = 0; round < 2; round++) {
        for (struct cause *cause = causes; cause < end; cause++) {
            if (cause->joined != cause)
                continue;
            uint64_t key = hash_pair((uintptr_t)cause->culprit, by_rule ? cause->rule : 0);
            uint64_t place = table_get(scratch, &greatest, key), own = 1 + (uint64_t)(cause - causes);
            if (round == 0 && place == 0) {
                table_put(scratch, &greatest, key, own);
            } else if (round == 0 && cause->joined_seconds > causes[place - 1].joined_seconds) {
                table_replace(scratch, &greatest, key, own);
            } else if (round == 1 && place != own && (by_rule || !is_notable_in_mpi(judge, cause->joined_seconds))) {
                cause->joined = &causes[place - 1];
                cause->joined->joined_seconds += cause->joined_seconds;
            }
        }
    }
    for (struct cause *cause = causes; cause < end; cause++)
        cause->joined = cause->joined == NULL ? NULL : cause->joined->joined;
}

/* If some stretches have a steady culprit and others do not, but all delay the same line, they are one fault. */
static void join_changing(const struct time_judge *judge, struct cause *causes)
{
    struct cause *end = causes + judge->times->steps.count, *changing = NULL;
    for (struct cause *cause = causes; cause < end; cause++)
        if (cause->joined == cause && cause->culprit == NULL &&
            (changing == NULL || cause->joined_seconds > changing->joined_seconds))
            changing = cause;
    for (struct cause *cause = causes; cause < end && changing != NULL; cause++) {
        if (cause->joined != cause || cause == changing || cause->rule != changing->rule ||
            cause->greatest->waits_in != changing->greatest->waits_in)
            continue;
        struct cause *main = cause->joined_seconds > changing->joined_seconds ? cause : changing,
                     *other = main == cause ? changing : cause;
        main->joined_seconds += other->joined_seconds;
        for (struct cause *member = causes; member < end; member++)
            member->joined = member->joined == other ? main : member->joined;
        changing = main == changing ? changing : NULL;
    }
}

/* Credits, in each time bucket, the ranks that compute most with their excess over the mean. Returns NULL if that is
 * no fair part of some waiting. */
static double *weigh_by_timeline(const struct time_judge *judge, double waiting)
{
    static const double FAIR_PART = 0.2;
    double *weights = weights_by_rank(judge), excess = 0;
    for (size_t bucket = 0; bucket < TIMING_BUCKETS; bucket++) {
        double mean = 0, most = 0;
        for (size_t r = 0; r < judge->times->ranks.count; r++) {
            const struct rank_times *rank = rank_times_at(judge->times, r);
            mean += timeline_seconds(rank, bucket, TIME_COMPUTING) * (double)rank->ranks.count /
                    (double)judge->analysis->info->ranks;
            most = fmax(most, timeline_seconds(rank, bucket, TIME_COMPUTING));
        }
        for (size_t r = 0; r < judge->times->ranks.count; r++)
            weights[r] +=
                timeline_seconds(rank_times_at(judge->times, r), bucket, TIME_COMPUTING) == most ? most - mean : 0;
        excess += most - mean;
    }
    return excess >= FAIR_PART * waiting ? weights : NULL;
}

static double mean_computation(const struct time_judge *judge)
{
    double sum = 0;
    for (size_t r = 0; r < judge->times->ranks.count; r++)
        sum += rank_times_at(judge->times, r)->spent[SPENT_COMPUTING] *
               (double)rank_times_at(judge->times, r)->ranks.count;
    return sum / (double)judge->analysis->info->ranks;
}

/* Credits the ranks that plainly compute more than the mean over the whole run. */
static double *weigh_by_totals(const struct time_judge *judge)
{
    double *weights = weights_by_rank(judge), mean = mean_computation(judge);
    for (size_t r = 0; r < judge->times->ranks.count; r++) {
        double own = rank_times_at(judge->times, r)->spent[SPENT_COMPUTING];
        weights[r] = own - mean > judge->diagnosis->thresholds.imbalance * own ? own - mean : 0;
    }
    return weights;
}

/* What the delays of one finding add up to. */
struct sums {
    double *tokens, *culprits;
    double steady, known, between_polls;
    double own, excess; /* of the worst rank of each stretch */
};

static struct sums sum_delays(const struct time_judge *judge, const struct cause *causes, const struct cause *main)
{
    struct sums sums = {weights_by_token(judge), .culprits = weights_by_rank(judge)};
    for (const struct delay *delay = judge->delays.items; delay < judge->delays.items + judge->delays.count; delay++) {
        if (!counts(judge, delay) || causes[delay->step->index].joined != main)
            continue;
        sums.tokens[token_index(judge, delay->waits_in)] += delay->seconds;
        sums.steady += delay->is_steady ? delay->seconds : 0;
        sums.between_polls += is_between_polls(delay->step) ? delay->seconds : 0;
        const struct cause *cause = &causes[delay->step->index];
        bool stands_for_stretch =
            delay == cause->greatest && (cause == main || cause->seconds >= NAMED_SHARE * main->joined_seconds / 4);
        sums.own += stands_for_stretch ? delay->own : 0;
        sums.excess += stands_for_stretch ? delay->excess : 0;
        sums.known += delay->culprit != NULL ? delay->seconds : 0;
        if (delay->culprit != NULL && (delay->is_steady || main->culprit == NULL))
            sums.culprits[delay->culprit - rank_times_at(judge->times, 0)] += per_rank(delay);
    }
    for (size_t i = 0; i < rondo_index_count(judge->analysis->trace); i++)
        sums.tokens[i] = sums.tokens[i] >= NAMED_SHARE * main->joined_seconds ||
                                 &judge->times->survey->tokens[i] == main->greatest->waits_in
                             ? sums.tokens[i]
                             : 0;
    return sums;
}

struct wildcard_search {
    const struct time_judge *judge;
    const struct token_facts *token;
    bool is_found;
};

static void note_wildcard(const rondo_batch *batch, void *data)
{
    struct wildcard_search *search = data;
    search->is_found |= batch->call->token == token_index(search->judge, search->token) &&
                        batch->call->args[search->token->facts->source].value == CODE_ANY_SOURCE;
}

static bool waits_for_anyone(const struct time_judge *judge, const struct token_facts *token, int64_t rank)
{
    struct analysis *analysis = judge->analysis;
    struct wildcard_search search = {judge, token, is_among(token->facts->function->name, "MPI_Waitany,MPI_Waitsome")};
    size_t count = rondo_function_count(analysis->trace);
    uint32_t *alike = ARENA_NEW(judge->arena, uint32_t, count + 1);
    for (size_t i = 0; i < count; i++)
        alike[i] = &analysis->facts[i] == token->facts && token->facts->source >= 0 ? param_bit(token->facts->source)
                                                                                    : RONDO_LEAVE_OUT;
    rondo_cursor_batches(analysis->cursor, rank, alike, note_wildcard, &search);
    analysis_check_cursor(analysis, analysis->cursor);
    return search.is_found;
}

/* A few ranks that compute little, and take requests from any of the others, wait by design. */
static bool are_servers(const struct time_judge *judge, const struct cause *main, const double *losses)
{
    struct rank_list waiting = ranks_with_most(judge, losses, CULPRIT_SHARE);
    const struct rank_times *worst = times_of_rank(judge->times, waiting.worst);
    return main->rule == LATE_SENDER_RULE && waiting.count > 0 && 2 * waiting.count < judge->analysis->info->ranks &&
           worst->spent[SPENT_COMPUTING] < 0.2 * worst->spent[SPENT_WAITING] &&
           waits_for_anyone(judge, main->greatest->waits_in, waiting.worst);
}

static void describe_changing(const struct time_judge *judge, struct finding *finding, const char *waits)
{
    struct arena *arena = judge->arena;
    const struct rank_times *worst = times_of_rank(judge->times, finding->culprits.worst);
    if (finding->culprits.count > 0 && finding->culprits.count < judge->analysis->info->ranks)
        finding->summary = FORMAT("The late rank changes, and is most often rank %" PRId64
                                  ", which computes for %s in all, where the mean is %s. Meanwhile %s",
                                  finding->culprits.worst, format_seconds(worst->spent[SPENT_COMPUTING]).text,
                                  format_seconds(mean_computation(judge)).text, waits);
    else
        finding->summary = FORMAT("The late rank changes, or the ranks compute in turns. Meanwhile %s", waits);
    finding->advice = "Even out the work in each step, with load balancing if it shifts as the job runs. Or "
                      "synchronize less often, so "
                      "that a late rank can catch up. Also check that each rank has a core of its own.";
}

static void describe(const struct time_judge *judge, const struct cause *main, const struct sums *sums,
                     struct finding *finding)
{
    static const char *const ADVICE[] = {
        [LOAD_IMBALANCE] = "Give each rank an equal share of this work: change the decomposition, or turn on the "
                           "program's load balancing.",
        [SERIAL_SECTION] =
            "Divide this work among the ranks, or let the others go on with work that does not depend on it.",
        [LATE_SENDER_RULE] =
            "Send before this work if the data is ready, or move work from this rank to those that wait. A receiver "
            "can also post MPI_Irecv, and do other work before it waits.",
        [LATE_RECEIVER_RULE] = "Post MPI_Irecv before this work, or let the senders go on with MPI_Isend."};
    struct arena *arena = judge->arena;
    const char *call = VECTOR_ITEMS(arena, &finding->functions, struct function_count)->name;
    const char *waits =
        FORMAT("%s wait%s%s in %s", ranks_in_words(finding->profile->analysis, finding->ranks),
               finding->ranks.count == 1 ? "s" : "", finding->functions.count > 1 ? ", mostly" : "", call);
    if (main->culprit == NULL) {
        describe_changing(judge, finding, waits);
        return;
    }
    const char *culprits = ranks_in_words(finding->profile->analysis, finding->culprits);
    const char *computes = FORMAT("R%s compute%s", culprits + 1, finding->culprits.count == 1 ? "s" : "");
    const char *own = FORMAT("%s%s here", finding->culprits.count == 1 ? "" : "up to ", format_seconds(sums->own).text);
    double ranks = (double)judge->analysis->info->ranks,
           alone = fmin(sums->own, ratio_of(finding->seconds * ranks, ranks - 1));
    /* A wait for requests may be for a send or a flush as well as for a receive. */
    const char *action = main->greatest->waits_in->kind->wait == WAIT_COMPLETION ? "communicating"
                         : main->rule == LATE_SENDER_RULE                        ? "sending"
                                                                                 : "receiving";
    if (main->rule == SERIAL_SECTION)
        finding->summary = FORMAT("%s alone for %s, while %s", computes, format_seconds(alone).text, waits);
    else if (main->rule == LOAD_IMBALANCE)
        finding->summary = FORMAT("%s for %s, where the mean is %s, and %s", computes, own,
                                  format_seconds(sums->own - sums->excess).text, waits);
    else
        finding->summary = FORMAT("%s for %s before %s, and %s", computes, own, action, waits);
    finding->advice = ADVICE[main->rule];
}

/* Every machine has noise, which makes each rank late now and then. So waiting counts for less if no one rank causes
 * it, and for more if the culprit has plainly more work. */
static bool is_notable(const struct time_judge *judge, const struct cause *main, const struct sums *sums)
{
    if (main->culprit == NULL)
        return is_notable_in_mpi(judge, sums->steady + (main->joined_seconds - sums->steady) / 2);
    bool is_plain = fmin(sums->excess, sums->steady) > judge->diagnosis->thresholds.imbalance * sums->own;
    return (is_plain ? is_plainly_notable : is_notable_in_mpi)(judge, main->joined_seconds);
}

static void add_finding(struct time_judge *judge, const struct cause *causes, const struct cause *main)
{
    struct sums sums = sum_delays(judge, causes, main);
    double seconds = main->joined_seconds, most, *losses = losses_by_rank(judge, sums.tokens, loss_by_waiting, &most);
    if (!is_notable(judge, main, &sums))
        return;
    if (main->culprit == NULL && 2 * sums.known < seconds) {
        double *weights = weigh_by_timeline(judge, seconds);
        sums.culprits = weights != NULL ? weights : weigh_by_totals(judge);
    }
    struct rank_list culprits =
        ranks_with_most(judge, sums.culprits, main->culprit != NULL ? CULPRIT_SHARE : CHANGING_CULPRIT_SHARE);
    struct finding *finding = are_servers(judge, main, losses)
                                  ? NULL
                                  : finding_of_tokens(judge, RULE_NAMES[main->rule], seconds, sums.tokens, losses);
    if (finding == NULL)
        return;
    finding->culprits = culprits;
    finding->likelihood = (1 + fmin(1, sums.steady / seconds)) / 2;
    for (size_t i = 0; i < judge->times->steps.count; i++)
        if (causes[i].joined == main && (&causes[i] == main || causes[i].seconds >= NAMED_SHARE * seconds / 4))
            finding_add_stretch(judge, finding, step_at(judge->times, i), causes[i].seconds);
    describe(judge, main, &sums, finding);
    if (sums.between_polls >= NAMED_SHARE * seconds)
        finding->advice =
            arena_printf(judge->arena,
                         "Some of this time lies between polls that find nothing. A rank that only sleeps "
                         "there is itself waiting, and the late one is the rank whose message it polls "
                         "for. Otherwise: %s",
                         finding->advice);
}

void judge_delays(struct time_judge *judge)
{
    struct cause *causes = sum_by_stretch(judge), *end = causes + judge->times->steps.count;
    for (struct cause *cause = causes; cause < end; cause++) {
        if (cause->greatest == NULL)
            continue;
        cause->rule = rule_of(judge, cause);
        cause->joined = cause;
        cause->joined_seconds = cause->seconds;
    }
    join_causes(judge, causes, true);
    join_causes(judge, causes, false);
    join_changing(judge, causes);
    for (const struct cause *cause = causes; cause < end; cause++)
        if (cause->joined == cause && is_plainly_notable(judge, cause->joined_seconds))
            add_finding(judge, causes, cause);
}
