/* The journals that a crew can see, as its first member sees them. The others only list and export. */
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

/* How a journal is to be exported. */
struct export_request {
    size_t file;
    bool is_late_file; /* so its bytes are wanted as they are */
    uint64_t rank, thread, child;
    uint64_t start; /* see struct stream_order */
    struct job_clock clock;
    bool is_last; /* of its thread */
};

/* For the first member. Fills the catalog with all that the crew has. */
void sources_list(struct sources *sources);
/* Fails for a journal that cannot be used, and its holder says why. */
struct blob sources_export(struct sources *sources, int listed_by, struct export_request request);
/* Tells the others the outcome. */
void sources_dismiss(struct sources *sources, bool done);

/* For each of the others. Returns the outcome. */
bool sources_serve(struct sources *sources);

/* Exports the bytes of a journal, which it changes. On failure, says why. */
struct blob sources_export_bytes(struct blob bytes, struct export_request request, const char **problem);
