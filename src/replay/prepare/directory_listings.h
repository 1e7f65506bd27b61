/* Gives each directory that the job listed as many entries as it found there. A trace has the names of only those that
 * the job used, so the rest are empty files named rondo-entry-N. */
#pragma once

#include "replay/prepare/path_visitor.h"

/* In a pass through the job's paths. */
void listings_note(struct replay *replay, struct named_path named);
/* Once all other inputs are there. */
void listings_fill(struct replay *replay);
/* In the replay, before a call that lists a directory. Where the job adds or removes entries, only now is it known how
 * many are missing. */
void replay_before_listing(struct replay *replay);
