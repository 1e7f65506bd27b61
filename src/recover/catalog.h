/* What the spools hold, from the heads of their journals. */
#ifndef RONDO_RECOVER_CATALOG_H
#define RONDO_RECOVER_CATALOG_H

#include "format/roster.h"

/* Anybody may write to a shared spool, so a job is its number together with its owner. */
struct job_key {
    uint64_t run, ranks, owner;
};

struct listed_job {
    struct job_key key;
    uint64_t start, stretch; /* the earliest and the latest of its journals */
    struct journal_job facts;
};

struct listed_journal {
    struct roster_entry entry;
    struct job_key key;
    double seconds; /* from its process's start to the end of its last call */
    bool timed;
    bool is_local; /* it was written on the machine that listed it */
    int holder;    /* the member of the crew that did */
    size_t path;   /* an index of that one's */
};

/* A zeroed one, given an arena, is empty. */
struct catalog {
    struct arena *arena;
    struct vector jobs, journals, paths;
    uint64_t unusable; /* files that are named as journals */
    char problem[512]; /* the first, with its path */
};

static inline bool job_key_equal(struct job_key a, struct job_key b)
{
    return a.run == b.run && a.ranks == b.ranks && a.owner == b.owner;
}

void catalog_list(struct catalog *catalog, const char *spool);
void catalog_add_job(struct catalog *catalog, const struct listed_job *job);
void catalog_note_problem(struct catalog *catalog, const char *path, const char *cause);

#endif
