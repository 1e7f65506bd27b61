/* Reads the trace to find what the job did with each path (enum path_flag) and which bytes it used. That tells which
 * files were inputs, how much space is needed, and whether replay would overwrite anything. It changes no file. */
#pragma once

#include "replay/prepare/disk_space.h"
#include "replay/prepare/path_visitor.h"

struct survey {
    struct extents extents;
    struct vector renames;
    struct table first_evidence; /* by path, in a process tree: the earliest call that shows whether it existed */
};

/* Returns whether the call moved bytes at a known offset, and no call beneath it shows the same bytes. */
bool shows_transfer(const rondo_call *call);
/* Returns the path flags for what the call does to its first path, or to its second. */
uint64_t flags_of_call(const rondo_call *call, bool is_first);
bool wants_directory(const rondo_call *call);
/* Returns the file size that a stat or a seek from the end shows, or -1. */
int64_t size_shown(const rondo_call *call);
/* Returns whether a file with these path flags already held data that the job used. */
bool is_input(uint64_t flags);
/* Returns whether the path existed when the job began, as far as the trace shows. */
bool was_found(uint64_t flags);
/* Returns whether no other stream of a process tree can have changed a file before the current call. */
bool survey_is_untouched(const struct replay *replay, uint64_t hash, uint64_t clock);
/* Returns an upper bound on the entries that the job adds to a directory. */
uint64_t survey_entries_made(const struct replay *replay, uint64_t hash);

/* Adds the path flags and extents of replay->rank. Fails the replay if a link would lead out of the roots, or if the
 * rank would change an existing file without --force. */
void survey_rank(struct replay *replay, struct survey *survey);
/* Collective. Gives every rank all path flags, and rank 0 all extents. */
void survey_share(struct replay *replay, struct survey *survey);
/* Replaces both functions above, and links_collect(), when one process surveys every rank. */
void survey_all_ranks(struct replay *replay, struct survey *survey);
/* Collective. Concatenates the ranks' items on every rank, or on rank 0 alone. */
void *survey_gather(struct replay *replay, const void *own, size_t *count, size_t size, bool everywhere);
