/* Converts a trace of format version 1 to the present form, so that no other code has to know how the two differ.
 * docs/format.md lists the differences. */
#pragma once

#include "format/container.h"

/* Converts whatever has been decoded into `file`, which may be the job alone. It leaves later versions as they are.
 * `written_size` comes from the file's header. Fails the arena if the timing is damaged. */
void version1_migrate(struct arena *arena, struct trace_file *file, uint64_t written_size);

/* Returns whether this format version stores mean times by stream and file. No conversion can make up for them. */
static inline bool format_version_has_mean_times(int version)
{
    return version > 1;
}
