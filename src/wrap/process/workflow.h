/* Ties together the traces of one workflow. Each has the workflow's number, which a process inherits through
 * RONDO_TREE, and the tasks of a launch work out from their launcher. Nothing here uses malloc. */
#pragma once

#include "format/container.h"

/* Returns the lineage of a trace that this process is the first of. */
struct lineage workflow_own_lineage(void);
/* Returns the lineage for a job that this process or its child begins, if that gets a trace of its own. */
struct lineage workflow_lineage_below(void);
/* Tells the user which traces the workflow has written, if `trace` is not the only one. Run it through
 * private_io_run(). */
void workflow_announce(uint64_t workflow, const char *trace);
