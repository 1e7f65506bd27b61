/* Reads and writes RONDO_TREE, the environment variable that tells a new program how to join its parent's trace.
 *
 * The value is [run][@LINEAGE][,TREE]. `rondo run` sets the first part, keeps the second and drops the third. */
#pragma once

#include "format/lineage.h"

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

enum { TREE_ENVIRONMENT_ROOM = 2 * PATH_MAX + 384 };

struct tree_environment {
    bool is_run;                    /* under `rondo run` */
    uint64_t job;                   /* 0 if there is no tree to join, so the trace goes beside `trace` */
    uint64_t parent_mark, notice;   /* see stream_order.h and wait_detection.h */
    uint64_t pid, process, stretch; /* set if the program replaces the last one of that process */
    struct lineage lineage;         /* this and the next two pass even to a job that writes another trace */
    uint64_t parent_calls;          /* see ROW_STARTED_AFTER */
    uint64_t announces; /* the workflow's first process has become the launcher, and leaves that to the job */
    char trace[PATH_MAX], spool[PATH_MAX];
};

/* `trace` stays empty if the variable names no tree, or if the parent has since set another RONDO_OUTPUT. */
void tree_environment_read(struct tree_environment *env);
/* Writes the variable as NAME=VALUE. */
void tree_environment_write(const struct tree_environment *env, char entry[TREE_ENVIRONMENT_ROOM]);

/* Returns a number that differs between machines, and between boots of one machine. */
uint64_t machine_boot_id(void);
