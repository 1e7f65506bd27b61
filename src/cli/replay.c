/* rondo replay: hands over to a second program, so that the other subcommands run where there is no MPI. */
#include "cli/cli.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define REPLAYER "/libexec/rondo/rondo-replay"

static enum status run_replay(struct request *request)
{
    static char path[PATH_MAX + sizeof REPLAYER];
    if (!find_prefix(path, &request->error))
        return STATUS_FAILED;
    memcpy(path + strlen(path), REPLAYER, sizeof REPLAYER);
    request->words[0] = path;
    execv(path, request->words);
    return status_of(set_error(&request->error, "cannot run %s: %s", path, strerror(errno)));
}

const struct command REPLAY_COMMAND = {
    .name = "replay",
    .summary = "Reissue a trace's calls, under mpiexec",
    .parses_itself = true,
    .run = run_replay,
};
