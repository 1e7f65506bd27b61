/* Where a trace goes. Paths are absolute, and nothing here allocates. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

/* These leave an empty path if it would be too long. */
void naming_from_settings(char path[PATH_MAX]);
/* Whether that gives every process the same path. */
bool naming_is_shared(void);
void naming_default(char path[PATH_MAX]);
/* job.rondo becomes job.PID.rondo. */
void naming_beside(char path[PATH_MAX]);
/* A number that tells a job from every other. */
uint64_t naming_new_run(void);
/* Makes the year, month and day above a trace in the site's log directory. */
void naming_make_directories(const char *trace);

const char *naming_user(void);
/* The scheduler's id of the job, or an empty string. */
const char *naming_job_id(void);
