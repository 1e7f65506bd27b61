/* Does to the import's picture of the job what a call did, and works out its files and offsets on the way. */
#pragma once

#include "convert/strace/process_state.h"

/* For any call but a fork. It began at `start`, in nanoseconds into the job. Changes the line. */
void calls_apply(struct tasks *tasks, struct task_thread *thread, struct line *line, int64_t start);
/* For an execve that succeeded, but whose line the log lacks. */
void calls_note_exec(struct tasks *tasks, struct task_thread *thread);
