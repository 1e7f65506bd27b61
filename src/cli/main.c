/* The `rondo` command: picks a subcommand, and is the one place that reports errors and exits. */
#include "cli/cli.h"
#include "config.h"

#include <errno.h>
#include <string.h>

static const struct command *const COMMANDS[] = {
    &RUN_COMMAND,
    &INFO_COMMAND,
    &DUMP_COMMAND,
    &STATS_COMMAND,
    &DIAGNOSE_COMMAND,
    &REPORT_COMMAND,
    &DFG_COMMAND,
    &COUNTERS_COMMAND,
    &DIFF_COMMAND,
    &FILTER_COMMAND,
    &EXPORT_COMMAND,
    &IMPORT_COMMAND,
    &ANALYZE_COMMAND,
    &PLUGIN_TEMPLATE_COMMAND,
    &RECOVER_COMMAND,
    &REPLAY_COMMAND,
    &FUNCTIONS_COMMAND,
    &CONFIG_COMMAND,
    NULL,
};

static void print_help(void)
{
    puts("Usage: rondo COMMAND [OPTION...] [TRACE...]\n"
         "Records, reads and replays traces of the I/O and MPI calls of parallel jobs.\n\n"
         "Commands:");
    for (const struct command *const *command = COMMANDS; *command != NULL; command++)
        printf("  %-16s %s\n", (*command)->name, (*command)->summary);
    puts("\n'rondo COMMAND --help' describes a command, and 'rondo --version' names this release.\n"
         "Exit status: 0 done, 1 a difference found, 2 bad usage or bad input.\n\n"
         "Example:\n"
         "  mpiexec -n 4 rondo run -o job.rondo -- ./app\n"
         "  rondo diagnose job.rondo");
}

static enum status run_command(const struct command *command, struct request *request)
{
    bool is_ready = (command->parses_itself || parse_request(command, request)) &&
                    ((request->options & OPTION_HELP) || open_traces(command, request));
    if (!parallel_agree(&request->parallel, is_ready, &request->error))
        return STATUS_FAILED;
    if ((request->options & OPTION_HELP) == 0)
        return command->run(request);
    fputs(request->parallel.rank == 0 ? command->help : "", stdout);
    return STATUS_DONE;
}

static enum status run_together(const struct command *command, struct request *request)
{
    if (!parallel_join(&request->parallel))
        return hand_over(request, "rondo-mpi", request->words - 1);
    enum status status = run_command(command, request);
    status = parallel_agree(&request->parallel, status < STATUS_FAILED, &request->error) ? status : STATUS_FAILED;
    if (request->parallel.leave != NULL)
        request->parallel.leave();
    return status;
}

static enum status dispatch(struct request *request)
{
    const char *name = request->words[0];
    if (name == NULL)
        return status_of(set_error(&request->error, "no command given; see 'rondo --help'"));
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_help();
        return STATUS_DONE;
    }
    if (strcmp(name, "--version") == 0) {
        puts("rondo " RONDO_VERSION);
        return STATUS_DONE;
    }
    for (const struct command *const *command = COMMANDS; *command != NULL; command++)
        if (strcmp(name, (*command)->name) == 0)
            return ((*command)->is_shared ? run_together : run_command)(*command, request);
    return status_of(set_error(&request->error, "unknown command '%s'; see 'rondo --help'", name));
}

int main(int argc, char **argv)
{
    struct request request = {.words = argv + (argc > 0), .parallel.size = 1};
    enum status status = dispatch(&request);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status < STATUS_FAILED)
        status = status_of(set_error(&request.error, "cannot write the output: %s", strerror(errno)));
    /* Of several processes that fail together, one has the message. */
    if (status >= STATUS_FAILED && request.error.message[0] != '\0') {
        fputs("rondo: ", stderr);
        print_plain(stderr, request.error.message);
        fputc('\n', stderr);
    }
    free_request(&request);
    return (int)status;
}
