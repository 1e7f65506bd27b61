/* The `rondo` command: picks a subcommand, and is the one place that reports errors and exits. */
#include "base/command/joint_command.h"
#include "cli/cli.h"
#include "cli/mpi_choice.h"
#include "config.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const struct command *const COMMANDS[] = {
    &RUN_COMMAND,    &INFO_COMMAND,      &DUMP_COMMAND,   &STATS_COMMAND,   &DIAGNOSE_COMMAND,        &REPORT_COMMAND,
    &FLOW_COMMAND,   &PROFILE_COMMAND,   &WAITS_COMMAND,  &DFG_COMMAND,     &COUNTERS_COMMAND,        &DIFF_COMMAND,
    &FILTER_COMMAND, &EXPORT_COMMAND,    &IMPORT_COMMAND, &ANALYZE_COMMAND, &PLUGIN_TEMPLATE_COMMAND, &RECOVER_COMMAND,
    &REPLAY_COMMAND, &FUNCTIONS_COMMAND, &CONFIG_COMMAND,
};

static void print_help(void)
{
    puts("Usage: rondo COMMAND [OPTION...] [TRACE...]\n"
         "Records, reads and replays traces of the I/O and MPI calls of parallel jobs.\n\n"
         "Commands:");
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        printf("  %-16s %s\n", COMMANDS[i]->name, COMMANDS[i]->summary);
    puts("\n'rondo COMMAND --help' describes a command, and 'rondo --version' names this release.\n"
         "Exit status: 0 done, 1 a difference found, 2 bad usage or bad input.\n\n"
         "Example:\n"
         "  mpiexec -n 4 rondo run -o job.rondo -- ./app\n"
         "  rondo diagnose job.rondo");
}

enum status exec_helper(struct request *request, const char *program, char **words)
{
    static char prefix[PATH_MAX], path[PATH_MAX + 64];
    const struct mpi_build *mpi = choose_mpi_to_run(&request->error);
    if (mpi == NULL || !find_prefix(prefix, &request->error))
        return STATUS_FAILED;
    snprintf(path, sizeof path, "%s/libexec/rondo/%s.%s", prefix, program, mpi->name);
    words[0] = path;
    use_library_of_launcher(mpi);
    execv(path, words);
    return status_of(set_error(&request->error, "cannot run %s: %s", path, strerror(errno)));
}

struct analysis request_analysis(struct request *request, size_t trace)
{
    return (struct analysis){.trace = request->traces[trace],
                             .error = &request->error,
                             .filter = &request->filter,
                             .parallel = &request->parallel,
                             .programs = request_values(request, "exe"),
                             .takes_each_call = request_has(request, "each-call"),
                             .shows_progress = request_has(request, "progress") || progress_has_terminal()};
}

static enum status run_command(struct request *request)
{
    const struct command *command = request->command;
    bool is_ready =
        command->takes == UNPARSED || (parse_request(request) && (request->wants_help || open_traces(request)));
    if (!parallel_agree(&request->parallel, is_ready, &request->error))
        return STATUS_FAILED;
    if (request->wants_help) {
        fputs(request->parallel.rank == 0 ? command->help : "", stdout);
        return STATUS_DONE;
    }
    if (command->run != NULL)
        return command->run(request);
    struct analysis analysis = request_analysis(request, 0);
    analysis.trace = request->set.count > 1 ? NULL : analysis.trace;
    bool done = analysis_try(&analysis, command->analyze, request);
    analysis_close(&analysis);
    return done && request->found_difference ? STATUS_DIFFERENT : status_of(done);
}

/* `rondo` is not linked with MPI, so to use that it passes its whole command line to rondo-mpi, which is. */
static enum status run_in_parallel(struct request *request)
{
    uint64_t digest = request->command->parallel_use == PARALLEL_OWN_INPUTS ? 0 : command_digest(request->words);
    enum parallel_role role = parallel_join(&request->parallel, digest);
    if (role == PARALLEL_NEEDS_MPI)
        return exec_helper(request, "rondo-mpi", request->words - 1);
    enum status status = role == PARALLEL_IS_IDLE ? STATUS_DONE : run_command(request);
    status = parallel_agree(&request->parallel, status < STATUS_FAILED, &request->error) ? status : STATUS_FAILED;
    if (request->parallel.leave != NULL)
        request->parallel.leave();
    return status;
}

static enum status dispatch(struct request *request, int argc, char **argv)
{
    static const struct option OPTIONS[] = {{"help", no_argument, NULL, 'h'}, {"version", no_argument, NULL, 'V'}, {0}};
    const char *name = argc > 1 ? argv[1] : NULL;
    if (name == NULL)
        return status_of(set_error(&request->error, "no command given; see 'rondo --help'"));
    request->words = argv + 1;
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        request->command = COMMANDS[i];
        if (strcmp(name, request->command->name) == 0)
            return request->command->parallel_use == SERIAL ? run_command(request) : run_in_parallel(request);
    }
    int code = getopt_long(argc, argv, "+:h", OPTIONS, NULL);
    if (code == 'h' || strcmp(name, "help") == 0) {
        print_help();
        return STATUS_DONE;
    }
    if (code == 'V') {
        puts("rondo " RONDO_VERSION);
        return STATUS_DONE;
    }
    return status_of(set_error(&request->error, "unknown command '%s'; see 'rondo --help'", name));
}

int main(int argc, char **argv)
{
    struct request request = {.parallel.size = 1};
    enum status status = dispatch(&request, argc, argv);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status < STATUS_FAILED)
        status = status_of(set_error(&request.error, "cannot write the output: %s", strerror(errno)));
    /* When several processes fail together, only the first has a message. */
    if (status >= STATUS_FAILED && request.error.message[0] != '\0') {
        fputs("rondo: ", stderr);
        print_plain(stderr, request.error.message);
        fputc('\n', stderr);
    }
    free_request(&request);
    return (int)status;
}
