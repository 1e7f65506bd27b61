/* Finds the traces of one workflow: those that a script, the jobs that it launched and their tasks have written. They
 * have one workflow number in their job sections. Nothing here uses malloc. */
#pragma once

#include "format/container.h"

#define TRACE_SUFFIX ".rondo"

/* Returns the job of the trace at a path, without its strings, or a job without ranks if there is no trace. */
struct job job_at_path(const char *path);

struct related_search {
    uint64_t workflow;
    void (*visit)(const char *path, const struct job *job, void *context);
    void *context;
    uint64_t searched[32]; /* the inodes of the directories so far; there is no room for more */
};

/* Visits the workflow's traces in the directory that holds `path`, unless that has been searched. */
void related_search_beside(struct related_search *search, const char *path);
bool has_trace_suffix(const char *path);
