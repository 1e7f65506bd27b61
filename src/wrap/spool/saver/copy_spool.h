/* Copies a live spool into one file. It uses only plain writes and a rename, which any file system allows. */
#pragma once

#include "format/spool/spool_layout.h"

enum copy_kind {
    COPY_INTERIM, /* of a running job; it leaves the job room on the file system, and is flushed */
    COPY_URGENT,  /* of a job that is being terminated */
    COPY_FINAL,
};

/* Returns whether the copy is now in `place`. A final copy leaves an earlier copy there, and any other replaces it. */
bool copy_write(const char *spool, const struct spool_head *head, const char *place, enum copy_kind kind);
/* Removes the copy that is not final, and `place` if that leaves it empty. */
void copy_remove_interim(const struct spool_head *head, const char *place);
/* Returns a number that changes whenever the spool's calls do, or 0 if it holds none. */
uint64_t copy_digest(const char *spool);
/* Estimates how long a copy would take. */
double copy_seconds(const char *spool);
