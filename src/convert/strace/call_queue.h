/* Queues each thread's calls in the temporary file. The logs interleave the threads, but a trace is written one thread
 * at a time. */
#pragma once

#include "convert/strace/process_state.h"
#include "model/writer/trace_writer.h"

/* A line's call, with the files that it names resolved. */
struct resolved_call {
    const struct form *form;
    struct line *line;
    const struct path *paths[D_OTHER_PATH + 1]; /* by detail */
    int64_t start, duration;
};

void queue_add_call(struct logged_job *logged, struct logged_thread *thread, const struct resolved_call *call);
/* Adds an edge that leads to the thread's next call. */
void queue_add_edge(struct logged_job *logged, struct logged_thread *thread, int64_t stream_id, uint64_t count);
void queue_flush(struct logged_job *logged, struct logged_thread *thread);
/* Passes a thread's calls to a writer that has begun the thread's stream. The queue must have been flushed. */
void queue_write(const struct logged_job *logged, struct store *store, const struct logged_thread *thread,
                 struct writer *writer);
