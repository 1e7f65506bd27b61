/* Prints the parts of a call (arguments, notes and result) as text or as JSON, as `rondo dump` shows them. */
#pragma once

#include "base/json_string.h"
#include "format/descriptor.h"
#include "rondo/trace.h"

/* One decoded integer of a kind, by name where it has one. */
void put_value(struct printer *printer, const struct kind *kind, int64_t value);

/* A call's arguments, without brackets around them. */
void put_args(struct printer *printer, const rondo_call *call);
/* Whether a derived parameter can appear among the arguments or the notes. */
bool may_be_shown(const rondo_param *param);
/* If it has any: the opening, which ends in a brace, and the rest of a JSON object. */
void put_json_notes(struct printer *printer, const rondo_call *call, const char *opening);
void put_param(struct printer *printer, const rondo_call *call, int index);
void put_result(struct printer *printer, const rondo_call *call);

/* The names of a status's columns. A completion has a request before them. */
enum { STATUS_MEMBERS = 3 };
extern const char *const STATUS_MEMBER_NAMES[STATUS_MEMBERS];
