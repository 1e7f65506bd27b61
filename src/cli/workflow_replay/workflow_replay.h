/* `rondo replay` of several traces. docs/workflows.md describes it. */
#pragma once

#include "cli/cli.h"

/* Returns whether the command line names several traces or a directory, or has an option that only a workflow takes. */
bool asks_for_workflow(char **words);
enum status replay_workflow(struct request *request);
