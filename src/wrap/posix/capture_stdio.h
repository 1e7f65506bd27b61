/* Helpers for the stubs of stdio. Here a "stream" is a FILE, which the tracer knows by its file descriptor.
 *
 * getc_unlocked() and putc_unlocked() are macros that move a FILE's buffer pointers without any call. So the tracer
 * notes the pointers after each call. To *settle* a FILE is to record what has moved since as one call of that name. */
#pragma once

#include "base/fopen_mode.h"
#include "wrap/posix/capture_posix.h"

/* Returns -1 for a FILE in memory, or one that uses the program's own functions. */
static inline int descriptor_of_stream(const FILE *stream)
{
    enum { IS_FILE = 0x2000 };
    return stream != NULL && (stream->_flags & IS_FILE) ? stream->_fileno : -1;
}

static inline bool stream_failed(FILE *stream)
{
    return stream != NULL && ferror_unlocked(stream);
}

void stdio_settle_moved(struct open_file *file, FILE *stream, const void *caller, bool is_last_use);

/* Call this before each stdio call, from outside the tracer. */
static inline void stdio_settle(FILE *stream, const void *caller, bool is_last_use)
{
    struct descriptor descriptor = descriptor_get(descriptor_of_stream(stream));
    if (descriptor.state != DESCRIPTOR_RECORDED)
        return;
    const struct stream_view *view = &descriptor.file->view;
    if (UNLIKELY(RELAXED(view->read) != stream->_IO_read_ptr || RELAXED(view->write) != stream->_IO_write_ptr) &&
        view->stream == stream)
        stdio_settle_moved(descriptor.file, stream, caller, is_last_use);
}

static inline bool stream_moves_alone(const struct open_file *file)
{
    return !file->ask_kernel && file->forks == descriptors.forks && tracer.lost == 0;
}

/* An empty buffer begins wherever the descriptor now is, which another process may have moved. */
ALWAYS_INLINE bool stream_stayed_in_buffer(const struct open_file *file, const FILE *stream, int64_t bytes)
{
    const struct stream_view *view = &file->view;
    if (UNLIKELY(RELAXED(view->write) == stream->_IO_write_base && stream->_IO_write_ptr != RELAXED(view->write)) &&
        !stream_moves_alone(file))
        return false;
    return (stream->_IO_read_ptr - RELAXED(view->read)) + (stream->_IO_write_ptr - RELAXED(view->write)) == bytes;
}

ALWAYS_INLINE bool repeat_stream_is_unmoved(const struct repeat *repeat, const FILE *stream)
{
    return LIKELY(RELAXED(repeat->file->view.read) == stream->_IO_read_ptr &&
                  RELAXED(repeat->file->view.write) == stream->_IO_write_ptr);
}

/* On the repeat path, does what stdio_offset() and put_offset() would do for a call that stayed in the buffer. */
ALWAYS_INLINE bool repeat_stream_moves(struct thread *thread, const struct repeat *repeat, const FILE *stream)
{
    struct stream_view *view = &repeat->file->view;
    int64_t offset = RELAXED(view->position), end = offset + repeat->bytes;
    if (UNLIKELY(offset < 0 || !stream_stayed_in_buffer(repeat->file, stream, repeat->bytes) ||
                 (repeat->offsets == NULL && *repeat->end != offset)))
        return false;
    if (LIKELY(!RELAXED(tracer.has_threads)))
        SET_RELAXED(view->position, end);
    else if (!atomic_compare_exchange_strong(&view->position, &(int64_t){offset}, end))
        return false;
    SET_RELAXED(view->read, stream->_IO_read_ptr);
    SET_RELAXED(view->write, stream->_IO_write_ptr);
    *repeat->end = end;
    if (LIKELY(repeat->offsets != NULL))
        stream_put(&thread->stream, repeat->offsets, offset);
    return true;
}

void capture_stream(struct call *call, FILE *stream);
void capture_closed_stream(struct call *call, FILE *stream);
/* For a FILE that freopen() is about to close. Returns its slot, and holds its file in call->file. */
int64_t capture_replaced_stream(struct call *call, FILE *stream);
/* If `path` is NULL, freopen() opens the same file again. */
size_t track_reopened_path(struct call *call, const char *path);
/* For a file that the C library has named itself, as in tmpfile(). */
size_t track_unnamed_file(struct call *call, const FILE *stream);
void track_new_stream(struct call *call, FILE *stream);

/* Returns where a transfer began. `is_exact` is false if the position may have moved by more than the call's bytes. */
int64_t stdio_offset(struct call *call, FILE *stream, bool is_exact);
/* Returns the position after a call that set it, or -1. `known` is that position, or -1 to ask the kernel. */
int64_t stdio_position(struct call *call, FILE *stream, int64_t known);
/* These two measure a call, such as fscanf(), whose result does not tell how much it read. */
int64_t stdio_position_before(const struct call *call, FILE *stream);
int64_t stdio_distance(const struct call *call, FILE *stream, int64_t from);
/* Returns the bytes that fgets() read, which may include NULs. */
int64_t stdio_line_length(const struct call *call, FILE *stream, const char *line, int room);
/* Returns the bytes that perror() wrote. */
int64_t stdio_error_length(const struct call *call, const char *prefix);
/* Call this after a call that moved the buffer pointers, but not the position. */
void stdio_note_pointers(struct call *call, FILE *stream);
void put_stream_seek(struct call *call, FILE *stream, int64_t offset, int whence);
/* Counts a call on a recorded file as lost. */
void stdio_lose(FILE *stream);

/* Settles every FILE. Returns whether any is on a recorded file. */
bool stdio_settle_all(const void *caller);
void stdio_note_all_pointers(void);

/* Call this before a trace is written. The thread must not be busy. */
void capture_stdio_finish(void);
/* Call this in the child of a fork. What the buffers hold is for the parent to record. */
void capture_stdio_forked(void);

/* These are generated from the `noted` entries of wrappers.def. */
int note_inlined_reads(FILE *stream, size_t count, int outcome, const void *caller);
int note_inlined_writes(FILE *stream, size_t count, int outcome, const void *caller);
