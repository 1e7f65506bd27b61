/* A private directory in which a library such as OTF2 can write files with any modes. Once all the files are complete,
 * they get the traces' permissions and move to their destination. Setting the umask would not be enough, because a
 * default access control list overrides it. */
#pragma once

#include "model/events/analysis_context.h"

struct staging {
    struct analysis *analysis;
    const char *const *traces; /* their paths, and then NULL */
    const char *destination;
    char *path;
};

/* Makes the directory inside the destination, which it also makes if needed. Closing the analysis removes the directory
 * and anything left in it. */
struct staging *staging_open(struct analysis *analysis, const char *destination, const char *const *traces);
/* Moves a file, or a directory with all that it holds, to the destination. */
void staging_publish(struct staging *staging, const char *name);
