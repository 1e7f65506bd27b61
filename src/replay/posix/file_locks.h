/* Replays file locks. Processes may reach them in another order than in the job, so a blocking call could wait for
 * ever. Each lock is therefore first taken by a raw system call, with a time limit. These functions return false if
 * that fails, and the call is then left out. */
#pragma once

#include "replay/replay_state.h"

#include <fcntl.h>

bool replay_await_lock(struct replay *replay, int fd, int command, struct flock *lock);
bool replay_await_flock(struct replay *replay, int fd, int operation);
bool replay_await_lockf(struct replay *replay, int fd, int command, off_t length);
/* Returns whether to reissue an fcntl() that is not a lock. The refused commands take pointers or send signals. */
bool replay_may_control(struct replay *replay, int command);
