/* Finds the spools and copies that dead or running jobs have left for a trace. It looks beside the trace, in
 * RONDO_SPOOL, in this node's temporary directories, and among the user's copies of running jobs. */
#pragma once

#include "format/spool/spool_layout.h"

struct spool_search {
    const char *trace;
    bool is_pattern; /* the last part of its path may have the shell's wildcards */
    /* The entry is a live spool or a copy. Live spools come first, since one may be saved and removed meanwhile. */
    void (*visit)(const char *path, enum spool_entry entry, const struct journal_job *job, void *context);
    void *context;
};

void spool_search(const struct spool_search *search);
/* Returns whether a job other than `run`, which started after `start`, has left anything for the trace. */
bool spool_has_newer_job(const char *trace, uint64_t run, uint64_t start);
/* Returns whether a process of that job is still running on this node. */
bool spool_has_running_job(const char *trace, uint64_t run);
