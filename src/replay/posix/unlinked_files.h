/* A process may use a file that it inherited after the file has lost its name. In a replay no process inherits
 * another's descriptors, so such a file keeps a second name, at the top of its directory tree, until the end. */
#pragma once

#include "replay/posix/path_mapping.h"

/* Before a call that takes this name away. */
void unlinked_keep(struct replay *replay, struct mapped_path mapped);
/* The second name, which need not exist. It lasts for this call. */
const char *unlinked_name(struct replay *replay, struct mapped_path mapped);
void unlinked_release_all(struct replay *replay);
