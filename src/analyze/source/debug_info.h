/* A program or library with its debugging information, through libdw. A Rondo built without that opens none. */
#pragma once

#include "model/events/analysis.h"

struct binary;

/* It lasts as long as the analysis. NULL with the cause in `problem`. */
const struct binary *binary_open(struct analysis *analysis, const char *path, const char **problem);
/* Or what stands in for it; see format/build_id_fallback.h. */
struct slice binary_build_id(const struct binary *binary);
/* A small edit can leave that stand-in the same, so such a binary must also be older than a time since 1970. */
bool binary_may_be_rebuilt(const struct binary *binary, double since);
/* Visits the line at an address, then each line that it was inlined at. The function or the file may be NULL. */
void binary_visit_lines(const struct binary *binary, uint64_t address,
                        void (*visit)(const char *function, const char *file, int line, void *context), void *context);
