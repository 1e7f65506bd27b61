/* The RONDO_ variables. A bad value is replaced by the default, and rank 0 names it in a warning. */
#ifndef RONDO_WRAP_SETTINGS_H
#define RONDO_WRAP_SETTINGS_H

#include "format/layers.h"

#include <limits.h>
#include <stdbool.h>

/* Relative paths in the settings start from the working directory at this call. */
void settings_note_directory(void);
bool settings_disabled(void);
bool settings_timed(void);
void settings_compile_filters(void);
void settings_warn(void);
/* Whether calls on this absolute path are recorded. */
bool settings_include(const char *path, enum layer layer);

/* The absolute path of the trace. False if it is too long. */
bool settings_output(char path[PATH_MAX], bool by_default);
/* An absolute path, or NULL for the default. */
const char *settings_spool(void);
const char *settings_user(void);
/* The scheduler's id of the job, or an empty string. */
const char *settings_job_id(void);

#endif
