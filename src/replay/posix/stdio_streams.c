#include "replay/posix/stdio_streams.h"

#include "base/fopen_mode.h"
#include "replay/payload_buffers.h"
#include "replay/posix/unlinked_files.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

void _IO_setbuffer(FILE *stream, char *buffer, size_t size); /* NOLINT: the C library's own, which no tracer sees */

static const char *mode_of_flags(int flags)
{
    static const char *const MODES[][3] = {{"r", "w", "a"}, {"r+", "w+", "a+"}};
    return MODES[(flags & O_ACCMODE) == O_RDWR][flags & O_APPEND ? 2 : flags & O_CREAT ? 1 : 0];
}

const char *replay_stream_mode(const char *recorded, int flags)
{
    bool is_plain = recorded != NULL && recorded[strspn(recorded, "rwa+btxecm")] == '\0';
    return is_plain && flags_of_mode(recorded) == flags ? recorded : mode_of_flags(flags);
}

FILE *replay_stream(struct replay *replay, const rondo_arg *arg)
{
    int fd = replay_fd(replay, arg);
    struct descriptor *descriptor = descriptor_in(replay, arg->value);
    if (LIKELY(descriptor->stream != NULL))
        return descriptor->stream;
    int flags = (int)syscall(SYS_fcntl, fd, F_GETFL);
    descriptor->stream = fdopen(fd, mode_of_flags((flags & O_ACCMODE) == O_WRONLY ? flags | O_CREAT : flags));
    descriptor->stream_position = -1;
    if (descriptor->stream == NULL)
        replay_fail(replay, "cannot make a stream on %s: %s", arg->text, strerror(errno));
    if (arg->value == STDERR_FILENO)
        _IO_setbuffer(descriptor->stream, NULL, 0);
    return descriptor->stream;
}

void replay_bind_stream(struct replay *replay, int64_t slot, FILE *stream)
{
    if (slot < 0 && stream != NULL)
        (void)fclose(stream);
    replay_bind_fd(replay, slot, slot < 0 || stream == NULL ? -1 : fileno(stream));
    replay->differs |= slot < 0 && stream != NULL;
    if (slot >= 0 && stream != NULL) {
        descriptor_in(replay, slot)->stream = stream;
        descriptor_in(replay, slot)->stream_position = 0;
    }
}

void replay_keep_stream(struct replay *replay, int64_t slot, FILE *stream)
{
    replay->differs |= stream == NULL;
    descriptor_in(replay, slot)->stream = stream;
    descriptor_in(replay, slot)->stream_position = -1;
}

FILE *replay_replaced_stream(struct replay *replay, int64_t slot)
{
    FILE *stream = slot < 0 ? NULL : descriptor_in(replay, slot)->stream;
    /* The buffer is not returned to the pool, since the stream may go on using it. */
    if (stream != NULL)
        *descriptor_in(replay, slot) = (struct descriptor){0};
    return stream;
}

char *replay_stream_buffer(struct replay *replay, int64_t slot, size_t size)
{
    return pool_take(replay, &descriptor_in(replay, slot)->stream_buffer, size);
}

static bool is_standard_output(struct replay *replay, const struct descriptor *descriptor)
{
    return replay->files->descriptors.count > STDOUT_FILENO && descriptor == descriptor_in(replay, STDOUT_FILENO);
}

/* Seeks to the call's recorded offset if the stream is elsewhere. Threads that share a stream may have recorded each
 * other's offsets, and a stream that appends goes to the end by itself, so those do not seek. */
void replay_stream_position(struct replay *replay, FILE *stream)
{
    const rondo_call *call = replay->call;
    struct descriptor *descriptor = descriptor_of_call(replay);
    bool is_placed = descriptor->stream_position == call->offset || call->offset < 0 ||
                     (replay->process->threaded && descriptor->stream_position >= 0) ||
                     ((stream->_flags & IS_APPENDING) && role_is(call, "write"));
    /* Other writers move the position of standard output beneath its buffer, which stays unflushed. */
    int64_t pending = stream->_IO_write_ptr - stream->_IO_write_base;
    if (!is_placed && stream->_IO_read_ptr == stream->_IO_read_end && stream->_offset < 0 &&
        (pending == 0 || (pending <= call->offset && is_standard_output(replay, descriptor))))
        syscall(SYS_lseek, descriptor->fd, call->offset - pending, SEEK_SET);
    else if (!is_placed)
        (void)fseeko(stream, call->offset, SEEK_SET);
    descriptor->stream_position = call->offset < 0 ? -1 : wrapping_add(call->offset, call->bytes);
    descriptor->position = -1;
}

