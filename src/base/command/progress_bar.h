/* A progress bar on standard error. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct progress {
    const char *whole; /* what the total is, such as "the calls" */
    bool shown;
    uint64_t total;
    double start, last;
};

/* Returns whether standard error reaches a terminal, directly or through the launcher's pipes. */
bool progress_has_terminal(void);
struct progress progress_begin(const char *whole, uint64_t total);
/* Redraws the bar at most five times a second. Every call reads the clock. */
void progress_update(struct progress *progress, uint64_t done);
void progress_clear(struct progress *progress);
