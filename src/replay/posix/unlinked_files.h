/* Keeps the data of a file that is removed while a process still has an inherited file descriptor for it. Replay's
 * processes do not inherit descriptors, so such a file gets a second hard link, in its root, until the end. */
#pragma once

#include "replay/posix/path_mapping.h"

/* Call this before a call that removes or renames the path. */
void unlinked_keep(struct replay *replay, struct mapped_path mapped);
/* Returns the second name, which need not exist. The string lasts for the current call. */
const char *unlinked_name(struct replay *replay, struct mapped_path mapped);
void unlinked_release_all(struct replay *replay);
