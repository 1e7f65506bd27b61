/* Prints the parts of a call (arguments, notes and result) as text or as JSON, as `rondo dump` shows them. */
#pragma once

#include "base/json_string.h"
#include "format/descriptor.h"
#include "rondo/trace.h"

/* Prints one decoded value of a parameter, by name if it is a named constant. */
void put_value(struct printer *printer, const struct kind *kind, int64_t value);

/* Prints a call's arguments, without brackets around them. */
void put_args(struct printer *printer, const rondo_call *call);
/* Returns whether a derived parameter can appear among the printed arguments or notes. */
bool may_be_shown(const rondo_param *param);
/* If the call has notes, prints them as a JSON object. `opening` comes first, and must end with the opening brace. */
void put_json_notes(struct printer *printer, const rondo_call *call, const char *opening);
void put_param(struct printer *printer, const rondo_call *call, int index);
void put_result(struct printer *printer, const rondo_call *call);

/* The names of an MPI status's columns. In a completion, a column for the request comes before them. */
enum { STATUS_MEMBERS = 3 };
extern const char *const STATUS_MEMBER_NAMES[STATUS_MEMBERS];
