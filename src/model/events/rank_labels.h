/* Names ranks for people. A rank of a process tree is a process, and is shown with its program. */
#pragma once

#include "model/events/analysis_context.h"
#include "model/rank_programs.h"

/* Returns " (sh, tar)", or "" if there are none. */
const char *programs_in_words(struct arena *arena, const struct program_names *programs);
/* The same for a range of ranks, to follow their numbers. */
const char *programs_of_ranks(struct arena *arena, const rondo_trace *trace, int64_t first, int64_t last);
/* "rank 7", or "rank 7 (python3)". It is in the analysis's lasting arena. */
const char *rank_label(struct analysis *analysis, int64_t rank);
