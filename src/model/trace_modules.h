/* Lists the modules of a trace: the programs and shared libraries that its call sites lie in. */
#pragma once

#include "rondo/trace.h"

/* Returns the module with this index, which is below rondo_index_count(), or NULL if the index is not a module's. */
const rondo_module *trace_module_at(const rondo_trace *trace, size_t index);
