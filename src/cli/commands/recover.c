/* rondo recover: a trace from the spool of a job that has died or is still running. */
#include "recover/recover.h"

#include "cli/cli.h"
#include "format/spool/spool_layout.h"

#include <errno.h>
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

/* The first operand may name a trace in place of its spool. The output defaults to the spool's path without its suffix.
 */
static bool parse_recovery(struct request *request, struct recovery *recovery)
{
    static char trace[PATH_MAX], spool[PATH_MAX + sizeof SPOOL_SUFFIX];
    const char **operands = request->operands.items, *job = request_value(request, "job");
    if (job != NULL && !parse_run(job, &recovery->run, &request->error))
        return false;
    if (operands == NULL)
        return set_error(&request->error, "recover needs a spool; see 'rondo recover --help'");
    (void)snprintf(spool, PATH_MAX, "%s", operands[0]);
    size_t length = strlen(spool);
    while (length > 1 && spool[length - 1] == '/')
        spool[--length] = '\0';
    const char *ending = strrchr(spool, '.');
    if (ending != NULL && strcmp(ending, SPOOL_SUFFIX) == 0)
        length -= strlen(SPOOL_SUFFIX);
    else if (is_directory(spool))
        length = 0;
    else
        memcpy(spool + length, SPOOL_SUFFIX, sizeof SPOOL_SUFFIX);
    (void)snprintf(trace, sizeof trace, "%.*s", (int)length, spool);
    operands[0] = spool;
    recovery->sources.spools = operands;
    recovery->sources.spool_count = request->operands.count;
    recovery->may_replace = request_has(request, "output");
    recovery->output = recovery->may_replace ? request_value(request, "output") : trace;
    return *recovery->output != '\0' || set_error(&request->error, "recover needs -o, to say where the trace goes");
}

static bool report(struct request *request, const char *output)
{
    const rondo_trace *trace = request->traces[0];
    const rondo_info *info = rondo_trace_info(trace);
    if (request_has(request, "json"))
        return print_info_as_json(trace, &request->error);
    printf("trace     ");
    print_plain(stdout, output);
    printf("\nranks     %" PRId64 "\ncalls     %" PRIu64 "\n", info->ranks, info->calls);
    return print_completeness(trace, &request->error);
}

/* The first process recovers the trace, and the others send it the journals of their nodes. */
static bool recover(struct request *request, struct recovery *recovery)
{
    struct sources *sources = &recovery->sources;
    jmp_buf jump;
    if (!ARENA_TRY(sources->catalog.arena, jump)) {
        /* The others may be waiting for a message. Exiting without them makes the launcher end them too. */
        request->parallel = (struct parallel){.size = 1};
        return set_error(&request->error, "%s", sources->catalog.arena->error);
    }
    if (sources->parallel.rank != 0)
        return sources_serve(sources);
    sources_list(sources);
    request->traces[0] = recover_trace(recovery, &request->error);
    bool done = request->traces[0] != NULL && report(request, recovery->output);
    sources_finish(sources, done);
    return done;
}

static enum status run_recover(struct request *request)
{
    struct arena arena;
    struct recovery recovery = {.sources.catalog.arena = &arena, .sources.parallel = request->parallel};
    bool is_open = parse_recovery(request, &recovery) &&
                   (arena_open(&arena, false) || set_error(&request->error, "out of memory"));
    bool done = parallel_agree(&request->parallel, is_open, &request->error) && is_open && recover(request, &recovery);
    if (is_open)
        arena_close(&arena);
    return status_of(done);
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
    .options = {WITH_VALUE("output"), WITH_VALUE("job"), FLAG("json")},
    .takes = ANY_OPERANDS,
    .allows_attached_output = true,
    .parallel_use = PARALLEL_OWN_INPUTS,
    .run = run_recover,
};
