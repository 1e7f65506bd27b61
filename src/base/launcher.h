/* Tells, before MPI has started, whether a launcher such as mpiexec ran this process. */
#pragma once

#include "base/arena.h"

#include <stdlib.h>

static inline bool is_launched(void)
{
    static const char *const VARIABLES[] = {"PMI_RANK",    "PMIX_RANK",     "OMPI_COMM_WORLD_RANK",
                                            "PALS_RANKID", "SLURM_STEP_ID", "ALPS_APP_PE"};
    for (size_t i = 0; i < COUNT_OF(VARIABLES); i++)
        if (getenv(VARIABLES[i]) != NULL)
            return true;
    return false;
}
