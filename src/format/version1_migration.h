/* Brings what format version 1 stored differently to the present form. */
#pragma once

#include "format/container.h"

/* Whether MPI may have let any thread call it. */
bool version1_has_threads(const struct job *job, uint64_t file_size);
/* Converts the timing of the file and of its tails. */
void version1_migrate(struct arena *arena, struct trace_file *file);
