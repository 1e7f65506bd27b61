/* Keeps each stream's arena in a mapped file, its journal, so that what was recorded outlives the process. Where that
 * fails, the stream carries on in private memory and its file is removed. */
#ifndef RONDO_WRAP_SPOOL_H
#define RONDO_WRAP_SPOOL_H

#include "compress/stream.h"

#include <limits.h>

struct spool_file {
    uint32_t generation; /* of the last spool_begin() that it was tried under */
    bool exists;
    char path[PATH_MAX];
};

/* Journals are named JOB.PROCESS.STRETCH.THREAD, so that jobs can share a directory. Returns an errno. */
int spool_begin(const char *directory, uint64_t job, uint64_t process, uint64_t stretch);
/* Makes no more journals until the next spool_begin(). */
void spool_suspend(void);
/* Moves a stream into its journal, or from an earlier spool into this one. Nothing may be changing the stream. */
void spool_attach(struct spool_file *file, struct stream *stream);
void spool_remove(struct spool_file *file);
/* Removes a spool's directory if it is empty, unless the user made it. */
void spool_remove_directory(const char *directory, bool is_users);

/* Creates a file of the spool that is to be mapped. Returns its descriptor, or -1. */
int spool_create(const char *path, size_t size);

#endif
