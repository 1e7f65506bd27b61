/* Paths are recorded as the program wrote them. Where one leads through a link to another file system, a note says so,
 * and readers find the file's true mount by it. */
#pragma once

#include <stdint.h>

/* For a file that was opened by this absolute path, and lies on this device. Quick for a directory that it has seen. */
void mount_links_note(const char *path, int fd, uint64_t device);
