/* Keeps each stream's arena in a mapped file, so that what was recorded outlives the process. Where that fails, the
 * stream carries on in private memory and its file is removed. */
#ifndef RONDO_WRAP_SPOOL_H
#define RONDO_WRAP_SPOOL_H

#include "compress/stream.h"

#include <limits.h>

struct spool_file {
    bool tried, exists;
    char path[PATH_MAX];
};

/* Files are named JOB.RANK.THREAD, so that jobs can share a directory. Returns an errno. */
int spool_begin(const char *directory, uint64_t job, int rank);
/* Moves a stream into its file, once spool_begin() has succeeded. Only the stream's own thread may call it. */
void spool_attach(struct spool_file *file, struct stream *stream);
void spool_remove(struct spool_file *file);
/* Removes the directory if this process made it, or `even_if_found`, and it is empty. */
void spool_end(bool even_if_found);

#endif
