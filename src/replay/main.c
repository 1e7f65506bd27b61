/* The main() of rondo-replay, the program that `rondo replay` runs because it needs MPI. It checks the trace and the
 * directories, creates the job's input files, replays the calls and prints the summary. */
#include "base/command/joint_command.h"
#include "base/executable_info.h"
#include "format/container.h"
#include "format/load_file.h"
#include "format/trace_shares.h"
#include "replay/options.h"
#include "replay/partial/partial_cutoff.h"
#include "replay/posix/file_links.h"
#include "replay/posix/path_mapping.h"
#include "replay/prepare/create_inputs.h"
#include "replay/prepare/directory_listings.h"
#include "replay/prepare/file_survey.h"
#include "replay/process_tree.h"
#include "replay/rank_threads.h"
#include "replay/recording.h"
#include "replay/replay_plugins.h"
#include "replay/stream_schedule.h"
#include "replay/summary.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Tells a tracer in this process that replay's own calls of syscall() are not I/O that it missed. */
DEFINE_RONDO_NOTE(REPLAY_NOTE_TYPE);

struct share_sizes {
    uint64_t common, own, file;
};

struct run {
    struct replay replay;
    int argc;
    char **argv;
    struct blob file;           /* on rank 0 */
    struct arena transfer;      /* holds the shares until each rank has opened its own */
    struct trace_shares shares; /* on rank 0 */
    struct share_sizes *sizes;  /* on rank 0, by rank */
    struct share_sizes size;    /* of this rank's share */
    uint8_t *share;             /* the common part, and then this rank's own */
    struct rank_plan plan;
    struct survey survey;
    struct outcome outcome;
    struct launch_info launch; /* its rank is -1 if this process replays by itself */
    struct job job;            /* as far as this process can tell before MPI has started */
    bool has_valid_options, is_tree, has_threads, done;
    rondo_error usage_error;
};

static void parse_options(struct run *run)
{
    run->has_valid_options =
        options_parse(&run->replay.options, run->replay.arena, run->argc, run->argv, &run->usage_error);
}

static void open_trace(struct run *run)
{
    rondo_error error;
    run->replay.trace = rondo_open_memory(run->file.data, run->file.size, &error);
    if (run->replay.trace == NULL)
        replay_fail(&run->replay, "%s: %s", run->replay.options.trace, error.message);
    if (rondo_warning(run->replay.trace, run->replay.options.trace, &error))
        (void)fprintf(stderr, "rondo: %s\n", error.message);
}

static void read_trace(struct run *run)
{
    struct replay *replay = &run->replay;
    if (!run->has_valid_options)
        replay_fail(replay, "%s", run->usage_error.message);
    if (replay->rank != 0)
        return;
    rondo_error error;
    if (run->file.data == NULL && (run->file = load_file(replay->options.trace, &error)).data == NULL)
        replay_fail(replay, "%s", error.message);
    if (replay->trace == NULL)
        open_trace(run);
    const rondo_info *info = rondo_trace_info(replay->trace);
    run->is_tree = info->is_process_tree;
    if (!replay->has_mpi || run->is_tree || replay->options.dry_run)
        return;
    int ranks;
    PMPI_Comm_size(replay->comm, &ranks);
    long long recorded = info->ranks;
    if (is_cut_off(&run->launch, ranks)) {
        explain_missing_pmi(&run->launch, "each is an MPI job of its own");
        replay_fail(replay, "%s was not replayed", replay->options.trace);
    }
    if (recorded != ranks)
        replay_fail(replay, "%s has %lld ranks but this run has %d; use mpiexec -n %lld", replay->options.trace,
                    recorded, ranks, recorded);
}

/* Rank 0 makes the checks of every rank. */
static void dry_run(struct run *run)
{
    struct replay *replay = &run->replay;
    if (replay->rank != 0)
        return;
    roots_resolve(replay);
    plan_all_ranks(replay);
    survey_all_ranks(replay, &run->survey);
    const struct space *spaces = space_needed(replay, &run->survey.extents);
    summary_of_needs(replay, spaces);
    (void)fflush(stdout);
    space_check(replay, spaces);
}

