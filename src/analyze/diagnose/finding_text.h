/* Phrases for the text of a diagnosis. The rules build their summaries from those that take an arena. The results of
 * the others are in the analysis's lasting arena. */
#pragma once

#include "analyze/diagnose/findings.h"

/* Formats a text as printf() does. It needs a variable named `arena`. */
#define FORMAT(...) arena_printf(arena, __VA_ARGS__)

/* "300 writes", or "200 reads and 300 writes". `kind`, such as "" or "independent ", goes before each noun. */
const char *transfers_in_words(struct arena *arena, const struct transfers *transfers, const char *kind);
/* "300 calls of lseek and 200 of fseeko". Leaves out functions whose operation is `except`; OP_KINDS keeps all. */
const char *calls_in_words(struct arena *arena, const struct finding *finding, enum io_op except);
/* The function's name, or calls_in_words() if the finding has several functions. */
const char *callers_in_words(struct arena *arena, const struct finding *finding);
/* "12 files", or "about 600,000 files" where the count is an estimate. */
const char *files_in_words(struct arena *arena, const struct finding *finding);
/* "ranks 0-3,8", and for a process tree their programs */
const char *ranks_in_words(struct analysis *analysis, struct rank_list ranks);
enum { NAMED_STRETCHES = 3 };
/* "rank 2, computation in main, between ...": one cause of a finding's waiting, or NULL after the last. */
const char *cause_in_words(struct arena *arena, const struct finding *finding, size_t index);
/* "No findings.", followed by the longest I/O and MPI calls if those take more than a tenth of the run. */
const char *no_findings_in_words(const struct diagnosis *diagnosis);
/* One or two sentences on how long the job ran, how much it read and wrote, and how long it spent on I/O. */
const char *profile_in_words(const struct io_profile *profile);
