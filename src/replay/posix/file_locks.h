/* Replays file locks. Processes may come to them in another order than in the job, where one that waited could wait for
 * ever. So each lock is first taken unseen, with a limit on the wait, and the call is left out if that fails. */
#pragma once

#include "replay/replay_state.h"

#include <fcntl.h>

bool replay_await_lock(struct replay *replay, int fd, int command, struct flock *lock);
bool replay_await_flock(struct replay *replay, int fd, int operation);
bool replay_await_lockf(struct replay *replay, int fd, int command, off_t length);
/* Other commands of fcntl take pointers, or send signals. */
bool replay_may_control(struct replay *replay, int command);
