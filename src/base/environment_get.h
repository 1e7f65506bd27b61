/* Reads an environment without getenv(), which shells define for themselves. */
#pragma once

#include <stdbool.h>
#include <string.h>

/* Returns whether `entry`, a NAME=VALUE, is for the same variable as `other`, which may be a bare name. */
static inline bool environment_is_entry_of(const char *entry, const char *other)
{
    size_t length = strcspn(other, "=");
    return strncmp(entry, other, length) == 0 && entry[length] == '=';
}

/* Returns NULL if the variable is not set. `environment` may be NULL. */
static inline const char *environment_get(char *const environment[], const char *name)
{
    for (; environment != NULL && *environment != NULL; environment++)
        if (**environment == *name && environment_is_entry_of(*environment, name))
            return strchr(*environment, '=') + 1;
    return NULL;
}
