/* Finds the programs that some ranks of a process tree ran. */
#pragma once

#include "rondo/trace.h"

/* Returns NULL for an MPI job, or if the trace does not name the program. */
static inline const char *program_of_rank(const rondo_trace *trace, int64_t rank)
{
    const rondo_process *process = rondo_trace_info(trace)->is_process_tree ? rondo_rank_process(trace, rank) : NULL;
    return process == NULL || *process->program == '\0' ? NULL : process->program;
}

/* Collects the programs of some ranks. Start with zeros. */
struct program_names {
    size_t count;
    const char *names[4];
};

void programs_add(struct program_names *programs, const rondo_trace *trace, int64_t first, int64_t last);

/* The last place stands for all further programs. */
static inline const char *program_shown(const struct program_names *programs, size_t index)
{
    return index + 1 < sizeof programs->names / sizeof *programs->names ? programs->names[index] : "...";
}
