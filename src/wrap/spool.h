/* Keeps each stream's arena in a mapped file, its journal, so that what was recorded outlives the process. Where that
 * fails, the stream carries on in private memory, and its file keeps what it had. */
#ifndef RONDO_WRAP_SPOOL_H
#define RONDO_WRAP_SPOOL_H

#include "format/journal.h"

struct spool_file {
    uint32_t generation; /* of the last spool_begin() that it was tried under */
    bool exists, is_whole;
    uint64_t inode;
    char path[PATH_MAX];
};

/* What a process's journals are labelled with. */
struct spool_facts {
    uint64_t run, ranks, start;
    bool has_threads, is_beside;
    const char *trace, *command;
    uint64_t process, stretch;
};

/* Journals are named RUN.PROCESS.STRETCH.THREAD, so that jobs can share a directory. It is made with the first. */
void spool_begin(const char *directory, struct spool_facts facts);
/* Makes the directory now. Returns an errno. */
int spool_prepare(void);
bool spool_is_ready(void);
/* Makes no more journals until the next spool_begin(). */
void spool_suspend(void);
/* Moves a stream into its journal, or from an earlier spool into this one. Nothing may be changing the stream. */
void spool_attach(struct spool_file *file, struct stream *stream);
/* For a stream that has ended: writes its packed form beside its journal, as that of a process that has ended too. The
 * second then puts it in the journal's place, or removes it. */
void spool_pack(const struct spool_file *file, const struct arena *image);
void spool_settle_packed(const struct spool_file *file, bool replaces);
void spool_remove(struct spool_file *file);
/* The directory, if this process has journals in it; else NULL. */
const char *spool_in_use(void);
/* Removes the last two directories if they are empty, unless the user made them. */
void spool_tidy(void);
bool spool_was_made_here(void);
/* In the child of a fork. */
void spool_forget(void);

/* Creates a file of the spool that is to be mapped. Returns its descriptor, or -1. */
int spool_create(const char *path, size_t size);

/* For a thread that finds its stream's `hold` set. */
void spool_wait_for_reader(struct stream_state *state);

#endif
