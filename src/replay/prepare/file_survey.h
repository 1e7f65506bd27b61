/* What a replay will do to the file systems, found by reading the trace. Nothing is changed here. */
#pragma once

#include "replay/prepare/disk_space.h"
#include "replay/prepare/path_visitor.h"

struct survey {
    struct extents extents;
    struct vector renames;
    struct table first_evidence; /* by path, in a process tree: the earliest call that shows whether it was there */
};

/* Whether a call is the lowest record of some bytes of its file. */
bool shows_transfer(const rondo_call *call);
/* What the call does to one of its paths. */
uint64_t flags_of_call(const rondo_call *call, bool is_first);
bool wants_directory(const rondo_call *call);
/* The size that a stat or a seek from the end shows, or -1. */
int64_t size_shown(const rondo_call *call);
/* Whether the job found a path's data there, as opposed to writing it. */
bool is_input(uint64_t flags);
/* Whether it was there when the job began, as far as the trace shows. */
bool was_found(uint64_t flags);
/* In a process tree: whether no other stream can have changed a file before the current call. */
bool survey_is_untouched(const struct replay *replay, uint64_t hash, uint64_t clock);
/* At most so many entries of a directory are the job's own. */
uint64_t survey_entries_made(const struct replay *replay, uint64_t hash);

/* Adds the fates and extents of replay->rank. Fails if a link would lead outside, or it would change a file that
 * exists. */
void survey_rank(struct replay *replay, struct survey *survey);
/* Collective: every rank gets all fates, and rank 0 all extents. */
void survey_share(struct replay *replay, struct survey *survey);
/* In place of both, and of collecting the links, for one process that surveys every rank. */
void survey_all_ranks(struct replay *replay, struct survey *survey);
/* Collective. Concatenates the ranks' items on every rank, or on rank 0 alone. */
void *survey_gather(struct replay *replay, const void *own, size_t *count, size_t size, bool everywhere);
