/* Writes a live spool into one file, with plain writes and a rename, as any file system allows. */
#pragma once

#include "format/spool/spool_layout.h"

enum copy_kind {
    COPY_INTERIM, /* of a running job. It leaves the job room on the file system, and is flushed */
    COPY_URGENT,  /* of one that is being ended */
    COPY_FINAL,
};

/* False unless the copy is in `place`. A final copy stands beside an earlier one, and any other replaces it. */
bool copy_write(const char *spool, const struct spool_head *head, const char *place, enum copy_kind kind);
/* Removes the copy that is not final, and `place` if that leaves it empty. */
void copy_remove_interim(const struct spool_head *head, const char *place);
/* Changes whenever the spool's calls do. 0 if it holds none. */
uint64_t copy_digest(const char *spool);
/* About how long a copy would take. */
double copy_seconds(const char *spool);
