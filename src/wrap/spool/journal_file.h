/* Keeps each stream's arena in a *journal*, a mapped file in a live spool, so that the recorded calls outlive the
 * process. If that fails, the stream continues in private memory, and its file keeps what it had. */
#pragma once

#include "wrap/spool/live_spool.h"

struct journal_file {
    uint32_t generation; /* counts the calls of journal_files_begin(), as of the last attempt to make this file */
    bool exists, is_whole;
    uint64_t inode;
    char path[PATH_MAX];
};

/* From now on, journals go to this spool, under this process number and stretch. */
void journal_files_begin(const struct live_spool *live, uint64_t process, uint64_t stretch);
bool journal_files_are_ready(void);
/* Makes no more journals until the next journal_files_begin(). */
void journal_files_suspend(void);
/* Moves a stream into its journal, or from an earlier spool into this one. Nothing may be changing the stream. */
void journal_file_attach(struct journal_file *file, struct stream *stream);
/* Replaces the journal of a stream that has ended by its packed form. */
void journal_file_pack(const struct journal_file *file, const struct arena *image);
void journal_file_remove(struct journal_file *file);
/* Returns the path to give to `rondo recover`, or NULL if this process has no journals. */
const char *spool_in_use(void);
/* Call this in the child of a fork. */
void journal_files_forget(void);

/* Waits while a reader copies the journal. A thread calls this when it finds its stream's `hold` set. */
void journal_file_wait_for_reader(struct stream_state *state);
