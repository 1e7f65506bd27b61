/* Counts the calls on files that an imported trace leaves out.
 *
 * A call is "untraced" if the tracer would not record it either, or if it failed and so did nothing. Any other is
 * "lost", which makes the trace incomplete: it is "unknown" to the import, or it never returned, or it is on an
 * "unnamed" file, whose path the log does not give. */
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

/* These count a call only if it is on a file. The first is for a call that returned but has no traced function. */
void omitted_note_call(struct logged_job *logged, struct logged_process *process, const struct line *line);
void omitted_note_unfinished(struct logged_job *logged, struct logged_process *process, const struct line *line);
/* Returns whether a call is certainly on a file whose path the log has not given. It then marks the descriptor as such.
 */
bool omitted_lacks_name(struct logged_job *logged, struct logged_process *process, const struct line *line);
/* Sorts tasks->unknown or tasks->untraced into a list. */
struct omitted omitted_list(const struct string_table *names);
