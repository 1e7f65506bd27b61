/* Applies one call to the state in process_state.h, works out its files and offsets, and queues it for the trace. */
#pragma once

#include "convert/strace/process_state.h"

/* Applies any call but a fork, and modifies the line. `start` is in nanoseconds from the start of the job. */
void apply_call(struct logged_job *logged, struct logged_thread *thread, struct line *line, int64_t start);
/* Applies an execve that succeeded but whose line the log lacks. */
void apply_missing_exec(struct logged_job *logged, struct logged_thread *thread);
