/* Records the mounted file systems that hold a trace's files. They are stored as text, with a line "PATH TYPE" for
 * each. A path has the octal escapes of /proc/mounts. */
#pragma once

#include "base/bytes.h"
#include "rondo/trace.h"

/* Returns the stored text for the mounts in `table`, the text of /proc/mounts, that hold a file named in `calls`. */
const char *mounts_in_use(struct arena *arena, struct slice table, struct slice calls);
const rondo_mount *mounts_parse(struct arena *arena, const char *stored, size_t *count);
/* Returns the index of the mount that holds a path, or info->mount_count if none does. */
size_t mount_of(const rondo_info *info, const char *path);
