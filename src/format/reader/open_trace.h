/* The inside of rondo_trace, for the reader and src/model. rondo_open() has checked all that is described here. */
#pragma once

#include "base/hash_table.h"
#include "compress/calls_section.h"
#include "compress/series.h"
#include "compress/times/exact_times.h"
#include "compress/times/timing_section.h"
#include "format/container.h"
#include "format/descriptor.h"
#include "format/process_table.h"
#include "rondo/trace.h"

struct function {
    rondo_function public;
    struct layout layout;
    rondo_param params[DESCRIPTOR_MOST_PARAMS];
    uint32_t plain, resolved; /* masks of parameters: those that are one value, and those that depend on others */
    uint32_t compound;        /* the arrays, names and statuses */
    uint32_t summed;          /* those that the call's bytes or failure depend on */
    int amount, unit, shortfall, place, offset, file; /* parameters with these codings, or -1 */
    int failure;                                      /* the parameter that is not 0 if the call failed, or -1 */
};

struct rondo_trace {
    struct arena arena;
    rondo_info info;
    struct calls_section calls;
    struct timing timing;
    struct exact_record *exact; /* by stream, or NULL */
    uint64_t first_tail;        /* the streams from here on are those of tails, in order of rank again */
    const struct entity *streams;
    size_t function_count;
    struct function *functions;
    uint32_t *function_index; /* by entity, for functions and tokens */
    const void **described;   /* by entity: a rondo_module or a rondo_site */
    struct job job;
    bool lacks_tail, has_damaged_tail;
    size_t process_row_count, process_count;
    struct process_row *process_rows;
    rondo_process *processes;
    struct table latest_programs, programs_of_ranks; /* 1 + an index, by process and by a tree's rank */
    struct vector rank_commands;                     /* the processes that are MPI ranks, in order of rank */
    struct vector relatives;                         /* the paths in its notes about other traces */
    struct vector directory_links;                   /* rondo_link */
};

static inline const struct function *token_function(const rondo_trace *trace, size_t token)
{
    return &trace->functions[trace->function_index[token]];
}

static inline int token_depth(const rondo_trace *trace, size_t token)
{
    return trace->calls.entities[token].bytes.data[0];
}

static inline const rondo_site *token_site(const rondo_trace *trace, size_t token)
{
    return trace->described[trace->calls.entities[token].refs[TOKEN_SITE]];
}

static inline bool trace_has_stops(const rondo_trace *trace)
{
    const struct field *stops = trace->streams->fields + STREAM_STOP;
    return stops->variant_count > 0 || stops->constant != STOP_NONE;
}

/* Fills trace->described. */
void trace_describe_sites(rondo_trace *trace);
/* Fills the members about processes, once `job` and `info` are set. */
void trace_describe_processes(rondo_trace *trace, const struct vector *tables, struct arena *spare);
/* `child` and `start` are the stream's STREAM_PROCESS and STREAM_START. */
const rondo_process *trace_process_of_stream(const rondo_trace *trace, int64_t rank, int64_t child, int64_t start);
/* Sets the trace's calls, timing and exact times from a file and its tails. The caller has set spare->escape. */
void trace_join_tails(rondo_trace *trace, struct trace_file *file, struct arena *spare);
/* Puts back what the common part of a trace lacks for one rank; see trace_shares.h. */
void trace_add_own_part(rondo_trace *trace, struct slice own);
