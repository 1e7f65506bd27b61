#include "wrap/presence.h"

#include <stddef.h>

bool presence_yields(void)
{
    return false;
}

const char *presence_preload_path(void)
{
    return NULL;
}

bool presence_follows_exec(const char *path, char *const environment[])
{
    (void)path, (void)environment;
    return false;
}
