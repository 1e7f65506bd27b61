/* Lets rank 0 of `rondo recover` use the journals that any rank can see. Under mpiexec, the other ranks list the
 * journals on their own nodes and export them when rank 0 asks. Without mpiexec there is only rank 0. */
#pragma once

#include "base/command/parallel.h"
#include "compress/merge.h"
#include "recover/journal_catalog.h"

struct sources {
    struct parallel parallel;
    struct catalog catalog;
    const char *const *spools;
    size_t spool_count;
};

/* Which journal to export, and where its stream goes in the trace. */
struct export_request {
    size_t file;
    bool is_whole_file; /* it is not a journal, and is wanted as it is */
    uint64_t rank, thread, child;
    uint64_t start; /* see struct stream_order */
    struct job_clock clock;
    bool is_last; /* it is its thread's last stream */
};

/* These three are for rank 0. This one fills the catalog with the journals of all ranks. */
void sources_list(struct sources *sources);
/* Returns a journal as a bundle. If it cannot be used, the blob has no data and the rank that listed it prints why. */
struct blob sources_export(struct sources *sources, int listed_by, struct export_request request);
/* Tells the other ranks whether recovery worked, which ends their sources_serve(). */
void sources_finish(struct sources *sources, bool done);

/* For every other rank: answers rank 0's requests, and returns whether recovery worked. */
bool sources_serve(struct sources *sources);

/* Exports a journal from memory, and may change its bytes. On failure it sets `problem`. */
struct blob sources_export_bytes(struct blob bytes, struct export_request request, const char **problem);
