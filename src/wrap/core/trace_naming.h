/* Chooses a trace's absolute path, from RONDO_OUTPUT, RONDO_LOGDIR or the default. Nothing here allocates. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

/* The functions that fill in a path leave it empty if it would be too long. */
void naming_from_settings(char path[PATH_MAX]);
/* Returns whether the settings give every process the same path. */
bool naming_is_shared(void);
/* Returns whether they give each program one path, as %e.rondo does. */
bool naming_is_by_program(void);
void naming_default(char path[PATH_MAX]);
/* Changes job.rondo to job.PID.rondo. */
void naming_beside(char path[PATH_MAX]);
/* Returns a new run id, a number that tells this job from every other. */
uint64_t naming_new_run(void);
/* Creates the directories for the year, month and day above a trace in RONDO_LOGDIR. */
void naming_make_directories(const char *trace);

const char *naming_user(void);
