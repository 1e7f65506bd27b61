/* The rules about calls that take long by their number or their kind: lock-wait, busy-polling, small-messages,
 * handle-churn and funnelled-io. */
#include "analyze/diagnose/time_findings.h"
#include "analyze/source/source_lines.h"

#include <fnmatch.h>
#include <inttypes.h>

/* Up to this many seconds, the wait for one message or collective is its latency. */
static const double LONGEST_LATENCY = 20e-6;
/* A small transfer that takes longer than this was held up by something else, such as a rank without a core. */
static const double SLOWEST_TRANSFER = 500e-6;
/* Gives a token that only takes part a weight below that of any line to fix. */
static const double SECONDARY = 1e-6;

typedef bool step_test(const struct time_judge *judge, const struct step *step);

static double *choose_tokens(const struct time_judge *judge, step_test *is_chosen, step_loss *loss)
{
    double *tokens = weights_by_token(judge);
    for (size_t i = 0; i < judge->times->steps.count; i++) {
        const struct step *step = step_at(judge->times, i);
        if (is_judged(step) && is_chosen(judge, step))
            tokens[token_index(judge, step->token)] += loss(&step->all);
    }
    return tokens;
}

static bool is_frequent(const struct time_judge *judge, const struct step *step)
{
    return judge->calls[token_index(judge, step->token)] >=
           judge->diagnosis->thresholds.min_calls * fmin(step->ranks, (double)judge->analysis->info->ranks);
}

static bool is_named(const struct step *step, const char *pattern)
{
    return fnmatch(pattern, step->token->facts->function->name, FNM_EXTMATCH) == 0;
}

/* Lowers the weights of the tokens that are no place for the fix. */
static void prefer(const struct time_judge *judge, double *tokens, bool (*is_preferred)(const struct facts *facts))
{
    for (size_t i = 0; i < rondo_index_count(judge->analysis->trace); i++)
        tokens[i] *= tokens[i] > 0 && !is_preferred(judge->times->survey->tokens[i].facts) ? SECONDARY : 1;
}

static const struct function_count *first_function(const struct time_judge *judge, const struct finding *finding)
{
    return VECTOR_ITEMS(judge->arena, &finding->functions, struct function_count);
}

/* Gives a finding the files of the slowest I/O calls on one of its lines. */
static void name_files(const struct time_judge *judge, struct finding *finding)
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

static bool takes_lock(const struct time_judge *judge, const struct step *step)
{
    (void)judge;
    return wait_of_step(step) == WAIT_LOCK;
}

/* The ranks that hold a lock longest are the ones that the others wait for. */
static void name_holders(struct time_judge *judge, struct finding *finding)
{
    double *held = weights_by_rank(judge);
    const struct own_step *longest = NULL;
    for (size_t r = 0; r < judge->times->ranks.count; r++) {
        const struct rank_times *rank = rank_times_at(judge->times, r);
        for (const struct own_step *own = rank->steps; own < rank->steps + rank->step_count; own++) {
            if (!(own->step->flags & STEP_LOCKED))
                continue;
            held[r] += own->times.gaps + own->times.seconds - own->times.own_waiting;
            longest = longest == NULL || own->times.gaps > longest->times.gaps ? own : longest;
        }
    }
    finding->culprits = ranks_with_most(judge, held, 0.5);
    if (longest != NULL && longest->step->all.gaps >= finding->seconds / 4)
        finding_add_stretch(judge, finding, longest->step, fmin(finding->seconds, longest->step->all.gaps));
}

