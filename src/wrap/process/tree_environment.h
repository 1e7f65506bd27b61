/* Reads and writes RONDO_TREE, the environment variable that tells a new program how to join its parent's trace. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

enum { LINEAGE_ROOM = 2 * PATH_MAX + 256 };

struct lineage {
    bool is_run;                    /* under `rondo run` */
    uint64_t job;                   /* 0 if there is no tree to join, so the trace goes beside `trace` */
    uint64_t parent_mark, notice;   /* see stream_order.h and wait_detection.h */
    uint64_t pid, process, stretch; /* set if the program replaces the last one of that process */
    char trace[PATH_MAX], spool[PATH_MAX];
};

/* `trace` stays empty if the variable names no tree, or if the parent has since set another RONDO_OUTPUT. */
void lineage_read(struct lineage *lineage);
/* Writes the variable as NAME=VALUE. */
void lineage_write(const struct lineage *lineage, char entry[LINEAGE_ROOM]);

/* Returns a number that differs between machines, and between boots of one machine. */
uint64_t lineage_boot(void);
