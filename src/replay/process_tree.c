#include "replay/process_tree.h"

#include "base/sort.h"
#include "replay/posix/path_mapping.h"
#include "replay/posix/unlinked_files.h"
#include "replay/prepare/create_inputs.h"
#include "replay/prepare/directory_listings.h"
#include "replay/prepare/file_survey.h"
#include "replay/rank_threads.h"
#include "replay/replay_plugins.h"
#include "replay/stream_schedule.h"
#include "replay/summary.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static struct rank_plan check_ranks(struct replay *replay, int ranks)
{
    struct survey survey = {0};
    roots_resolve(replay);
    struct rank_plan all = plan_all_ranks(replay);
    survey_all_ranks(replay, &survey);
    space_check(replay, space_needed(replay, &survey.extents));
    replay_plugins_load(replay);
    roots_create(replay);
    inputs_make(replay, 0, ranks);
    listings_fill(replay);
    return all;
}

static void reap(struct replay *replay, int options)
{
    int status;
    while (waitpid(-1, &status, options) > 0)
        if (status != 0 && schedule_fail(replay->schedule))
            (void)fprintf(stderr, "rondo: a process of the replay ended early: %s\n",
                          WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it failed");
}

static void reap_ended(struct replay *replay)
{
    reap(replay, WNOHANG);
}

struct process_start {
    uint64_t stream_id; /* the lowest among the rank's streams */
    int rank;
};

static int by_stream_id(const void *left, const void *right)
{
    return compare_numbers(((const struct process_start *)left)->stream_id,
                           ((const struct process_start *)right)->stream_id);
}

/* Sorts the ranks by when they started. A process that outlived the first one has a high rank, however early it
 * began. */
static struct process_start *order_of_starts(struct replay *replay, int ranks)
{
    struct process_start *starts = ARENA_NEW(replay->arena, struct process_start, (size_t)ranks);
    replay->rank = 0;
    size_t count;
    const struct stream_info *streams = replay_list_streams(replay, 0, ranks, &count);
    for (int rank = 0; rank < ranks; rank++)
        starts[rank] = (struct process_start){INT64_MAX, rank};
    for (const struct stream_info *stream = streams; stream < streams + count; stream++)
        starts[stream->rank].stream_id = smaller(starts[stream->rank].stream_id, stream->stream_id);
    sort_items(replay->arena, starts, (size_t)ranks, sizeof *starts, by_stream_id);
    return starts;
}

static void start_rank(struct replay *replay, double origin, struct outcome *outcome)
{
    /* Planning in the parent also moves the cursors to this rank. Otherwise each child would seek from rank 0. */
    struct rank_plan plan = plan_make(replay, true);
    reap_ended(replay);
    schedule_add_threads(replay->schedule, 1);
    pid_t child = fork();
    if (child < 0)
        replay_fail(replay, "cannot start a process: %s", strerror(errno));
    if (child > 0)
        return;
    jmp_buf jump;
    if (!REPLAY_TRY(replay, jump))
        threads_abort(replay);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    *outcome = threads_run(replay, &plan, origin);
    _exit(0);
}

/* The processes of a long build must not all start at once, but each should be ready when its turn comes. So a process
 * is forked when the one STARTED_EARLY places before it may begin. */
static void run_ranks(struct replay *replay, int ranks, double origin, struct outcome *outcomes)
{
    enum { STARTED_EARLY = 3 };
    const struct process_start *starts = order_of_starts(replay, ranks);
    (void)signal(SIGCHLD, SIG_DFL);
    replay->while_waiting = reap_ended;
    for (int i = 0; i < ranks; i++) {
        replay->rank = starts[i].rank;
        if (i >= STARTED_EARLY)
            schedule_await(replay, (struct edge){0, EDGE_BARRIER, (int64_t)starts[i - STARTED_EARLY].stream_id, 0});
        start_rank(replay, origin, &outcomes[replay->rank]);
    }
    schedule_add_threads(replay->schedule, -1);
    reap(replay, 0);
}

bool process_tree_replay(struct replay *replay)
{
    int ranks = (int)rondo_trace_info(replay->trace)->ranks, first_differing = 0;
    struct rank_plan all = check_ranks(replay, ranks);
    replay->rank = 0;
    replay->schedule = schedule_make(replay, 0, ranks);
    replay->is_alone = replay->schedule == NULL;
    struct outcome sum = {0}, *outcomes = replay_shared_memory(replay, (size_t)ranks, sizeof *outcomes);
    schedule_add_threads(replay->schedule, 1);
    double origin = now_seconds();
    if (ranks == 1) {
        struct rank_plan plan = plan_make(replay, true);
        outcomes[0] = threads_run(replay, &plan, origin);
    } else {
        run_ranks(replay, ranks, origin, outcomes);
    }
    sum.seconds = now_seconds() - origin;
    sum.preparation_seconds = origin - replay->process->began;
    unlinked_release_all(replay);
    for (int rank = 0; rank < ranks; rank++) {
        first_differing = sum.differed == 0 ? rank : first_differing;
        outcome_add(&sum, &outcomes[rank], false);
    }
    if (schedule_has_failed(replay->schedule))
        return false;
    replay_plugins_end(replay);
    replay->rank = first_differing;
    summary_of_run(replay, &all, &sum);
    return true;
}
