/* Maps the trace's slots to the replay's own FILE streams. It also replaces the calls, such as fprintf() and fgets(),
 * whose effect depends on text that the trace does not hold. */
#pragma once

#include "replay/posix/descriptors.h"

/* Returns an argument's stream. It opens one if the job used a standard stream or an inherited one. */
FILE *replay_stream(struct replay *replay, const rondo_arg *arg);
void replay_bind_stream(struct replay *replay, int64_t slot, FILE *stream);
void replay_keep_stream(struct replay *replay, int64_t slot, FILE *stream);
/* Returns the stream for freopen() to close, or NULL. */
FILE *replay_replaced_stream(struct replay *replay, int64_t slot);
const char *replay_stream_mode(const char *recorded, int flags);
char *replay_stream_buffer(struct replay *replay, int64_t slot, size_t size);
void replay_stream_position(struct replay *replay, FILE *stream);
void replay_stream_moved(struct replay *replay, int64_t position);
/* Flushes the streams that the job left open, as exit() did. */
void replay_flush_streams(struct replay *replay);

/* Returns a string of `length` random characters, which lasts for the current call. */
const char *replay_text(struct replay *replay, int64_t length);

/* These run in place of the real call, without the lock, so they must take it to use anything that threads share. */
FILE *replay_temporary_stream(struct replay *replay, const char *path);
int replay_print(FILE *stream, const char *format, ...) __attribute__((format(printf, 2, 3)));
int replay_scan_bytes(FILE *stream, int64_t count);
int64_t replay_take_bytes(FILE *stream, int64_t count);
int replay_put_bytes(FILE *stream, int64_t count);
/* Replay's files have newlines where the job's had none. So replay_line() gives fgets() room for just the recorded
 * line, and replay_rest_of_line() reads on if it stopped short. That returns the line's length, or -1 at end of
 * file. */
char *replay_line(struct replay *replay, FILE *stream);
int64_t replay_rest_of_line(const struct replay *replay, FILE *stream, const char *line);
