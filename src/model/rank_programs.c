#include "model/rank_programs.h"

#include "base/bytes.h"

void programs_add(struct program_names *programs, const rondo_trace *trace, int64_t first, int64_t last)
{
    if (!rondo_trace_info(trace)->is_process_tree)
        return;
    for (int64_t rank = first; rank <= last && programs->count < COUNT_OF(programs->names); rank++) {
        const char *name = program_of_rank(trace, rank);
        for (size_t i = 0; name != NULL && i < programs->count; i++)
            name = strcmp(programs->names[i], name) == 0 ? NULL : name;
        if (name != NULL)
            programs->names[programs->count++] = name;
    }
}
