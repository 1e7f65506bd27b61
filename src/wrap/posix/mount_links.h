/* Paths are recorded as the program wrote them. If one leads through a symbolic link, this adds a note to the trace. By
 * those, readers find a file's true mount point, and tell when two steps of a workflow have named one directory
 * differently. */
#pragma once

#include <stdint.h>

/* Call this for a file that was opened by this absolute path and is on this device. Known directories are cached. */
void mount_links_note(const char *path, int fd, uint64_t device);
