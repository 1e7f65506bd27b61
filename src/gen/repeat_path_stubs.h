/* Writes the parts of a stub that belong to src/wrap/core/repeat_path.h. */
#pragma once

#include "gen/call_table.h"

/* Whether the function is frequent, and all its kinds say when a call repeats another. */
bool can_echo(const struct entry *entry);
/* Returns if the call repeats the last one, and jumps to `stopped` if that turns out too late to be untrue. */
void emit_short_way(FILE *out, const struct entry *entry, const char *real_call, const char *caller);
void emit_echo_beginning(FILE *out, const struct entry *entry);
