/* Reads the debugging information of a program or library, through libdw. Without libdw, binary_open() always fails. */
#pragma once

#include "model/events/analysis.h"

struct binary;

/* Opens a binary until analysis_close(). Returns NULL on failure, with the cause in `problem`. */
const struct binary *binary_open(struct analysis *analysis, const char *path, const char **problem);
/* Returns the build id, or the hash that replaces a missing one; see format/build_id_fallback.h. */
struct slice binary_build_id(const struct binary *binary);
/* Returns whether the binary has no build id and was modified after `since`, in seconds since 1970. A small edit can
 * leave the replacement hash unchanged, so such a binary cannot be trusted. */
bool binary_may_be_rebuilt(const struct binary *binary, double since);
/* Visits the source line at an address, then each line at which it was inlined. `function` and `file` may be NULL. */
void binary_visit_lines(const struct binary *binary, uint64_t address,
                        void (*visit)(const char *function, const char *file, int line, void *context), void *context);
