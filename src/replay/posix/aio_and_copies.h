/* Replays asynchronous transfers, and copies between descriptors. */
#pragma once

#include "replay/posix/descriptors.h"

#include <aio.h>
#include <linux/aio_abi.h>

enum { ALL_SLOTS = -1 };

struct aiocb *replay_new_transfer(struct replay *replay, const rondo_arg *file, int64_t count, int64_t offset);
/* The oldest that matches. If there is none, the call is left out. */
struct aiocb *replay_find_transfer(struct replay *replay, int64_t slot, int64_t offset);
void replay_await_transfer(struct replay *replay, const struct aiocb *request);
void replay_end_transfer(struct replay *replay, const struct aiocb *request);
/* Waits for the transfers on a descriptor's slot, or on ALL_SLOTS, and forgets them. */
void replay_end_transfers(struct replay *replay, int64_t slot);

/* These stand for libaio's calls: the first starts a transfer, and the second waits for up to so many. */
int replay_submit(struct replay *replay, struct aiocb *request, int operation);
int replay_reap(struct replay *replay, int64_t count);
void replay_end_reaped(struct replay *replay);

/* These run in place of the real call, with the buffers that replay_prepare_copy() has made room in. */
void replay_prepare_copy(struct replay *replay);
/* If the real copy could not be made, as from a pipe or to another file system, writes the recorded bytes. */
ssize_t replay_copied(struct replay *replay, ssize_t result, int out, const off_t *offset);
/* Then the source is read here. */
ssize_t replay_copy_source(struct replay *replay, int in, off_t *offset);
/* Reads what the job copied to a pipe or a socket. */
ssize_t replay_drain(struct replay *replay, int in, const off_t *offset);
