/* Stand-ins for the names in a trace. Different names get different ones, and directories still hold their files, so
 * the trace replays as before.
 *
 * Names that differ only in their numbers share a stem of letters. In each place of such a name, the numbers are
 * counted in order of first use: out_10.r4, out_35.r4 and out_10.r7 become a_0_0, a_1_0 and a_0_1. Names by rank and by
 * step therefore still fold, and a stand-in shows only which numbers were equal. */
#pragma once

#include "base/command/string_table.h"
#include "rondo/trace.h"

struct aliases {
    struct string_table stems; /* by a name's shape, with how many numbers each place has had */
    struct table ordinals;     /* by the hash of a stem, a place and a number: 1 + the ordinal */
    struct buffer shape, alias;
};

struct aliases aliases_open(struct arena *arena);
/* Both results last until the next call, and end in a zero byte. */
const char *alias_of_path(struct aliases *aliases, const char *path);
/* For a call's parameter of the kind "text". What only names a mode or sets a well-known hint stays. */
const char *alias_of_text(struct aliases *aliases, const rondo_call *call, size_t param);
