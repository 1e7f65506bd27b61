/* The rules about calls that take long by their number or their kind: lock-wait, busy-polling, small-messages,
 * handle-churn and stalled-mpi. */
#include "analyze/diagnose/time_findings.h"

/* Up to this many seconds, the wait for one message or collective is its latency. */
static const double LONGEST_LATENCY = 20e-6;
/* A small transfer that takes longer than this was held up by something else, such as a rank without a core. */
static const double SLOWEST_TRANSFER = 500e-6;
/* The bytes per second of the slowest network. */
static const double SLOWEST_BANDWIDTH = 50e6;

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

/* Lowers the weights of the tokens that are no place for the fix. */
static void prefer(const struct time_judge *judge, double *tokens, bool (*is_preferred)(const struct facts *facts))
{
    for (size_t i = 0; i < rondo_index_count(judge->analysis->trace); i++)
        tokens[i] *= tokens[i] > 0 && !is_preferred(judge->times->survey->tokens[i].facts) ? SECONDARY_WEIGHT : 1;
}

static const struct function_count *first_function(const struct time_judge *judge, const struct finding *finding)
{
    return VECTOR_ITEMS(judge->arena, &finding->functions, struct function_count);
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
    finding_add_files(judge, finding);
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
            has_name(step->token->facts->function,
                     "MPI_@(Type_commit|@(Type|Comm|Win|Group|Op)_free|Op_create*|Comm_group|Group_@(*incl|*excl|"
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

/* Returns a step's waiting, and its transfer time beyond what the slowest network needs. */
static double time_held_up(const struct time_judge *judge, const struct step *step)
{
    enum wait_kind wait = wait_of_step(step);
    if (!is_judged(step) || step->outer != NULL || (step->flags & (STEP_ASIDE | STEP_ENDS_IO)) ||
        step->token->facts->layer != LAYER_MPI || wait == WAIT_NEVER || wait == WAIT_POLL ||
        makes_or_frees_handle(judge, step))
        return 0;
    double bytes = step->all.bytes * (wait == WAIT_COLLECTIVE ? (double)judge->analysis->info->ranks : 1);
    bytes = wait == WAIT_COMPLETION ? step->all.calls * posted_before(judge->times->survey, step->token) : bytes;
    double possible =
        wait == WAIT_ONE_SIDED ? INFINITY : SLOWEST_TRANSFER * step->all.calls + bytes / SLOWEST_BANDWIDTH;
    return step->all.waiting + fmax(0, work_of(&step->all, true) - possible);
}

/* What is left when the ranks' work and their waiting for locks are taken away is time in which nobody gets on. */
static void judge_stalls(struct time_judge *judge)
{
    struct arena *arena = judge->arena;
    const struct time_profile *times = judge->times;
    double *tokens = weights_by_token(judge), ranks = (double)judge->analysis->info->ranks, seconds = 0, most;
    for (size_t i = 0; i < times->steps.count; i++) {
        const struct step *step = step_at(times, i);
        double held_up = time_held_up(judge, step) / ranks;
        if (held_up > 0)
            tokens[token_index(judge, step->token)] += held_up;
        seconds += held_up - (wait_of_step(step) == WAIT_LOCK ? waiting_at(&step->all) : 0);
    }
    for (const struct delay *delay = judge->delays.items; delay < judge->delays.items + judge->delays.count; delay++)
        if (tokens[token_index(judge, delay->waits_in)] > 0 &&
            (!delay->is_in_calls || !(time_held_up(judge, delay->step) > 0)))
            seconds -= delay->seconds;
    if (judge->analysis->info->lacks_mpi_calls || seconds < judge->diagnosis->thresholds.stalled * times->seconds ||
        !is_notable_in_mpi(judge, seconds))
        return;
    struct finding *finding =
        finding_of_tokens(judge, "stalled-mpi", seconds, tokens, losses_by_rank(judge, tokens, loss_by_calls, &most));
    if (finding == NULL)
        return;
    const struct function_count *first = first_function(judge, finding);
    finding->summary =
        FORMAT("The ranks sit in MPI, above all in %s, far longer than their messages or any rank's work can explain",
               first->name);
    finding->advice =
        "Check that each rank has a core of its own, and that no two are bound to the same one. If so, check for a "
        "congested network, or for an MPI that has fallen back to TCP.";
}

void judge_mpi_calls(struct time_judge *judge)
{
    judge_polls(judge);
    judge_small_messages(judge);
    judge_handles(judge);
    judge_stalls(judge);
}
