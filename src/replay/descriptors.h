/* The replay's own descriptors for the trace's slots. Slots 0 to 2 are files like any other, never replay's own. */
#ifndef RONDO_REPLAY_DESCRIPTORS_H
#define RONDO_REPLAY_DESCRIPTORS_H

#include "replay/replay.h"

/* Opens the file first if the job inherited it, or opened it by a call that is not traced. */
int replay_fd(struct replay *replay, const rondo_arg *arg);
/* A descriptor for dup2 to replace. */
int replay_target_fd(struct replay *replay, int64_t slot);
/* Mapped paths are absolute, so the kernel ignores it. */
int replay_directory_fd(struct replay *replay, int64_t slot);
void replay_bind_fd(struct replay *replay, int64_t slot, int fd);
void replay_forget_fd(struct replay *replay, int64_t slot);
/* Moves to where the call's transfer began, if calls that are not traced had moved the job there. */
void replay_position(struct replay *replay, int fd);
void replay_sought(struct replay *replay, int64_t result, int64_t recorded);

#endif
