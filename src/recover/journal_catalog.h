/* Lists the jobs and journals in spools, by reading the head of each journal. A *journal* holds one stream's calls
 * while the job runs. format/spool/spool_layout.h describes live spools and their copies. */
#pragma once

#include "base/hash_table.h"
#include "format/spool/journal_order.h"

/* Anybody may write to a shared spool, so a job is identified by its number together with its owner. */
struct job_key {
    uint64_t run, ranks, owner;
};

struct listed_job {
    struct job_key key;
    uint64_t start; /* the earliest start among its journals */
    bool is_written;
    struct journal_job facts;
};

/* What is known of the live spool or copy that holds a journal. */
struct provenance {
    uint64_t copy_time; /* when it was copied from a running job; 0 if it has all the calls */
    bool is_running, is_written;
};

/* A whole file if `offset` is 0. Otherwise a part of a copy, whose own head is at offset 0. */
struct stored_file {
    const char *path;
    uint64_t offset, size;
};

struct listed_journal {
    struct journal_key entry;
    struct job_key key;
    double seconds; /* from its process's start to the end of its last call */
    bool timed;
    bool is_late_file; /* it is not a journal, but sections to add to the trace */
    bool is_process_log;
    struct provenance provenance;
    int listed_by; /* the rank of `rondo recover` that can read it */
    size_t file;   /* an index into that rank's catalog->files */
};

/* To start, zero this and set `arena`. */
struct catalog {
    struct arena *arena;
    struct vector jobs, journals, files;
    struct table listed; /* the live spools and copies seen so far, by device and inode */
    uint64_t unusable;   /* how many files are named as journals but cannot be used */
    char problem[512];   /* the first problem, with its path */
};

static inline bool job_key_equal(struct job_key a, struct job_key b)
{
    return a.run == b.run && a.ranks == b.ranks && a.owner == b.owner;
}

/* Reads up to `most` bytes. On failure the blob has no data, and errno says why. */
struct blob catalog_read(struct stored_file file, size_t most);
/* Adds a spool's contents. For a name of the form TRACE.spool, that includes all that spool_search.h finds. */
void catalog_list(struct catalog *catalog, const char *spool);
void catalog_add_job(struct catalog *catalog, const struct listed_job *job);
