/* Where a job stands in its workflow, which is all that descends from one traced command or one launch. */
#pragma once

#include <stdint.h>

enum { WORKFLOW_BITS = 40 };

struct lineage {
    uint64_t workflow;       /* the same in all its traces; 0 if it is not known */
    uint64_t parent_run;     /* the run number of the process tree that started the job, or 0 */
    uint64_t parent_process; /* the number there of the job's first process, or of its nearest ancestor */
};
