/* The parts of `rondo info` that the Python package and other commands share. */
#pragma once

#include "base/command/json_values.h"

double calls_per_byte(const rondo_info *info);
/* Formats nanoseconds since 1970 in ISO 8601. Returns "" for 0. */
const char *time_text(int64_t nanoseconds, char *text, size_t size);
/* Returns the object of `rondo info --json`, or NULL with the cause in `error`. */
json_t *info_json(const rondo_trace *trace, rondo_error *error);

/* Prints the lost calls, whether the trace is complete, what was unseen, and where ranks stopped. */
bool print_completeness(const rondo_trace *trace, rondo_error *error);
/* Adds the keys `partial`, `stops` and `unseen` to an object. */
bool add_completeness_to_json(const rondo_trace *trace, json_t *object, rondo_error *error);
