/* rondo replay: executes rondo-replay. That is a separate program so that the other subcommands run without MPI. */
#include "cli/cli.h"

static enum status run_replay(struct request *request)
{
    return exec_helper(request, "rondo-replay", request->words);
}

const struct command REPLAY_COMMAND = {
    .name = "replay",
    .summary = "Reissue a trace's calls, under mpiexec",
    .takes = UNPARSED,
    .run = run_replay,
};
