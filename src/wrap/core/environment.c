#include "wrap/core/environment.h"

#include "base/blob.h"

#include <stdlib.h>
#include <unistd.h>

size_t environment_size(char *const environment[])
{
    size_t count = 0;
    while (environment != NULL && environment[count] != NULL)
        count++;
    return count;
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

/* The first answer is kept: the program may change its environment, and its parent may end. */
const struct launch_info *environment_launch(void)
{
    static struct launch_info launch;
    if (launch.step == NULL)
        launch = launcher_describe();
    return &launch;
}

long environment_launched_rank(void)
{
    return environment_launch()->rank;
}

bool environment_has_other_tasks(void)
{
    return environment_launch()->has_others;
}
