/* What a replay will do to the file systems, found by reading the trace. Nothing is changed here. */
#ifndef RONDO_REPLAY_SURVEY_H
#define RONDO_REPLAY_SURVEY_H

#include "replay/space.h"

struct survey {
    struct extents extents;
    struct table found; /* by path: 1 + the last epoch of the first stream to find it there */
};

/* Calls `visit` for each path that a call of replay->rank names, with replay->call set. Calls beneath others count
 * too: they show what MPI-IO touched. */
void for_each_path(struct replay *replay, void (*visit)(struct replay *, const char *recorded, void *), void *context);
/* Whether a call is the lowest record of some bytes of its file. */
bool shows_transfer(const rondo_call *call);
/* What the call does to one of its paths. */
uint64_t fate_of(const rondo_call *call, const char *recorded);
/* Whether the job found a path's data there, as opposed to writing it. */
bool is_input(uint64_t fate);

/* Adds the fates and extents of replay->rank. Fails if it would follow a link, or change a file that exists. */
void survey_rank(struct replay *replay, struct survey *survey);
/* Collective: every rank gets all fates, and rank 0 all extents. */
void survey_share(struct replay *replay, struct survey *survey);
/* In its place, where one process has surveyed every rank. */
void survey_finish_alone(struct replay *replay, int ranks);

#endif
