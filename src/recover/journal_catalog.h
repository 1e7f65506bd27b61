/* What the spools hold, from the heads of their journals. */
#pragma once

#include "base/hash_table.h"
#include "format/spool/journal_order.h"

/* Anybody may write to a shared spool, so a job is its number together with its owner. */
struct job_key {
    uint64_t run, ranks, owner;
};

struct listed_job {
    struct job_key key;
    uint64_t start; /* the earliest of its journals */
    bool is_written;
    struct journal_job facts;
};

/* What is known of the live spool or copy that holds a journal. */
struct provenance {
    uint64_t copy_time; /* when it was copied from a running job; 0 if it has all the calls */
    bool is_running, is_written;
};

/* A whole file if the offset is 0; else part of a copy. */
struct stored_file {
    const char *path;
    uint64_t offset, size;
};

struct listed_journal {
    struct journal_key entry;
    struct job_key key;
    double seconds; /* from its process's start to the end of its last call */
    bool timed;
    bool is_late_file; /* sections for the trace, and no journal */
    struct provenance provenance;
    int listed_by; /* the member of the crew that listed it */
    size_t file;   /* an index of that one's */
};

/* A zeroed one, given an arena, is empty. */
struct catalog {
    struct arena *arena;
    struct vector jobs, journals, files;
    struct table listed; /* live spools and copies */
    uint64_t unusable;   /* files that are named as journals */
    char problem[512];   /* the first, with its path */
};

static inline bool job_key_equal(struct job_key a, struct job_key b)
{
    return a.run == b.run && a.ranks == b.ranks && a.owner == b.owner;
}

/* The first `most` bytes. On failure there are none, and errno says why. */
struct blob catalog_read(struct stored_file file, size_t most);
/* For TRACE.spool, that takes in all that spool_search.h finds. */
void catalog_list(struct catalog *catalog, const char *spool);
void catalog_add_job(struct catalog *catalog, const struct listed_job *job);
void catalog_note_problem(struct catalog *catalog, const char *path, const char *cause);