void replay_stream_moved(struct replay *replay, int64_t position)
{
    struct descriptor *descriptor = descriptor_of_call(replay);
    struct stat status;
    /* The job's file may have been longer than what it read of it. */
    bool is_elsewhere = has_constant(replay->call, "whence", "SEEK_END") &&
                        syscall(SYS_newfstatat, descriptor->fd, "", &status, AT_EMPTY_PATH) == 0 &&
                        wrapping_add(status.st_size, replay->call->args[1].value) != position;
    descriptor->stream_position = is_elsewhere ? -1 : position;
    descriptor->position = -1;
}

void replay_flush_streams(struct replay *replay)
{
    for (uint64_t slot = 0; slot < replay->files->descriptors.count; slot++) {
        FILE *stream = descriptor_in(replay, (int64_t)slot)->stream;
        if (stream != NULL && stream->_IO_write_ptr > stream->_IO_write_base)
            flush_untraced(stream);
    }
}

const char *replay_text(struct replay *replay, int64_t length)
{
    size_t size = length < 0 ? 0 : (size_t)length;
    const uint8_t *noise = replay_bytes(replay, BUFFER_SENT, size);
    char *text = replay_bytes(replay, BUFFER_RECEIVED, size + 1);
    for (size_t i = 0, at = size == 0 ? 0 : (uint32_t)replay->position * 61U % size; i < size; i++) {
        text[i] = (char)('0' + noise[at] % 64);
        at = at + 1 == size ? 0 : at + 1;
    }
    text[size] = '\0';
    return text;
}

FILE *replay_temporary_stream(struct replay *replay, const char *path)
{
    FILE *stream = fopen(path, "w+x");
    if (stream == NULL)
        return NULL;
    replay_lock(replay);
    unlinked_keep(replay, path_mapped(replay, replay->call->file));
    replay_unlock(replay);
    syscall(SYS_unlinkat, AT_FDCWD, path, 0);
    return stream;
}

int replay_print(FILE *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int printed = vfprintf(stream, format, arguments);
    va_end(arguments);
    return printed;
}

int replay_scan_bytes(FILE *stream, int64_t count)
{
    char format[32] = "";
    if (count > 0)
        (void)snprintf(format, sizeof format, "%%*%dc", (int)smaller((uint64_t)count, INT_MAX));
    /* The format assigns nothing. The unused argument only silences -Wformat-security. */
    return fscanf(stream, format, format);
}

int64_t replay_take_bytes(FILE *stream, int64_t count)
{
    int64_t taken = 0;
    flockfile(stream);
    while (taken < count && __getc_unlocked_body(stream) != EOF)
        taken++;
    funlockfile(stream);
    return taken;
}

int replay_put_bytes(FILE *stream, int64_t count)
{
    int result = 0;
    flockfile(stream);
    for (int64_t i = 0; i < count && result != EOF; i++)
        result = __putc_unlocked_body((int)('0' + hash_pair((uint64_t)i, (uint64_t)count) % 64), stream);
    funlockfile(stream);
    return result;
}

char *replay_line(struct replay *replay, FILE *stream)
{
    /* fgets() ends the line with a zero and leaves this byte after it. So the last zero marks the end, even if the data
     * holds zeros. */
    enum { UNREAD = 1 };
    size_t room = larger((uint64_t)replay->call->bytes, 1) + 1;
    char *line = replay->buffers[BUFFER_RECEIVED].data;
    memset(line, UNREAD, room);
    return fgets(line, (int)smaller(room, INT_MAX), stream);
}

int64_t replay_rest_of_line(const struct replay *replay, FILE *stream, const char *line)
{
    if (line == NULL)
        return -1;
    int64_t length = (int64_t)larger((uint64_t)replay->call->bytes, 1);
    while (line[length] != '\0')
        length--;
    return length + replay_take_bytes(stream, replay->call->bytes - length);
}
