/* Finds the source line of a call site, in the binaries whose build ids match those of the job. */
#pragma once

#include "model/events/analysis.h"

/* The innermost place that is not in a runtime or a system's header. Fails if one of the analysis's programs is no
 * module of the trace. */
const rondo_source *lines_locate(struct analysis *analysis, const rondo_site *site);
/* Checks the programs at once. */
void lines_prepare(struct analysis *analysis);
