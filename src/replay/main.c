/* rondo-replay, which `rondo replay` runs: the part of Rondo's command that needs MPI. */
#include "replay/engine.h"
#include "replay/options.h"
#include "replay/prepare.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { EXIT_BAD_INPUT = 2 };

struct run {
    struct replay replay;
    int argc;
    char **argv;
    struct buffer file;
    double original_seconds;
};

static void parse_options(struct run *run)
{
    options_parse(&run->replay, run->argc, run->argv);
}

/* Rank 0 opens it by name first, which gives every error its usual wording. */
static void read_trace(struct run *run)
{
    enum { PIECE = 1 << 16 };
    struct replay *replay = &run->replay;
    if (replay->rank != 0)
        return;
    rondo_error error;
    replay->trace = rondo_open(replay->options.trace, &error);
    if (replay->trace == NULL)
        replay_fail(replay, "%s", error.message);
    int ranks;
    PMPI_Comm_size(replay->comm, &ranks);
    long long recorded = rondo_trace_info(replay->trace)->ranks;
    if (recorded != ranks)
        replay_fail(replay, "%s has %lld ranks but this run has %d; use mpiexec -n %lld", replay->options.trace,
                    recorded, ranks, recorded);

    FILE *file = fopen(replay->options.trace, "rbe");
    if (file == NULL)
        replay_fail(replay, "%s: %s", replay->options.trace, strerror(errno));
    for (size_t got; (got = fread(buffer_room(&run->file, PIECE), 1, PIECE, file)) > 0;)
        run->file.size += got;
    (void)fclose(file);
    if (run->file.size > INT_MAX)
        replay_fail(replay, "%s is too large to replay", replay->options.trace);
}

static void make_room_for_trace(struct run *run)
{
    uint64_t size = run->file.size;
    PMPI_Bcast(&size, 1, MPI_UINT64_T, 0, run->replay.comm);
    buffer_room(&run->file, size - run->file.size);
    run->file.size = size;
}

static void share_trace(struct run *run)
{
    struct replay *replay = &run->replay;
    PMPI_Bcast(run->file.data, (int)run->file.size, MPI_BYTE, 0, replay->comm);
    rondo_error error;
    if (replay->rank != 0 && (replay->trace = rondo_open_memory(run->file.data, run->file.size, &error)) == NULL)
        replay_fail(replay, "%s: %s", replay->options.trace, error.message);
    engine_check(replay);
    run->original_seconds = engine_original_seconds(replay);
}

/* Every rank tries, since the directory may be local to each node. */
static void make_root(struct run *run)
{
    struct replay *replay = &run->replay;
    char *path = arena_string(&replay->arena, replay->options.directory, strlen(replay->options.directory));
    for (char *slash = path; (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
        *slash = '\0';
        (void)mkdir(path, 0777);
    }
    if (mkdir(path, 0777) != 0 && errno != EEXIST)
        replay_fail(replay, "cannot create %s: %s", path, strerror(errno));
    prepare_root(replay);
    prepare_survey(replay);
}

static void make_inputs(struct run *run)
{
    prepare_inputs(&run->replay);
}

static bool attempt(struct run *run, void (*step)(struct run *))
{
    jmp_buf jump;
    if (!REPLAY_TRY(&run->replay, jump))
        return false;
    step(run);
    return true;
}

/* Runs a step that no rank can be left waiting in. If it fails anywhere, the lowest such rank says why. */
static bool together(struct run *run, void (*step)(struct run *))
{
    int failed = attempt(run, step) ? INT_MAX : run->replay.rank, first = failed;
    PMPI_Allreduce(&failed, &first, 1, MPI_INT, MPI_MIN, run->replay.comm);
    if (first == run->replay.rank)
        (void)fprintf(stderr, "rondo: %s\n", replay_error(&run->replay));
    return first == INT_MAX;
}

/* Runs a step in which other ranks may wait for this one, so that a failure must end them all. */
static void or_abort(struct run *run, void (*step)(struct run *))
{
    if (attempt(run, step))
        return;
    (void)fprintf(stderr, "rondo: rank %d: %s\n", run->replay.rank, replay_error(&run->replay));
    PMPI_Abort(MPI_COMM_WORLD, EXIT_BAD_INPUT);
}

static void share_paths(struct run *run)
{
    prepare_share(&run->replay);
}

static void reissue(struct run *run)
{
    engine_run(&run->replay);
}

static bool report(const struct run *run, double seconds)
{
    const struct replay *replay = &run->replay;
    long long own[] = {(long long)replay->reissued, (long long)replay->differed, (long long)replay->left_out}, all[3];
    PMPI_Reduce(own, all, 3, MPI_LONG_LONG, MPI_SUM, 0, replay->comm);
    if (replay->rank != 0)
        return true;
    if (replay->options.json) {
        json_t *summary = json_pack("{sIsIsIsIsfsf}", "ranks", (json_int_t)rondo_trace_info(replay->trace)->ranks,
                                    "calls", all[0], "differed", all[1], "left_out", all[2], "original_seconds",
                                    run->original_seconds, "replay_seconds", seconds);
        json_dumpf(summary, stdout, JSON_REAL_PRECISION(6));
        json_decref(summary);
        (void)putchar('\n');
    } else {
        (void)printf("Replayed %lld calls in %.3f s; the job took %.3f s. The files are under %s.\n", all[0], seconds,
                     run->original_seconds, replay->root);
        if (all[1] > 0)
            (void)printf("%lld calls had a different result than in the job.\n", all[1]);
        if (all[2] > 0)
            (void)printf("%lld calls were left out: they failed in the job, or cannot be replayed.\n", all[2]);
    }
    return fflush(stdout) == 0;
}

static bool run_replay(struct run *run)
{
    if (!together(run, parse_options) || !together(run, read_trace) || !together(run, make_room_for_trace) ||
        !together(run, share_trace) || !together(run, make_root))
        return false;
    or_abort(run, share_paths);
    if (!together(run, make_inputs))
        return false;
    double start = PMPI_Wtime();
    or_abort(run, reissue);
    PMPI_Barrier(run->replay.comm);
    return report(run, PMPI_Wtime() - start);
}

int main(int argc, char **argv)
{
    static struct run run;
    if (options_ask_for_help(argc, argv)) {
        options_print_help();
        return 0;
    }
    struct replay *replay = &run.replay;
    if (!arena_open(&replay->arena, false) || !arena_open(&replay->call_arena, false)) {
        (void)fputs("rondo: out of memory\n", stderr);
        return EXIT_BAD_INPUT;
    }
    MPI_Init(&argc, &argv);
    run.argc = argc;
    run.argv = argv;
    run.file.arena = &replay->arena;
    PMPI_Comm_dup(MPI_COMM_WORLD, &replay->comm);
    PMPI_Comm_rank(replay->comm, &replay->rank);
    /* A reissued call that fails is counted, and no reason to stop. */
    PMPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    PMPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    bool done = run_replay(&run);
    PMPI_Comm_free(&replay->comm);
    MPI_Finalize();
    return done ? 0 : EXIT_BAD_INPUT;
}
