/* The phrases and numbers that the terminal and the HTML page both show of a comparison. The texts are in the
 * comparison's arena, and may hold names from the traces, which the caller must escape. */
#pragma once

#include "analyze/compare/run_comparison.h"

/* Two sentences: how the run time changed, and what else did. */
const char *comparison_in_words(const struct run_comparison *comparison);
/* Says why a run's numbers may mislead, such as that its trace is partial. Returns NULL if there is no such reason. */
const char *run_warning(const struct run_comparison *comparison, size_t run);
/* "automatic, enable", or "(not set)". */
const char *values_in_words(struct arena *arena, const struct hint_values *values);
/* "/var# in /out/plot.h5", or a list of the first few targets. Returns "" if there are none. */
const char *targets_in_words(struct arena *arena, const struct hint_change *change);
/* The files of a size change, in the runs that made such calls. Returns "" for messages. */
const char *size_files_in_words(struct arena *arena, const struct size_change *change);
/* "4 KiB", "3 KiB (8 B to 1 MiB)" for a mean and a range, or "-" without calls. */
const char *sizes_in_words(struct arena *arena, const struct size_change *change, size_t run);
/* "+12.5 ms" */
struct amount_text format_time_change(double seconds);

/* Whether either run's breakdown has this part. */
bool comparison_shows(const struct run_comparison *comparison, enum spent kind);

/* These three return NAN for what a trace does not have. */

static inline double run_seconds(const struct compared_run *run)
{
    return run->info->seconds > 0 ? run->info->seconds : NAN;
}

static inline double mean_spent(const struct compared_run *run, enum spent kind)
{
    return run->diagnosis.times != NULL ? run->diagnosis.times->mean[kind] : NAN;
}

static inline double if_run_is_timed(const struct compared_run *run, double seconds)
{
    return run->info->timed ? seconds : NAN;
}
