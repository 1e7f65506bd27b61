/* Stand-ins for the names in a trace. Different names get different ones, directories still hold their files, and
 * numbers keep their steps, so the trace folds and replays as before. Nothing of a name can be worked out from its
 * stand-in: those are given out in order of first use. */
#ifndef RONDO_REWRITE_ALIASES_H
#define RONDO_REWRITE_ALIASES_H

#include "analyze/lexicon.h"
#include "rondo/trace.h"

struct aliases {
    struct lexicon stems; /* by a name's shape, with its first numbers */
    struct buffer shape, alias;
};

struct aliases aliases_open(struct arena *arena);
/* Both results last until the next call. */
const char *alias_of_path(struct aliases *aliases, const char *path);
/* For a parameter of the kind "text". What only names a mode or a well-known hint stays. */
struct slice alias_of_text(struct aliases *aliases, const rondo_param *param, struct slice text);

#endif
