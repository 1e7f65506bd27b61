/* The rule funnelled-io: messages that only carry data to the one rank that writes. */
#include "analyze/diagnose/time_findings.h"
#include "analyze/source/source_lines.h"

#include <inttypes.h>

/* Up to this many seconds between two writes, the writer only prepares the next one. */
static const double LONGEST_FORMATTING = 20e-6;

/* The calls by which data reaches the one rank that writes. */
struct funnel {
    const struct time_judge *judge;
    int64_t writer;
    double *own_calls, *tokens; /* by token; the first are the writer's */
    double written, sent, received, gathered;
    double writing, carrying; /* the writer's seconds */
};

static void note_writer_total(const rondo_batch *batch, void *data)
{
    ((struct funnel *)data)->own_calls[batch->call->token] += (double)batch->count;
}

/* Its messages are sent from lines that the writer never runs, and received on lines that only the writer runs. */
static void find_carriers(struct funnel *funnel)
{
    const struct time_judge *judge = funnel->judge;
    struct analysis *analysis = judge->analysis;
    rondo_cursor_batches(analysis->cursor, funnel->writer,
                         ARENA_NEW(judge->arena, uint32_t, rondo_function_count(analysis->trace) + 1),
                         note_writer_total, funnel);
    analysis_check_cursor(analysis, analysis->cursor);
    for (size_t i = 0; i < rondo_index_count(analysis->trace); i++) {
        const struct facts *facts = judge->times->survey->tokens[i].facts;
        if (!(judge->bytes[i] > 0) || facts->layer != LAYER_MPI)
            continue;
        double *sum = has_role(facts->function, "send") && funnel->own_calls[i] == 0 ? &funnel->sent
                      : has_role(facts->function, "receive") && funnel->own_calls[i] == judge->calls[i]
                          ? &funnel->received
                      : has_name(facts->function, "MPI_Gather*") ? &funnel->gathered
                                                                 : NULL;
        if (sum != NULL)
            *sum += judge->bytes[i];
        funnel->tokens[i] = sum == NULL ? 0 : judge->bytes[i] * (sum == &funnel->received ? SECONDARY_WEIGHT : 1);
    }
}

/* Text takes a few times the bytes of the numbers that it is made from. */
static bool carries_the_output(const struct funnel *funnel, double bytes)
{
    return bytes >= funnel->written / 8 && bytes <= 2 * funnel->written;
}

static bool is_write(const struct token_facts *token)
{
    return token != NULL && (token->facts->classes & RONDO_WRITE);
}

static bool is_in_funnel(const struct funnel *funnel, const struct token_facts *token)
{
    return is_write(token) || (token != NULL && funnel->tokens[token_index(funnel->judge, token)] > 0);
}

/* Adds up the writer's time, and returns its slowest write. With `explains`, keeps that time out of later findings. */
static const struct step *time_writer(struct funnel *funnel, const struct rank_times *writer, bool explains)
{
    const struct own_step *slowest = NULL;
    funnel->writing = funnel->carrying = 0;
    for (const struct own_step *own = writer->steps; own < writer->steps + writer->step_count; own++) {
        const struct step *step = own->step;
        bool completes = wait_of_step(step) == WAIT_COMPLETION && is_in_funnel(funnel, step->previous);
        if (!is_judged(step) || step->outer != NULL || !(completes || is_in_funnel(funnel, step->token)))
            continue;
        bool formats = is_write(step->token) && is_write(step->previous) &&
                       own->times.gaps < LONGEST_FORMATTING * own->times.calls;
        *(is_write(step->token) ? &funnel->writing : &funnel->carrying) +=
            work_of(&own->times, true) + (formats ? own->times.gaps : 0);
        funnel->judge->is_explained[step->index] |= explains && formats;
        slowest =
            is_write(step->token) && (slowest == NULL || own->times.seconds > slowest->times.seconds) ? own : slowest;
    }
    return slowest == NULL ? NULL : slowest->step;
}

/* I/O rules blame the same writes, and the finding that loses more explains the other. Data that a gather brings is the
 * case that single-writer describes, so that finding comes first, with the gather's time added. */
static void relate_to_io(const struct time_judge *judge, struct finding *funnel, const rondo_source *write,
                         bool is_gather)
{
    struct finding **all = VECTOR_ITEMS(judge->arena, judge->findings, struct finding *);
    for (size_t i = 0; i < judge->findings->count; i++) {
        struct finding *other = all[i];
        if (other->worst == NULL || other->cause != NULL || strcmp(other->worst->source->text, write->text) != 0)
            continue;
        if (is_gather && other->rule->blames_one_rank)
            other->seconds = fmax(other->seconds, funnel->seconds);
        if (other->seconds < funnel->seconds)
            other->cause = funnel;
        else
            funnel->cause = other;
    }
}

void judge_funnel(struct time_judge *judge)
{
    struct arena *arena = judge->arena;
    const struct io_profile *profile = judge->diagnosis->profile;
    const struct usage *writes = NULL;
    for (size_t i = 0; i < profile->groups.count; i++) {
        const struct usage *usage = &profile_group(profile, i)->family->directions[OP_WRITE];
        writes = writes == NULL || sums_bytes(&usage->sums) > sums_bytes(&writes->sums) ? usage : writes;
    }
    const struct rank_times *writer = writes == NULL ? NULL : times_of_rank(judge->times, writes->largest.rank);
    if (writer == NULL || profile->ranks < judge->analysis->info->ranks || profile->ranks < 2 || profile->lacks_ranks ||
        !(writes->largest.bytes > 0 &&
          writes->largest.bytes >= judge->diagnosis->thresholds.single_writer * sums_bytes(&writes->sums)))
        return;
    struct funnel funnel = {judge, writes->largest.rank, weights_by_token(judge), weights_by_token(judge),
                            .written = writes->largest.bytes};
    find_carriers(&funnel);
    bool has_messages = carries_the_output(&funnel, funnel.sent) && funnel.received >= funnel.sent / 2;
    const struct step *write = time_writer(&funnel, writer, false);
    double of_others = 1 - 1 / (double)profile->ranks;
    double seconds = funnel.carrying + funnel.writing * of_others, most;
    if (write == NULL || !(has_messages || carries_the_output(&funnel, funnel.gathered)) ||
        !is_plainly_notable(judge, seconds))
        return;
    time_writer(&funnel, writer, true);
    double *losses = losses_by_rank(judge, funnel.tokens, loss_by_waiting, &most), *culprit = weights_by_rank(judge);
    for (size_t r = 0; r < judge->times->ranks.count; r++)
        *(rank_times_at(judge->times, r) == writer ? &culprit[r] : &losses[r]) = fmax(most, 1);
    losses[writer - rank_times_at(judge->times, 0)] = 0;
    struct finding *finding = finding_of_tokens(judge, "funnelled-io", seconds, funnel.tokens, losses);
    if (finding == NULL)
        return;
    const rondo_source *line = source_lines_locate(judge->analysis, write->token->site);
    finding_add_source(finding, line);
    finding->culprits = ranks_with_most(judge, culprit, 1);
    finding_add_files(judge, finding);
    relate_to_io(judge, finding, line, !has_messages);
    finding->summary = FORMAT("%s go to rank %" PRId64 " only to be written there: %s",
                              format_bytes(has_messages ? funnel.sent : funnel.gathered * of_others).text,
                              funnel.writer, calls_in_words(arena, finding, OP_KINDS));
    finding->advice =
        "Drop these messages, and have each rank write its own part, with MPI_File_write_at_all or parallel HDF5.";
}
