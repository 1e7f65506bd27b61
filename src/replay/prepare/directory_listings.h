/* Gives each directory that the job listed as many entries as the job found there. The trace names only the entries
 * that the job used, so the rest become empty files named rondo-entry-N. */
#pragma once

#include "replay/prepare/path_visitor.h"

/* Counts entries. Call it for each path that for_each_path() visits. */
void listings_note(struct replay *replay, struct named_path named);
/* Creates the missing entries. Call it once all other inputs exist. */
void listings_fill(struct replay *replay);
/* Call this during the replay, before a call that lists a directory. If the job adds or removes entries, the number
 * that is missing is not known earlier. */
void replay_before_listing(struct replay *replay);
