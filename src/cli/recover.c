/* rondo recover: a trace from the spool of a job that has died or is still running. */
#include "recover/recover.h"

#include "cli/cli.h"
#include "format/spool/spool_layout.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

static bool parse_run(const char *text, uint64_t *run, rondo_error *error)
{
    char *end;
    errno = 0;
    *run = strtoull(text, &end, 16);
    return (*end == '\0' && errno == 0 && *run != 0) ||
           set_error(error, "--job '%s' is not a job's number, as its journals' names start with", text);
}

static bool is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* A trace's name stands for its spool, and a spool's for its trace. */
static bool take_spools(struct recovery *recovery, char **words, rondo_error *error)
{
    static char trace[PATH_MAX], spool[PATH_MAX + sizeof SPOOL_SUFFIX];
    if (*words == NULL)
        return set_error(error, "recover needs a spool; see 'rondo recover --help'");
    for (size_t length = strlen(*words); length > 1 && (*words)[length - 1] == '/';)
        (*words)[--length] = '\0';
    (void)snprintf(spool, sizeof spool, "%s" SPOOL_SUFFIX, *words);
    const char *ending = strrchr(*words, '.');
    *words = !is_directory(*words) && (ending == NULL || strcmp(ending, SPOOL_SUFFIX) != 0) ? spool : *words;
    recovery->sources.spools = (const char *const *)words;
    while (words[recovery->sources.spool_count] != NULL)
        recovery->sources.spool_count++;
    recovery->may_replace = recovery->output != NULL;
    int length = (int)strlen(*words) - (int)strlen(SPOOL_SUFFIX);
    if (recovery->output == NULL && (length <= 0 || strcmp(*words + length, SPOOL_SUFFIX) != 0))
        return set_error(error, "recover needs -o, to say where the trace goes");
    (void)snprintf(trace, sizeof trace, "%.*s", length, *words);
    recovery->output = recovery->output != NULL ? recovery->output : trace;
    return *recovery->output != '\0' || set_error(error, "-o needs the path of a trace");
}

static bool parse(struct request *request, struct recovery *recovery)
{
    static const struct option OPTIONS[] = {{"output", required_argument, NULL, 'o'},
                                            {"job", required_argument, NULL, 'r'},
                                            {"json", no_argument, NULL, 'j'},
                                            {"help", no_argument, NULL, 'h'},
                                            {NULL, 0, NULL, 0}};
    int count = 0;
    while (request->words[count] != NULL)
        count++;
    for (int option; (option = getopt_long(count, request->words, ":o:h", OPTIONS, NULL)) != -1;) {
        request->options |= option == 'j' ? OPTION_JSON : option == 'h' ? OPTION_HELP : 0;
        recovery->output = option == 'o' ? optarg : recovery->output;
        if (option == 'r' && !parse_run(optarg, &recovery->run, &request->error))
            return false;
        if (option == ':' || option == '?')
            return set_error(&request->error, "%s %s; see 'rondo recover --help'", request->words[optind - 1],
                             option == ':' ? "needs a value" : "is not an option");
    }
    return (request->options & OPTION_HELP) || take_spools(recovery, request->words + optind, &request->error);
}

static bool report(struct request *request, const char *output)
{
    const rondo_trace *trace = request->traces[0];
    const rondo_info *info = rondo_trace_info(trace);
    if (request->options & OPTION_JSON)
        return print_info_as_json(trace, &request->error);
    printf("trace     ");
    print_plain(stdout, output);
    printf("\nranks     %" PRId64 "\ncalls     %" PRIu64 "\n", info->ranks, info->calls);
    return print_completeness(trace, &request->error);
}

/* Only the first member speaks. */
static enum status work(struct request *request, struct recovery *recovery)
{
    struct sources *sources = &recovery->sources;
    jmp_buf jump;
    if (!ARENA_TRY(sources->catalog.arena, jump))
        return status_of(set_error(&request->error, "%s", sources->catalog.arena->error));
    bool done = false;
    if (sources->parallel.rank != 0) {
        done = sources_serve(sources);
    } else {
        sources_list(sources);
        request->traces[0] = recover_trace(recovery, &request->error);
        done = request->traces[0] != NULL && report(request, recovery->output);
        sources_dismiss(sources, done);
    }
    if (sources->parallel.leave != NULL)
        sources->parallel.leave();
    return status_of(done);
}

static enum status run_recover(struct request *request)
{
    struct arena arena;
    struct recovery recovery = {.sources.catalog.arena = &arena};
    struct parallel *parallel = &recovery.sources.parallel;
    if (!parallel_join(parallel))
        return hand_over(request, "rondo-mpi", request->words - 1);
    bool is_parsed = parse(request, &recovery);
    if (!is_parsed || (request->options & OPTION_HELP)) {
        fputs(is_parsed && parallel->rank == 0 ? RECOVER_COMMAND.help : "", stdout);
        request->error.message[parallel->rank == 0 ? strlen(request->error.message) : 0] = '\0';
        if (parallel->leave != NULL)
            parallel->leave();
        return status_of(is_parsed);
    }
    if (!arena_open(&arena, false))
        return status_of(set_error(&request->error, "out of memory"));
    enum status status = work(request, &recovery);
    arena_close(&arena);
    return status;
}

const struct command RECOVER_COMMAND = {
    .name = "recover",
    .summary = "Make a trace from the spool of a job that died or is running",
    .help = "Usage: rondo recover [--job NUMBER] [--json] SPOOL... [-o TRACE]\n"
            "Merges the journals of a job that has died or is still running into a partial trace, and names\n"
            "the call that each rank was in. The spool stays as it is.\n\n"
            "A job's spool is its trace's path plus .spool, or RONDO_SPOOL. The first need not exist: it also\n"
            "stands for the job's journals on this node, and for the copies in ~/.local/state/rondo. To see a\n"
            "job of several nodes as it is now, run this on each, under mpiexec.\n\n"
            "  -o, --output TRACE   the default is SPOOL without its .spool\n"
            "  --job NUMBER         which of several jobs in the spool; the default is the latest\n"
            "  --json               describe the trace as 'rondo info --json' does\n\n"
            "Examples:\n"
            "  rondo recover job.rondo.spool -o job.rondo\n"
            "  mpiexec -ppn 1 rondo recover job.rondo.spool -o now.rondo\n",
    .parses_itself = true,
    .run = run_recover,
};