void judge_locks(struct time_judge *judge)
{
    struct arena *arena = judge->arena;
    const struct thresholds *limits = &judge->diagnosis->thresholds;
    double *tokens = choose_tokens(judge, takes_lock, loss_by_waiting), seconds;
    double *losses = losses_by_rank(judge, tokens, loss_by_waiting, &seconds);
    bool is_notable = seconds > 0 && seconds >= fmax(limits->min_seconds, limits->min_share * judge->times->seconds);
    struct finding *finding = is_notable ? finding_of_tokens(judge, "lock-wait", seconds, tokens, losses) : NULL;
    if (finding == NULL)
        return;
    bool is_in_library = false;
    for (size_t i = 0; i < judge->times->steps.count; i++) {
        const struct step *step = step_at(judge->times, i);
        judge->is_explained[i] |= (step->flags & STEP_LOCKED) != 0;
        is_in_library |= wait_of_step(step) == WAIT_LOCK && step->outer != NULL && 2 * waiting_at(&step->all) > seconds;
    }
    name_files(judge, finding);
    name_holders(judge, finding);
    finding->summary = FORMAT("%s wait for file locks that others hold", calls_in_words(arena, finding, OP_KINDS));
    finding->advice =
        is_in_library
            ? "The I/O library takes these locks, for data sieving, atomic mode or a shared file pointer. Use "
              "collective calls with explicit offsets, which need none."
            : "Hold the lock only while the file is accessed, and lock only the bytes that change. Better, "
              "give each rank its own range of the file, and take no lock.";
}

static bool polls_in_vain(const struct time_judge *judge, const struct step *step)
{
    return (step->flags & STEP_IN_VAIN) && is_frequent(judge, step);
}

static void judge_polls(struct time_judge *judge)
{
    struct arena *arena = judge->arena;
    double *tokens = choose_tokens(judge, polls_in_vain, loss_by_waiting), most, polls = 0, seconds = 0;
    double *losses = losses_by_rank(judge, tokens, loss_by_waiting, &most);
    for (size_t r = 0; r < judge->times->ranks.count; r++)
        seconds +=
            losses[r] * (double)rank_times_at(judge->times, r)->ranks.count / (double)judge->analysis->info->ranks;
    struct finding *finding =
        is_notable_in_mpi(judge, seconds) ? finding_of_tokens(judge, "busy-polling", seconds, tokens, losses) : NULL;
    if (finding == NULL)
        return;
    for (size_t i = 0; i < judge->times->steps.count; i++) {
        const struct step *step = step_at(judge->times, i);
        polls += (step->flags & STEP_IN_VAIN) && tokens[token_index(judge, step->token)] > 0 ? step->all.calls : 0;
    }
    finding_add_delays(judge, finding, tokens);
    finding->summary = FORMAT("%s polls find nothing, with next to no work between them: %s", format_count(polls).text,
                              calls_in_words(arena, finding, OP_KINDS));
    finding->advice =
        "Do useful work between two polls, or poll less often. If there is no work, call MPI_Wait or MPI_Probe, "
        "and shorten the work of the rank that is waited for.";
}

static double loss_by_latency(const struct step_times *times)
{
    double transfer = work_of(times, true);
    return (transfer < SLOWEST_TRANSFER * times->calls ? transfer : 0) +
           (times->waiting < LONGEST_LATENCY * times->calls ? times->waiting : 0);
}

static bool is_small_transfer(const struct time_judge *judge, const struct token_facts *token)
{
    size_t index = token == NULL ? 0 : token_index(judge, token);
    return token != NULL && token->facts->layer == LAYER_MPI && token->facts->function->moves_data &&
           (token->facts->classes & (RONDO_POINT_TO_POINT | RONDO_COLLECTIVE | RONDO_ONE_SIDED)) &&
           judge->bytes[index] <= judge->diagnosis->thresholds.small_message * judge->calls[index];
}

/* A wait belongs to the transfer that is posted just before it. */
static bool moves_little(const struct time_judge *judge, const struct step *step)
{
    enum wait_kind wait = wait_of_step(step);
    bool completes = (wait == WAIT_COMPLETION || wait == WAIT_ONE_SIDED) && is_small_transfer(judge, step->previous) &&
                     (step->previous->facts->classes & RONDO_NONBLOCKING);
    return step->outer == NULL && (completes || (is_small_transfer(judge, step->token) && is_frequent(judge, step)));
}

static bool sends(const struct facts *facts)
{
    return facts->dest >= 0 || (facts->classes & RONDO_COLLECTIVE);
}

