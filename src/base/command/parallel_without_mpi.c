#include "base/command/parallel.h"

#include "base/launcher.h"

bool parallel_join(struct parallel *parallel)
{
    *parallel = (struct parallel){.size = 1};
    return !is_launched();
}
