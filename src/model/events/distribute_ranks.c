/* Deals the ranks of a trace to a crew, a hand at a time. A member sends the first one what it has made of a hand, and
 * is told whether to go on, so that a failure anywhere leaves nobody waiting. */
#include "model/events/analysis.h"

enum { LARGEST_HAND = 64, HANDS_FOR_EACH = 8 };

struct deal {
    const struct task *task;
    int members;
    int64_t hand_size, hands;
    int64_t hand; /* the one in play */
    struct buffer results;
    struct blob received;
};

static void merge_results(struct analysis *analysis, struct deal *deal, struct slice results)
{
    for (struct input in = input_of(&analysis->lasting, results); in.at < in.end;) {
        int64_t rank = read_signed(&in);
        struct input result = input_of(&analysis->lasting, read_slice(&in));
        arena_reset(&analysis->arena);
        deal->task->merge(analysis, rank, &result, deal->task->data);
    }
}

static void play_hand(struct analysis *analysis, void *data)
{
    struct deal *deal = data;
    int64_t first = deal->hand * deal->hand_size;
    for (int64_t rank = first; rank < first + deal->hand_size && rank < analysis->info->ranks; rank++) {
        if (!filter_admits_rank(analysis->filter, rank))
            continue;
        arena_reset(&analysis->arena);
        struct buffer out = {.arena = &analysis->arena};
        deal->task->survey(analysis, rank, &out, deal->task->data);
        analysis_check_cursor(analysis, analysis->cursor);
        write_signed(&deal->results, rank);
        write_slice(&deal->results, buffer_slice(&out));
        if (analysis->parallel->rank == 0) {
            merge_results(analysis, deal, buffer_slice(&deal->results));
            deal->results.size = 0;
        }
    }
}

static void merge_received(struct analysis *analysis, void *data)
{
    struct deal *deal = data;
    merge_results(analysis, deal, blob_slice(deal->received));
}

static bool serve(struct analysis *analysis, struct deal *deal)
{
    const struct parallel *parallel = analysis->parallel;
    bool done = true, goes_on = true;
    for (deal->hand = parallel->rank; deal->hand < deal->hands && goes_on; deal->hand += deal->members) {
        deal->results.size = 0;
        done = analysis_try(analysis, play_hand, deal);
        parallel->send(0, &done, sizeof done);
        parallel->send(0, deal->results.data, deal->results.size);
        parallel_receive_into(parallel, 0, &goes_on, sizeof goes_on);
    }
    return done;
}

/* After a failure, each other member has one more hand to hand in. */
static bool lead(struct analysis *analysis, struct deal *deal)
{
    const struct parallel *parallel = analysis->parallel;
    bool done = true, goes_on = true;
    for (int64_t end = deal->hands; deal->hand < end; deal->hand++) {
        int holder = (int)(deal->hand % deal->members);
        if (holder == 0 && goes_on) {
            done = goes_on = analysis_try(analysis, play_hand, deal);
        } else if (holder != 0) {
            bool has_played = false;
            parallel_receive_into(parallel, holder, &has_played, sizeof has_played);
            deal->received = parallel->receive(holder);
            if (goes_on && has_played)
                done = analysis_try(analysis, merge_received, deal);
            goes_on &= has_played && done;
            parallel->send(holder, &goes_on, sizeof goes_on);
            blob_free(deal->received);
        }
        if (!goes_on)
            end = (int64_t)smaller((uint64_t)end, (uint64_t)(deal->hand + deal->members));
    }
    return done;
}

bool analysis_share(struct analysis *analysis, const struct task *task)
{
    struct deal deal = {task, task->cannot_split ? 1 : analysis->parallel->size, .results.arena = &analysis->lasting};
    uint64_t ranks = (uint64_t)analysis->info->ranks, members = (uint64_t)deal.members;
    deal.hand_size = (int64_t)larger(1, smaller(LARGEST_HAND, ranks / members / HANDS_FOR_EACH));
    deal.hands = (analysis->info->ranks + deal.hand_size - 1) / deal.hand_size;
    analysis->calls = 0;
    analysis->progress.total = analysis->info->calls / members;
    analysis_require(analysis, parallel_agree(analysis->parallel, true, analysis->error));
    int member = analysis->parallel->rank;
    bool done = member >= deal.members || (member == 0 ? lead : serve)(analysis, &deal);
    progress_clear(&analysis->progress);
    analysis_require(analysis, parallel_agree(analysis->parallel, done, analysis->error));
    return member == 0;
}
