/* Makes the process table of an imported trace. A process has one row, with the last program that it ran. */
#pragma once

#include "convert/strace/process_state.h"

/* Call this once the processes have their ranks. The result is in the job's arena. */
struct slice process_rows_make(const struct logged_job *logged);
