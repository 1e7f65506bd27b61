#include "crew/crew.h"

#include "crew/launcher.h"

bool crew_join(struct crew *crew)
{
    *crew = (struct crew){.size = 1};
    return !is_launched();
}