static void divide_trace(struct run *run)
{
    struct replay *replay = &run->replay;
    if (!arena_open(&run->transfer, false))
        replay_fail(replay, "out of memory");
    if (replay->rank != 0)
        return;
    jmp_buf jump;
    if (!ARENA_TRY(&run->transfer, jump))
        replay_fail(replay, "%s: %s", replay->options.trace, run->transfer.error);
    run->shares = trace_divide(&run->transfer, replay->trace, blob_slice(run->file));
    size_t ranks = (size_t)rondo_trace_info(replay->trace)->ranks;
    run->sizes = ARENA_NEW(&run->transfer, struct share_sizes, ranks);
    for (size_t rank = 0; rank < ranks; rank++) {
        run->sizes[rank] = (struct share_sizes){run->shares.common.size, run->shares.own[rank].size, run->file.size};
        if (larger(run->sizes[rank].common, run->sizes[rank].own) > INT_MAX)
            replay_fail(replay, "%s is too large to replay", replay->options.trace);
    }
}

static void make_room_for_share(struct run *run)
{
    struct replay *replay = &run->replay;
    enum { COUNT = sizeof run->size / sizeof(uint64_t) };
    PMPI_Scatter(run->sizes, COUNT, MPI_UINT64_T, &run->size, COUNT, MPI_UINT64_T, 0, replay->comm);
    jmp_buf jump;
    if (!ARENA_TRY(&run->transfer, jump))
        replay_fail(replay, "%s", run->transfer.error);
    /* Rank 0 needs a copy too: a large broadcast may write to the root's buffer, and its file is mapped read-only. */
    run->share = arena_array(&run->transfer, run->size.common + run->size.own, 1);
    if (replay->rank == 0)
        memcpy(run->share, run->shares.common.data, run->size.common);
}

/* Rank 0 has the whole trace open already. */
static void open_share(struct run *run)
{
    struct replay *replay = &run->replay;
    struct share_sizes size = run->size;
    PMPI_Bcast(run->share, (int)size.common, MPI_BYTE, 0, replay->comm);
    for (int rank = 1; replay->rank == 0 && rank < rondo_trace_info(replay->trace)->ranks; rank++)
        if (run->sizes[rank].own > 0)
            PMPI_Send(run->shares.own[rank].data, (int)run->sizes[rank].own, MPI_BYTE, rank, 0, replay->comm);
    if (replay->rank != 0 && size.own > 0)
        PMPI_Recv(run->share + size.common, (int)size.own, MPI_BYTE, 0, 0, replay->comm, MPI_STATUS_IGNORE);
    struct trace_share share = {{run->share, size.common}, {run->share + size.common, size.own}, size.file};
    rondo_error error;
    if (replay->rank != 0 && (replay->trace = trace_open_share(share, &error)) == NULL)
        replay_fail(replay, "%s: %s", replay->options.trace, error.message);
    run->has_threads = container_decode_job(share.common).has_threads;
    arena_close(&run->transfer);
    blob_free(run->file);
}

static void check_rank(struct run *run)
{
    struct replay *replay = &run->replay;
    open_share(run);
    run->plan = plan_make(replay, true);
    cutoff_check(replay, &run->plan);
    int threading = MPI_THREAD_SINGLE;
    PMPI_Query_thread(&threading);
    if (run->plan.mpi_thread_count > 1 && threading != MPI_THREAD_MULTIPLE && run->has_threads)
        replay_fail(replay, "rank %d calls MPI from several threads, and this MPI does not allow that", replay->rank);
    replay->schedule = schedule_make(replay, replay->rank, replay->rank + 1);
    roots_resolve(replay);
    links_collect(replay);
    replay_plugins_load(replay);
}

static void share_links(struct run *run)
{
    links_share(&run->replay);
}

static void survey_own_rank(struct run *run)
{
    links_rewind(&run->replay);
    survey_rank(&run->replay, &run->survey);
}

static void share_findings(struct run *run)
{
    cutoff_find(&run->replay, &run->plan);
    survey_share(&run->replay, &run->survey);
}

static void check_space(struct run *run)
{
    if (run->replay.rank == 0)
        space_check(&run->replay, space_needed(&run->replay, &run->survey.extents));
}

