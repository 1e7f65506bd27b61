/* The replay's own descriptors for the trace's slots. Slots 0 to 2 are files like any other, never replay's own. */
#pragma once

#include "replay/buffer_pool.h"

#include <dirent.h>
#include <sys/types.h>

struct descriptor {
    bool open;
    int fd;
    uint64_t path;                     /* hashed */
    int64_t position, stream_position; /* -1 if unknown */
    FILE *stream;
    DIR *directory;
    struct pooled_buffer *stream_buffer;
};

struct descriptor *descriptor_in(struct replay *replay, int64_t slot);
/* That of the current call's file. */
struct descriptor *descriptor_of_call(struct replay *replay);

/* Opens the file first if the job inherited it, or opened it by a call that is not traced. */
int replay_fd(struct replay *replay, const rondo_arg *arg);
/* -1 if the slot is empty. */
int replay_bound_fd(struct replay *replay, int64_t slot);
/* A descriptor for dup2 to replace. */
int replay_target_fd(struct replay *replay, int64_t slot);
/* Mapped paths are absolute, so the kernel ignores it. */
int replay_directory_fd(struct replay *replay, int64_t slot);
void replay_bind_fd(struct replay *replay, int64_t slot, int fd);
/* Before the call that closes the descriptor, or its stream. */
void replay_give_up_fd(struct replay *replay, int64_t slot);
void replay_give_up_stream(struct replay *replay, int64_t slot);
/* At the end of a rank's child. */
void replay_close_all(struct replay *replay);
/* Moves to where the call's transfer began, if calls that are not traced had moved the job there. */
void replay_position(struct replay *replay, int fd);
void replay_move_to(struct replay *replay, int fd, int64_t position);
void replay_sought(struct replay *replay, int64_t result, int64_t recorded);
/* After a call whose result differed, which may have left the position elsewhere. */
void replay_forget_position(struct replay *replay);

/* Writes out a stream's buffer by no call that a tool would take for the job's. */
void flush_untraced(FILE *stream);

DIR *replay_directory(struct replay *replay, const rondo_arg *arg);
void replay_bind_directory(struct replay *replay, int64_t slot, DIR *directory);
void replay_keep_directory(struct replay *replay, int64_t slot, DIR *directory);
int replay_scan(const char *path);
/* After a stat. */
void replay_compare_status(struct replay *replay, mode_t mode, int64_t size);
