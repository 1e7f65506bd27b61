/* Replaces the names in a trace by aliases. Different names get different aliases, and a path is replaced component by
 * component, so the trace replays as before.
 *
 * Names that differ only in their numbers share a stem of letters. The numbers at each position are counted in order of
 * first use: out_10.r4, out_35.r4 and out_10.r7 become a_0_0, a_1_0 and a_0_1. Names that vary by rank or by step
 * therefore still fold into loops, and an alias shows only which numbers were equal. */
#pragma once

#include "base/command/string_table.h"
#include "model/rewrite/rewrite.h"

struct aliases {
    struct string_table stems; /* by a name without its numbers; the item is a `struct counts` */
    struct table ordinals;     /* by the hash of a counter and a number: 1 + its ordinal */
    struct buffer shape, alias;
    /* While this is set, numbers get no ordinals, and the rules for them are listed. */
    bool skips_numbers;
    struct number_rule *rules;
    size_t rule_count, most_rules;
};

struct aliases aliases_open(struct arena *arena);
/* The string that either of these returns is valid until the next call. */
const char *alias_of_path(struct aliases *aliases, const char *path);
/* Gives the alias of a parameter of the kind "text". Modes and well-known MPI hints are kept as they are. */
const char *alias_of_text(struct aliases *aliases, const rondo_call *call, size_t param);
/* Returns the same aliases in the form that a rewrite needs. */
struct renaming aliases_renaming(struct aliases *aliases);
