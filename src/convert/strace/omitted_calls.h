/* Counts the calls on files that a trace will not have.
 *
 * Untraced calls are those that the tracer would not record either, and any other that failed and so did nothing. The
 * rest are lost, which makes the trace incomplete: they are not understood, never returned, or are on a file that the
 * log does not name. */
#pragma once

#include "convert/strace/process_state.h"

struct omitted_call {
    const char *name;
    uint64_t count;
};

struct omitted {
    uint64_t calls;
    size_t name_count;
    struct omitted_call *by_name; /* the most frequent first */
};

/* Each counts the call only if it is on a file. The first is for one that returned, but has no function in a trace. */
void omitted_note_call(struct tasks *tasks, struct task_process *process, const struct line *line);
void omitted_note_unfinished(struct tasks *tasks, struct task_process *process, const struct line *line);
/* Whether a call is on what must be a file, though the log has not named it. Remembers that of a descriptor. */
bool omitted_lacks_name(struct tasks *tasks, struct task_process *process, const struct line *line);
/* Of tasks->unknown or tasks->untraced. */
struct omitted omitted_list(const struct string_table *names);
