/* Keeps each stream's arena in a mapped file of a live spool, its journal, so that what was recorded outlives the
 * process. Where that fails, the stream carries on in private memory, and its file keeps what it had. */
#pragma once

#include "wrap/spool/live_spool.h"

struct spool_file {
    uint32_t generation; /* of the last spool_begin() that it was tried under */
    bool exists, is_whole;
    uint64_t inode;
    char path[PATH_MAX];
};

/* From now on journals go there, as those of this process and stretch. */
void spool_begin(const struct live_spool *live, uint64_t process, uint64_t stretch);
bool spool_is_ready(void);
/* Makes no more journals until the next spool_begin(). */
void spool_suspend(void);
/* Moves a stream into its journal, or from an earlier spool into this one. Nothing may be changing the stream. */
void spool_attach(struct spool_file *file, struct stream *stream);
/* For a stream that has ended: puts its packed form in its journal's place. */
void spool_pack(const struct spool_file *file, const struct arena *image);
void spool_remove(struct spool_file *file);
/* What to give `rondo recover`, if this process has journals; else NULL. */
const char *spool_in_use(void);
/* In the child of a fork. */
void spool_forget(void);

/* For a thread that finds its stream's `hold` set. */
void spool_wait_for_reader(struct stream_state *state);
