/* The parts of a trace's stored form that <rondo/trace.h> does not show. `rondo filter` needs them to copy a trace, and
 * the Python binding to know how parameters are coded. The types are the format's, not the reader's. */
#pragma once

#include "compress/calls_section.h"
#include "compress/times/timing_section.h"
#include "format/container.h"
#include "format/descriptor.h"
#include "format/process_table.h"
#include "rondo/trace.h"

struct stored_trace {
    struct job job;
    const struct calls_section *calls;
    const struct timing *timing;
    bool has_stops; /* whether it records where unfinished streams stopped */
    size_t process_row_count, relative_count, directory_link_count;
    const struct process_row *process_rows;
    const char *const *relatives; /* paths that may be those of other traces of its workflow */
    const rondo_link *directory_links;
};

/* The values of one stream's STREAM_ fields. */
struct stored_stream {
    uint64_t stream; /* as in rondo_call */
    int thread;
    const char *host; /* valid only during the visit */
    int64_t start, stream_id, end_clock, process, stop;
    size_t active_calls[2]; /* 1 + the tokens of the outermost and innermost calls that it stopped in, or 0 */
};

struct stored_trace stored_trace(const rondo_trace *trace);
/* Makes an open trace read as if it had been recorded without exact times. No cursor may have sought a rank yet. */
void stored_drop_exact_times(rondo_trace *trace);
/* `entity` is a token or a function of the calls section. */
const rondo_function *stored_function(const rondo_trace *trace, size_t entity);
const rondo_site *stored_site(const rondo_trace *trace, size_t token);
const struct layout *stored_layout(const rondo_function *function);
/* Visits a rank's streams in order, and leaves the cursor at the rank's end. Returns false on an error. */
bool stored_visit_streams(rondo_cursor *cursor, int64_t rank, void (*visit)(const struct stored_stream *, void *),
                          void *context);
