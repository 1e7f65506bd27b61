#include "wrap/core/environment.h"

#include "base/blob.h"
#include "base/launcher.h"

#include <stdlib.h>
#include <unistd.h>

size_t environment_size(char *const environment[])
{
    size_t count = 0;
    while (environment != NULL && environment[count] != NULL)
        count++;
    return count;
}

/* Returns whether `entry`, a NAME=VALUE, is for the same variable as `other`, which may be a bare name. */
static bool environment_is_entry_of(const char *entry, const char *other)
{
    size_t length = strcspn(other, "=");
    return strncmp(entry, other, length) == 0 && entry[length] == '=';
}

const char *environment_get(char *const environment[], const char *name)
{
    for (; environment != NULL && *environment != NULL; environment++)
        if (**environment == *name && environment_is_entry_of(*environment, name))
            return strchr(*environment, '=') + 1;
    return NULL;
}

size_t environment_put(char **entries, size_t count, char *entry)
{
    size_t at = 0;
    while (at < count && !environment_is_entry_of(entries[at], entry))
        at++;
    entries[at] = entry;
    count += at == count;
    entries[count] = NULL;
    return count;
}

/* The old list is not freed, since another thread may be reading it. */
void environment_publish(char *entry)
{
    size_t count = environment_size(environ);
    for (size_t i = 0; i < count; i++)
        if (environ[i] == entry)
            return;
    char **entries = (char **)(void *)blob_make((count + 2) * sizeof *entries).data;
    if (entries == NULL)
        return;
    for (size_t i = 0; i < count; i++)
        entries[i] = environ[i];
    environment_put(entries, count, entry);
    atomic_thread_fence(memory_order_release);
    environ = entries;
}

const char *environment_first(const char *const *names)
{
    for (; *names != NULL; names++) {
        const char *value = environment_get(environ, *names);
        if (value != NULL && *value != '\0')
            return value;
    }
    return "";
}

long environment_launched_rank(void)
{
    const char *rank = environment_first(LAUNCHER_RANK_VARIABLES);
    return *rank == '\0' ? -1 : strtol(rank, NULL, 10);
}

long environment_launched_ranks(void)
{
    const char *ranks = environment_first(LAUNCHER_SIZE_VARIABLES);
    return environment_launched_rank() < 0 ? 0 : strtol(ranks, NULL, 10);
}