/* Every rank makes the directories, since they may be local to each node. */
static void make_inputs(struct run *run)
{
    roots_create(&run->replay);
    inputs_make(&run->replay, run->replay.rank, run->replay.rank + 1);
}

static void fill_directories(struct run *run)
{
    listings_fill(&run->replay);
}

static void reissue(struct run *run)
{
    run->outcome = threads_run(&run->replay, &run->plan, 0);
    replay_plugins_end(&run->replay);
}

static void replay_tree(struct run *run)
{
    run->done = process_tree_replay(&run->replay);
}

static bool attempt(struct run *run, void (*step)(struct run *))
{
    jmp_buf jump;
    if (!REPLAY_TRY(&run->replay, jump))
        return false;
    step(run);
    return true;
}

/* Runs a step on all ranks, and returns whether it worked on all. If not, the lowest rank that failed prints why. A
 * failure in the step must not leave another rank waiting. */
static bool run_and_agree(struct run *run, void (*step)(struct run *))
{
    int rank = run->replay.rank, failed = attempt(run, step) ? INT_MAX : rank, first = failed;
    run->replay.rank = rank;
    PMPI_Allreduce(&failed, &first, 1, MPI_INT, MPI_MIN, run->replay.comm);
    if (first == rank)
        (void)fprintf(stderr, "rondo: %s\n", replay_error(&run->replay));
    return first == INT_MAX;
}

/* Runs a step in which other ranks may wait for this one, so a failure aborts them all. */
static void run_or_abort(struct run *run, void (*step)(struct run *))
{
    if (!attempt(run, step))
        threads_abort(&run->replay);
}

static bool run_without_mpi(struct run *run, void (*step)(struct run *))
{
    if (attempt(run, step))
        return true;
    if (schedule_fail(run->replay.schedule))
        (void)fprintf(stderr, "rondo: %s\n", replay_error(&run->replay));
    return false;
}

static bool replay_ranks(struct run *run)
{
    if (!run_and_agree(run, read_trace))
        return false;
    PMPI_Bcast(&run->is_tree, sizeof run->is_tree, MPI_BYTE, 0, run->replay.comm);
    if (run->is_tree)
        return true;
    if (run->replay.options.dry_run)
        return run_and_agree(run, dry_run);
    if (!run_and_agree(run, divide_trace) || !run_and_agree(run, make_room_for_share) ||
        !run_and_agree(run, check_rank))
        return false;
    run_or_abort(run, share_links);
    if (!run_and_agree(run, survey_own_rank))
        return false;
    run_or_abort(run, share_findings);
    if (!run_and_agree(run, check_space) || !run_and_agree(run, make_inputs) || !run_and_agree(run, fill_directories))
        return false;
    run_or_abort(run, reissue);
    summary_of_run(&run->replay, &run->plan, &run->outcome);
    return true;
}

/* Returns a job without ranks if this process cannot tell. A pipe is not read, because rank 0 needs its bytes. */
static struct job peek_at_job(const struct run *run)
{
    struct stat status;
    const char *trace = run->replay.options.trace;
    if (!run->has_valid_options || syscall(SYS_newfstatat, AT_FDCWD, trace, &status, 0) != 0 ||
        !S_ISREG(status.st_mode))
        return (struct job){0};
    struct blob file = load_file(trace, NULL);
    struct job job = container_decode_job(blob_slice(file));
    blob_free(file);
    return (struct job){.ranks = job.ranks, .is_tree = job.is_tree, .has_threads = job.has_threads};
}

static bool needs_one_task(const struct run *run)
{
    return run->job.is_tree || run->job.ranks == 1;
}

static bool tasks_replay_together(const struct run *run)
{
    enum { SECONDS_IF_NEEDED = 30 };
    const struct launch_info *launch = &run->launch;
    if (launch->rank < 0 || (launch->tasks <= 1 && launch->family == FAMILY_OTHER))
        return false;
    if (launch->tasks == 1)
        return command_origin(launch) == FROM_LAUNCHER;
    if (needs_one_task(run))
        return tasks_share_command(launch, command_digest(run->argv + 1));
    /* A trace with a rank for each task can be replayed in no other way, so a script may start that replay too. */
    bool may_fit = run->job.ranks == 0 || launch->tasks == 0 || run->job.ranks == (uint64_t)launch->tasks;
    return (may_fit || command_origin(launch) != FROM_SCRIPT) && tasks_meet(launch, 0, SECONDS_IF_NEEDED);
}

