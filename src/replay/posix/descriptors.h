/* Maps the trace's slots to the replay's own file descriptors and directory streams. Slots 0 to 2 are files like any
 * other, never replay's own standard streams. */
#pragma once

#include "replay/buffer_pool.h"

#include <dirent.h>
#include <sys/types.h>

struct descriptor {
    bool open;
    int fd;
    uint64_t path;                     /* a hash of the recorded path */
    int64_t position, stream_position; /* -1 if unknown */
    FILE *stream;
    DIR *directory;
    struct pooled_buffer *stream_buffer;
};

struct descriptor *descriptor_in(struct replay *replay, int64_t slot);
/* Returns the descriptor of the current call's file. */
struct descriptor *descriptor_of_call(struct replay *replay);

/* Returns an argument's file descriptor. It opens the file if the job inherited it, or opened it by an untraced
 * call. */
int replay_fd(struct replay *replay, const rondo_arg *arg);
/* Returns -1 if the slot is empty. */
int replay_bound_fd(struct replay *replay, int64_t slot);
/* Returns a file descriptor for dup2() to replace. */
int replay_target_fd(struct replay *replay, int64_t slot);
/* Returns the first argument for openat() and the like. Mapped paths are absolute, so the kernel ignores it. */
int replay_directory_fd(struct replay *replay, int64_t slot);
void replay_bind_fd(struct replay *replay, int64_t slot, int fd);
/* Call one of these before the call that closes the file descriptor, or its stdio stream. */
void replay_release_fd(struct replay *replay, int64_t slot);
void replay_release_stream(struct replay *replay, int64_t slot);
/* Closes the files of a rank's child process when it ends. */
void replay_close_all(struct replay *replay);
/* Seeks to where the call's transfer began, in case untraced calls had moved the job's file position there. */
void replay_position(struct replay *replay, int fd);
void replay_move_to(struct replay *replay, int fd, int64_t position);
void replay_after_seek(struct replay *replay, int64_t result, int64_t recorded);
/* Call this after a call whose result differed, since the file position may then differ too. */
void replay_forget_position(struct replay *replay);

/* Flushes a stream without calling fflush(), which a tool would take for one of the job's calls. */
void flush_untraced(FILE *stream);

DIR *replay_directory(struct replay *replay, const rondo_arg *arg);
void replay_bind_directory(struct replay *replay, int64_t slot, DIR *directory);
void replay_keep_directory(struct replay *replay, int64_t slot, DIR *directory);
int replay_scan(const char *path);
ssize_t replay_read_entries(int fd, void *entries, size_t size);
/* Compares the type and size from a reissued stat with the recorded ones. */
void replay_compare_status(struct replay *replay, mode_t mode, int64_t size);
