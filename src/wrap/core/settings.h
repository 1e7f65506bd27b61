/* Reads the RONDO_ environment variables, and the file that RONDO_CONFIG names. A bad value is replaced by the default,
 * and settings_warn() reports it later. Loading does not use malloc, and keeps no pointer into the environment. */
#pragma once

#include "wrap/core/exclusions.h"

#include <limits.h>
#include <stdint.h>

enum setting {
    SETTING_OUTPUT,
    SETTING_LOGDIR,
    SETTING_SPOOL,
    SETTING_CONFIG,
    SETTING_TIMING,
    SETTING_LAYERS,
    SETTING_MEMORY,
    SETTING_LOSSY,
    SETTING_DISABLE,
    SETTING_APP_EXCLUDE,
    /* Each of these two is followed by one setting for each layer, such as RONDO_INCLUDE_POSIX. */
    SETTING_INCLUDE,
    SETTING_EXCLUDE = SETTING_INCLUDE + 1 + LAYERS,
    SETTINGS = SETTING_EXCLUDE + 1 + LAYERS
};

enum timing_mode { TIMING_HISTOGRAM, TIMING_EXACT, TIMING_NONE };

struct settings {
    const char *values[SETTINGS]; /* NULL if unset */
    char *entries[SETTINGS];      /* NAME=VALUE, for those that the environment had */
    bool disabled;
    enum timing_mode timing;
    unsigned layers;
    uint64_t memory;
    uint64_t lossy; /* the tolerance of lossy_rounding.h, or 0 */
};

extern struct settings settings;

void settings_load(void);
/* Saves a message for settings_warn(), which prints each message once. */
void settings_complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
void settings_warn(void);

struct setting_name {
    char text[32];
};

struct setting_name settings_name(enum setting setting);
/* Resolves a name from the directory that the program started in, as users expect. Returns false if it is too long. */
bool settings_absolute(const char *name, char path[PATH_MAX]);
