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

/* Whether standard error ends up on a terminal, perhaps through the launcher's pipes. */
bool progress_has_terminal(void);
struct progress progress_begin(const char *whole, uint64_t total);
/* Reads the clock, and draws a few times a second. */
void progress_update(struct progress *progress, uint64_t done);
void progress_clear(struct progress *progress);
