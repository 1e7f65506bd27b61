#include "model/trace_modules.h"

#include "format/reader/open_trace.h"

const rondo_module *trace_module_at(const rondo_trace *trace, size_t index)
{
    return trace->calls.entities[index].type == ENTITY_MODULE ? trace->described[index] : NULL;
}
