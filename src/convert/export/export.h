/* Writes a trace in other tools' formats, which docs/export.md describes. Each export covers the calls that pass the
 * filter, in memory that does not grow with the number of calls. */
#pragma once

#include "model/events/trace_set.h"

void export_csv(struct analysis *analysis, FILE *out);
/* Writes a binary log. `has_dxt` adds the modules that list each read and write. */
void export_darshan(struct analysis *analysis, FILE *out, bool has_dxt);
void export_dxt(struct analysis *analysis, FILE *out);
void export_perfetto(struct analysis *analysis, const struct trace_set *set, FILE *out);
/* `path` is a directory for traces.otf2, or a name that ends in ".otf2". The files get the permissions of `traces`. */
void export_otf2(struct analysis *analysis, const char *path, const char *const *traces);
