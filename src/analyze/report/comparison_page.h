/* Builds the HTML page that compares two runs. */
#pragma once

#include "analyze/compare/run_comparison.h"

/* Takes the analyses as compare_runs() does, and returns the page in the lasting arena of `a`. `filters` are as the
 * user typed them, or "". */
struct slice comparison_page_make(struct analysis *a, struct analysis *b, const struct comparison_options *options,
                                  const char *filters);
