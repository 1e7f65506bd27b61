/* Replays asynchronous I/O (POSIX AIO and libaio), and calls such as sendfile() that copy between file descriptors. */
#pragma once

#include "replay/posix/descriptors.h"

#include <aio.h>
#include <linux/aio_abi.h>

enum { ALL_SLOTS = -1 };

struct aiocb *replay_new_transfer(struct replay *replay, const rondo_arg *file, int64_t count, int64_t offset);
/* Returns the oldest transfer that matches. If there is none, it returns NULL and the call is left out. */
struct aiocb *replay_find_transfer(struct replay *replay, int64_t slot, int64_t offset);
void replay_await_transfer(struct replay *replay, const struct aiocb *request);
void replay_end_transfer(struct replay *replay, const struct aiocb *request);
/* Waits for the transfers on a descriptor's slot, or on ALL_SLOTS, and forgets them. */
void replay_end_transfers(struct replay *replay, int64_t slot);

/* These replace libaio's calls: the first starts a transfer, and the second waits for up to `count` transfers. */
int replay_submit(struct replay *replay, struct aiocb *request, int operation);
int replay_reap(struct replay *replay, int64_t count);
void replay_end_reaped(struct replay *replay);

/* Allocates the buffers for the three functions below, which run in place of the real call and so without the lock. */
void replay_prepare_copy(struct replay *replay);
/* Takes the result of the real copy. If that failed, as from a pipe or across file systems, writes the recorded
 * bytes. */
ssize_t replay_copied(struct replay *replay, ssize_t result, int out, const off_t *offset);
/* Replays the source's side of that copy: reads the bytes if the copy failed, and otherwise only moves the position. */
ssize_t replay_copy_source(struct replay *replay, int in, off_t *offset);
/* Reads what the job copied to a pipe or a socket. */
ssize_t replay_drain(struct replay *replay, int in, const off_t *offset);
