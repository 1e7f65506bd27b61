#include "base/command/parallel.h"

#include "base/command/joint_command.h"

enum parallel_role parallel_join(struct parallel *parallel, uint64_t digest)
{
    *parallel = (struct parallel){.size = 1};
    struct launch_info launch = cautious_launch();
    if (!tasks_share_command(&launch, digest))
        return PARALLEL_WORKS;
    return launch.family != FAMILY_OTHER ? PARALLEL_NEEDS_MPI : parallel_leave_to_first(&launch);
}
