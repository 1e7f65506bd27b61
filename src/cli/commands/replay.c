/* rondo replay: executes rondo-replay. That is a separate program so that the other subcommands run without MPI. */
#include "cli/workflow_replay/workflow_replay.h"

static enum status run_replay(struct request *request)
{
    return asks_for_workflow(request->words) ? replay_workflow(request)
                                             : exec_helper(request, "rondo-replay", request->words);
}

const struct command REPLAY_COMMAND = {
    .name = "replay",
    .summary = "Reissue the calls of a trace or a workflow",
    .takes = UNPARSED,
    .run = run_replay,
};
