/* The mounted file systems that a trace's files lie on. Stored, they are a text with a line "PATH TYPE" for each, in
 * which a path has the octal escapes of /proc/mounts. */
#pragma once

#include "base/bytes.h"
#include "rondo/trace.h"

/* Picks from the text of /proc/mounts those that a calls section names a file on. */
const char *mounts_in_use(struct arena *arena, struct slice table, struct slice calls);
const rondo_mount *mounts_parse(struct arena *arena, const char *stored, size_t *count);
/* The index of the mount that holds a path, or the number of mounts. */
size_t mount_of(const rondo_info *info, const char *path);
