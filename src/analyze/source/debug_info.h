/* Reads the debugging information of a program or library, through libdw. Without libdw, binary_open() always fails. */
#pragma once

#include "model/events/analysis_context.h"

struct binary;

/* Opens a binary until analysis_close(). Returns NULL on failure, with the cause in `problem`. */
const struct binary *binary_open(struct analysis *analysis, const char *path, const char **problem);
/* Returns whether the binary has the module's build id, or the hash that replaces a missing one (see
 * format/build_id_fallback.h). A small edit can leave that hash unchanged, so a binary without a build id must also be
 * older than `job_end`, in seconds since 1970. */
bool binary_matches(const struct binary *binary, const rondo_module *module, double job_end);
/* Visits the source line at an address, then each line at which it was inlined. `function` and `file` may be NULL. */
void binary_visit_lines(const struct binary *binary, uint64_t address,
                        void (*visit)(const char *function, const char *file, int line, void *context), void *context);
