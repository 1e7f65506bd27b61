/* What `rondo info` says of a trace. */
#pragma once

#include "base/command/json_values.h"

double calls_per_byte(const rondo_info *info);
/* A time since 1970 in ISO 8601, or "" for 0. */
const char *time_text(int64_t nanoseconds, char *text, size_t size);
/* NULL with the cause in the error. */
json_t *info_json(const rondo_trace *trace, rondo_error *error);

/* Its lost calls, whether it is complete, what was unseen, and where its ranks stopped. */
bool print_completeness(const rondo_trace *trace, rondo_error *error);
/* Adds the keys `partial`, `stops` and `unseen` to an object. */
bool add_completeness_to_json(const rondo_trace *trace, json_t *object, rondo_error *error);