static void judge_small_messages(struct time_judge *judge)
{
    struct arena *arena = judge->arena;
    double *tokens = choose_tokens(judge, moves_little, loss_by_latency), seconds, calls = 0;
    double *losses = losses_by_rank(judge, tokens, loss_by_latency, &seconds);
    for (size_t i = 0; i < rondo_index_count(judge->analysis->trace); i++)
        calls += tokens[i] > 0 && judge->times->survey->tokens[i].facts->function->moves_data ? judge->calls[i] : 0;
    prefer(judge, tokens, sends);
    struct finding *finding = is_notable_in_mpi(judge, seconds) && calls > 0
                                  ? finding_of_tokens(judge, "small-messages", seconds, tokens, losses)
                                  : NULL;
    if (finding == NULL)
        return;
    const struct function_count *first = first_function(judge, finding);
    finding->summary =
        FORMAT("Messages of %s each cost more in latency than in transfer: %s",
               format_bytes(ratio_of(first->bytes, first->calls)).text, calls_in_words(arena, finding, OP_KINDS));
    finding->advice =
        "Pack the values for one rank, or for one collective, into a buffer or a derived datatype, and send them in "
        "one call.";
}

static bool makes_handle(const struct facts *facts)
{
    return facts->new_type >= 0 || facts->made >= 0;
}

static bool makes_or_frees_handle(const struct time_judge *judge, const struct step *step)
{
    return step->outer == NULL && step->token->facts->layer == LAYER_MPI && is_frequent(judge, step) &&
           (makes_handle(step->token->facts) ||
            is_named(step, "MPI_@(Type_commit|@(Type|Comm|Win|Group|Op)_free|Op_create*|Comm_group|Group_@(*incl|*excl|"
                           "union|intersection|difference))"));
}

static double loss_by_calls(const struct step_times *times)
{
    return times->seconds;
}

/* Waiting for a rank that computes longer would only move to the next call, and is not counted. */
static void judge_handles(struct time_judge *judge)
{
    struct arena *arena = judge->arena;
    double *tokens = choose_tokens(judge, makes_or_frees_handle, loss_by_calls), seconds;
    double *losses = losses_by_rank(judge, tokens, loss_by_calls, &seconds);
    double all = 0, delayed = 0;
    for (size_t i = 0; i < rondo_index_count(judge->analysis->trace); i++)
        all += tokens[i] / (double)judge->analysis->info->ranks;
    for (const struct delay *delay = judge->delays.items; delay < judge->delays.items + judge->delays.count; delay++)
        delayed += is_computation(delay) && tokens[token_index(judge, delay->waits_in)] > 0 ? delay->seconds : 0;
    seconds = delayed > 0 ? all - delayed : seconds;
    prefer(judge, tokens, makes_handle);
    struct finding *finding =
        is_plainly_notable(judge, seconds) ? finding_of_tokens(judge, "handle-churn", seconds, tokens, losses) : NULL;
    if (finding == NULL)
        return;
    finding->summary =
        FORMAT("Handles are made and freed again and again: %s", calls_in_words(arena, finding, OP_KINDS));
    finding->advice = "Make the datatype, communicator or window once, before the loop, and keep it.";
}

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
                      : strncmp(facts->function->name, "MPI_Gather", strlen("MPI_Gather")) == 0 ? &funnel->gathered
                                                                                                : NULL;
        if (sum != NULL)
            *sum += judge->bytes[i];
        funnel->tokens[i] = sum == NULL ? 0 : judge->bytes[i] * (sum == &funnel->received ? SECONDARY : 1);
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
        bool formats =
            is_write(step->token) && is_write(step->previous) && own->times.gaps < LONGEST_LATENCY * own->times.calls;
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

static void judge_funnel(struct time_judge *judge)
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
    name_files(judge, finding);
    relate_to_io(judge, finding, line, !has_messages);
    finding->summary = FORMAT("%s go to rank %" PRId64 " only to be written there: %s",
                              format_bytes(has_messages ? funnel.sent : funnel.gathered * of_others).text,
                              funnel.writer, calls_in_words(arena, finding, OP_KINDS));
    finding->advice =
        "Drop these messages, and have each rank write its own part, with MPI_File_write_at_all or parallel HDF5.";
}

void judge_mpi_calls(struct time_judge *judge)
{
    if (!judge->times->survey->has_mpi)
        return;
    judge_polls(judge);
    judge_small_messages(judge);
    judge_handles(judge);
    judge_funnel(judge);
}