/* An MPICH that is linked with Slurm's own PMI library needs no variables, so it is left to try. */
static bool may_find_other_tasks(const struct launch_info *launch)
{
#ifdef OPEN_MPI
    return launch->family != FAMILY_OTHER;
#else
    return launch->family != FAMILY_OTHER || getenv("PMI_FD") == NULL;
#endif
}

static bool replay_with_mpi(struct run *run)
{
    struct replay *replay = &run->replay;
    double before = now_seconds();
    /* Thread support slows MPI down, and must be asked for before rank 0 can send the trace. */
    if (run->has_valid_options && (run->job.ranks == 0 || run->job.has_threads))
        MPI_Init_thread(&run->argc, &run->argv, MPI_THREAD_MULTIPLE, &(int){0});
    else
        MPI_Init(&run->argc, &run->argv);
    replay->process->init_seconds = now_seconds() - before;
    replay->process->began += replay->process->init_seconds;
    replay->has_mpi = true;
    PMPI_Comm_dup(MPI_COMM_WORLD, &replay->comm);
    PMPI_Comm_rank(replay->comm, &replay->rank);
    /* A reissued call that fails is only counted, and must not abort the replay. */
    PMPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    PMPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    int ranks;
    PMPI_Comm_size(replay->comm, &ranks);
    /* Tasks that MPI could not join leave a process tree to the first. */
    bool done = (run->job.is_tree && is_cut_off(&run->launch, ranks) && run->launch.rank > 0) || replay_ranks(run);
    PMPI_Comm_free(&replay->comm);
    MPI_Finalize();
    replay->has_mpi = false;
    return done;
}

/* A process tree needs no MPI. If replay runs under mpiexec anyway, rank 0 replays the tree after MPI_Finalize. */
static bool run_replay(struct run *run)
{
    run->job = peek_at_job(run);
    run->launch = needs_one_task(run) ? cautious_launch() : launcher_describe();
    bool is_joint = tasks_replay_together(run);
    if (run->launch.rank >= 0 && !(is_joint && may_find_other_tasks(&run->launch)))
        leave_launch();
    if (!is_joint)
        run->launch = (struct launch_info){.rank = -1};
    if (!is_joint && !run_without_mpi(run, read_trace))
        return false;
    if (!run->is_tree && !replay_with_mpi(run))
        return false;
    if (!run->is_tree || run->replay.rank != 0)
        return true;
    return run->replay.options.dry_run ? run_without_mpi(run, dry_run) : run_without_mpi(run, replay_tree) && run->done;
}

int main(int argc, char **argv)
{
    static struct run run;
    struct replay *replay = &run.replay;
    static struct process process = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    replay->process = &process;
    replay->files = &process.files;
    replay->arena = &process.arena;
    if (!arena_open(replay->arena, false) || !arena_open(&replay->call_arena, false)) {
        (void)fputs("rondo: out of memory\n", stderr);
        return EXIT_BAD_INPUT;
    }
    replay->thread = ALL_THREADS;
    run.argc = argc;
    run.argv = argv;
    if (!run_without_mpi(&run, parse_options))
        return EXIT_BAD_INPUT;
    if (replay->options.help) {
        options_print_help();
        return 0;
    }
    const char *record = run.has_valid_options ? replay->options.record : NULL;
    if (record != NULL && !recording_start(record, argv))
        return EXIT_BAD_INPUT;
    process.began = now_seconds() - (double)clock() / CLOCKS_PER_SEC;
    pacers_calibrate();
    bool done = run_replay(&run) && !ferror(stdout) && fflush(stdout) == 0;
    /* Every rank tries, because a launcher may end the others as soon as one has failed. */
    if (!done && record != NULL)
        syscall(SYS_unlinkat, AT_FDCWD, record, 0);
    return done ? 0 : EXIT_BAD_INPUT;
}
