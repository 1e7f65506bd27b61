/* A private directory in which a library writes files with whatever modes it likes. They move out once all are whole,
 * with the permissions of the traces. A umask would not do, since a default access control list overrides it. */
#pragma once

#include "model/events/analysis.h"

struct staging {
    struct analysis *analysis;
    const char *const *traces; /* their paths, and then NULL */
    const char *destination;
    char *path;
};

/* Makes it within the destination, and that too if need be. The analysis removes it, with whatever is left in it. */
struct staging *staging_open(struct analysis *analysis, const char *destination, const char *const *traces);
/* Moves a file, or a directory with all that it holds, to the destination. */
void staging_publish(struct staging *staging, const char *name);
