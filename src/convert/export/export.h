/* Writers of other tools' formats. Each visits every call that the filter admits, in memory that does not grow with
 * their number. docs/export.md describes what they write. */
#pragma once

#include "model/events/analysis.h"

void export_csv(struct analysis *analysis, FILE *out);
void export_dxt(struct analysis *analysis, FILE *out);
void export_perfetto(struct analysis *analysis, FILE *out);
/* The path is a directory for traces.otf2, or ends in ".otf2". */
void export_otf2(struct analysis *analysis, const char *path, const char *const *traces);
