/* Composes the job region of a Darshan log: who ran the job and when, lines of metadata, the command, and the mount
 * table. Darshan allows 4 KiB for all of it. */
#pragma once

#include "model/events/analysis_context.h"

/* Returns the region before compression, in the analysis's `arena`. */
struct slice darshan_job_describe(struct analysis *analysis);
