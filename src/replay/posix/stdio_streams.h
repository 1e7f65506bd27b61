/* The replay's own stdio streams for the trace's slots, and stand-ins for calls whose effect depends on the text. */
#pragma once

#include "replay/posix/descriptors.h"

/* Makes one first if the job's was a standard stream, or was inherited. */
FILE *replay_stream(struct replay *replay, const rondo_arg *arg);
void replay_bind_stream(struct replay *replay, int64_t slot, FILE *stream);
void replay_keep_stream(struct replay *replay, int64_t slot, FILE *stream);
/* The stream for freopen() to close, or NULL. */
FILE *replay_replaced_stream(struct replay *replay, int64_t slot);
const char *replay_stream_mode(const char *recorded, int flags);
char *replay_stream_buffer(struct replay *replay, int64_t slot, size_t size);
void replay_stream_position(struct replay *replay, FILE *stream);
void replay_stream_moved(struct replay *replay, int64_t position);
/* When a rank's replay ends: does what exit() did to the streams that the job left open. */
void replay_flush_streams(struct replay *replay);

/* So many letters, for this call. */
const char *replay_text(struct replay *replay, int64_t length);

/* These run in place of the real call, so they use nothing that threads share. */
FILE *replay_temporary_stream(struct replay *replay, const char *path);
int replay_print(FILE *stream, const char *format, ...) __attribute__((format(printf, 2, 3)));
int replay_scan_bytes(FILE *stream, int64_t count);
int64_t replay_take_bytes(FILE *stream, int64_t count);
int replay_put_bytes(FILE *stream, int64_t count);
/* A replay's files have newlines where the job's had none. So fgets() gets room for just the recorded line, and the
 * second function reads on if it stopped short. That returns the line's length, or -1 at the end of the file. */
char *replay_line(struct replay *replay, FILE *stream);
int64_t replay_rest_of_line(const struct replay *replay, FILE *stream, const char *line);
