/* rondo replay: hands over to a second program, so that the other subcommands run where there is no MPI. */
#include "cli/cli.h"

static enum status run_replay(struct request *request)
{
    return hand_over(request, "rondo-replay", request->words);
}

const struct command REPLAY_COMMAND = {
    .name = "replay",
    .summary = "Reissue a trace's calls, under mpiexec",
    .parses_itself = true,
    .run = run_replay,
};
