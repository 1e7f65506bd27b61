/* RONDO_TREE, the variable by which a process tells a program that it starts where their trace is being made. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

enum { LINEAGE_ROOM = 2 * PATH_MAX + 256 };

struct lineage {
    bool is_run;                    /* under `rondo run` */
    uint64_t job;                   /* 0 if there is no board to join, so the trace goes beside `trace` */
    uint64_t parent_mark, notice;   /* see stream_order.h and wait_detection.h */
    uint64_t pid, process, stretch; /* if the program takes the place of that process's last one */
    char trace[PATH_MAX], spool[PATH_MAX];
};

/* `trace` is empty if nothing was handed down, or if the parent has since asked for another RONDO_OUTPUT. */
void lineage_read(struct lineage *lineage);
/* As NAME=VALUE. */
void lineage_write(const struct lineage *lineage, char entry[LINEAGE_ROOM]);

/* Differs between machines, and between boots. */
uint64_t lineage_boot(void);
