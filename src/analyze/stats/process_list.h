/* Lists a trace's processes, for `rondo info`. */
#pragma once

#include "base/command/json_values.h"

/* Processes whose commands differ only in numbers share a line. An MPI job of one command has no lines. */
bool print_processes(const rondo_trace *trace, rondo_error *error);
json_t *processes_json(const rondo_trace *trace);
