/* Finds the source line of a call site, in the binaries whose build ids match those of the job. */
#pragma once

#include "model/events/analysis_context.h"
#include "model/loops/listing_options.h"

/* Returns the innermost frame of a site that is not in a runtime library or a system header. */
const rondo_source *source_lines_locate(struct analysis *analysis, const rondo_site *site);
/* Opens the binaries given with --exe, and fails if one is not a module of the trace. source_lines_locate() does this
 * on first use; call it earlier to report a mistake at once. */
void source_lines_prepare(struct analysis *analysis);
/* Returns the options for a listing of loops, with the analysis's filter and source lines. */
struct listing_options source_lines_for_listing(struct analysis *analysis);
