#include "wrap/posix/capture_stdio.h"

#include "base/raw_syscalls.h"
#include "wrap/core/absolute_paths.h"

#include <stdio_ext.h>

enum { IS_IN_BACKUP = 0x100 };

static void note_pointers(struct stream_view *view)
{
    SET_RELAXED(view->read, view->stream->_IO_read_ptr);
    SET_RELAXED(view->write, view->stream->_IO_write_ptr);
}

static void attach(struct open_file *file, FILE *stream, int64_t position)
{
    tracer.file_changes++;
    file->has_stream = true;
    file->view = (struct stream_view){.stream = stream, .position = position};
    note_pointers(&file->view);
}

void stdio_settle_moved(struct open_file *file, FILE *stream, const void *caller, bool is_last_use)
{
    struct stream_view *view = &file->view;
    /* The pointers may be moving in another thread's call. */
    if (view->is_contended || (view->user != this_thread && view->user != NULL && !is_last_use))
        return;
    ptrdiff_t read = stream->_IO_read_ptr - view->read, written = stream->_IO_write_ptr - view->write;
    if (read > 0 && written == 0 && view->read >= stream->_IO_read_base)
        note_inlined_reads(stream, (size_t)read, 0, caller);
    else if (written > 0 && read == 0 && view->write >= stream->_IO_write_base)
        note_inlined_writes(stream, (size_t)written, 0, caller);
    else
        attach(file, stream, -1);
}

void capture_stream(struct call *call, FILE *stream)
{
    capture_fd(call, descriptor_of_stream(stream));
    if (!call->wanted || stream == NULL)
        return;
    struct stream_view *view = &call->file->view;
    call->moves_descriptor = true;
    if (UNLIKELY(view->stream != stream))
        attach(call->file, stream, -1);
    if (UNLIKELY(view->user != call->thread) && !view->is_contended &&
        !atomic_compare_exchange_strong(&view->user, &(const struct thread *){NULL}, call->thread)) {
        view->is_contended = true;
        tracer.file_changes++;
    }
}

void capture_closed_stream(struct call *call, FILE *stream)
{
    int fd = descriptor_of_stream(stream);
    struct descriptor descriptor = descriptor_get(fd);
    if (descriptor.state == DESCRIPTOR_RECORDED && descriptor.file->view.stream == stream)
        descriptor.file->view.stream = NULL;
    capture_close(call, fd);
    if (fd >= 0 && __fpending(stream) > 0)
        call->effect = EFFECT_FLUSH;
}

int64_t capture_replaced_stream(struct call *call, FILE *stream)
{
    capture_closed_stream(call, stream);
    int64_t slot = call->wanted ? call->slot : CODE_UNKNOWN;
    call->name_count = 0;
    call->wanted = false;
    return slot;
}

size_t track_reopened_path(struct call *call, const char *path)
{
    struct open_file *old = call->file;
    size_t index = track_path(call, AT_FDCWD, path != NULL || old == NULL ? path : old->path, 0);
    call->wanted &= path != NULL || old != NULL;
    release_closed(call);
    call->file = NULL;
    return index;
}

size_t track_unnamed_file(struct call *call, const FILE *stream)
{
    char *path = call->thread->paths[1];
    if (!call->ok || !path_of_descriptor(descriptor_of_stream(stream), path, NAME_LONGEST))
        return track_path(call, AT_FDCWD, P_tmpdir, 0);
    path_cut_deleted(path);
    return track_path(call, AT_FDCWD, path, 0);
}

void track_new_stream(struct call *call, FILE *stream)
{
    struct descriptor descriptor = descriptor_get(descriptor_of_stream(stream));
    if (descriptor.state == DESCRIPTOR_RECORDED && !tracer_is_in_child())
        attach(descriptor.file, stream, call->opened != NULL && !descriptor.file->appends ? 0 : -1);
}

/* Works out the position as ftell() does, but without its side effects. */
static int64_t ask_position(const FILE *stream)
{
    struct stat status;
    bool is_putting = stream->_IO_write_ptr > stream->_IO_write_base;
    struct descriptor descriptor = descriptor_get(stream->_fileno);
    bool appends =
        (stream->_flags & IS_APPENDING) || (descriptor.state == DESCRIPTOR_RECORDED && descriptor.file->appends);
    if (is_putting && appends)
        return raw_stat(stream->_fileno, "", &status) != 0
                   ? -1
                   : status.st_size + (stream->_IO_write_ptr - stream->_IO_write_base);
    int64_t position = raw_file_position(stream->_fileno);
    if (position < 0)
        return -1;
    if (is_putting)
        return position + (stream->_IO_write_ptr - stream->_IO_read_end);
    position -= stream->_IO_read_end - stream->_IO_read_ptr;
    return position - (stream->_flags & IS_IN_BACKUP ? stream->_IO_save_end - stream->_IO_save_base : 0);
}

int64_t stdio_offset(struct call *call, FILE *stream, bool is_exact)
{
    struct stream_view *view = &call->file->view;
    SET_RELAXED(call->file->has_transfers, true);
    /* Calls that overlap in time may swap their offsets, but each byte is still counted once. */
    if (UNLIKELY(view->is_contended) && view->position >= 0 && is_exact)
        return atomic_fetch_add(&view->position, call->bytes);
    int64_t before = view->position;
    bool follows =
        before >= 0 && (stream_moves_alone(call->file) || stream_stayed_in_buffer(call->file, stream, call->bytes));
    /* Another thread's first call may be under way. */
    if (UNLIKELY(tracer.has_threads) && follows && is_exact)
        before = atomic_fetch_add(&view->position, call->bytes);
    else
        SET_RELAXED(view->position, LIKELY(follows && is_exact) ? before + call->bytes : ask_position(stream));
    note_pointers(view);
    return follows ? before : view->position < call->bytes ? -1 : view->position - call->bytes;
}

int64_t stdio_position(struct call *call, FILE *stream, int64_t known)
{
    struct stream_view *view = &call->file->view;
    SET_RELAXED(view->position, known >= 0 ? known : ask_position(stream));
    note_pointers(view);
    return view->position;
}

int64_t stdio_position_before(const struct call *call, FILE *stream)
{
    int error = errno;
    int64_t position = !call->wanted                    ? -1
                       : call->file->view.position >= 0 ? call->file->view.position
                                                        : ask_position(stream);
    errno = error;
    return position;
}

int64_t stdio_distance(const struct call *call, FILE *stream, int64_t from)
{
    int64_t to = !call->wanted || from < 0 ? -1 : ask_position(stream);
    return to > from ? to - from : 0;
}

int64_t stdio_line_length(const struct call *call, FILE *stream, const char *line, int room)
{
    if (line == NULL || !call->wanted)
        return 0;
    int64_t length = (int64_t)strlen(line);
    if (LIKELY(length + 1 == room || (length > 0 && line[length - 1] == '\n')))
        return length;
    int64_t measured = stdio_distance(call, stream, call->file->view.position);
    return measured > length && measured < room ? measured : length;
}

int64_t stdio_error_length(const struct call *call, const char *prefix)
{
    char room[64];
    if (!call->wanted)
        return 0;
    size_t length = prefix == NULL || *prefix == '\0' ? 0 : strlen(prefix) + strlen(": ");
    return (int64_t)(length + strlen(strerror_r(call->error, room, sizeof room)) + 1);
}

void stdio_note_pointers(struct call *call, FILE *stream)
{
    if (!call->wanted)
        return;
    struct stream_view *view = &call->file->view;
    SET_RELAXED(view->position, stream_moves_alone(call->file) ? view->position : -1);
    call->effect = view->write != stream->_IO_write_ptr ? EFFECT_FLUSH : call->effect;
    note_pointers(view);
}

void put_stream_seek(struct call *call, FILE *stream, int64_t offset, int whence)
{
    const struct stream_view *view = &call->file->view;
    bool is_relative = whence == SEEK_CUR && view->position >= 0 && stream_moves_alone(call->file);
    int64_t known = !call->ok ? -1 : whence == SEEK_SET ? offset : is_relative ? view->position + offset : -1;
    call->effect = whence == SEEK_END ? EFFECT_QUERY_SIZE : __fwritable(stream) ? EFFECT_FLUSH : EFFECT_USE;
    int64_t position = stdio_position(call, stream, known);
    offset_note_seek(&call->thread->offsets, offset_predictor(call->slot, false), position);
    put(call, wrapping_sub(position, offset));
}

void stdio_lose(FILE *stream)
{
    if (capture_is_file(descriptor_of_stream(stream), LAYER_STDIO))
        thread_lose_call(this_thread);
}

/* Returns NULL unless the file descriptor belongs to a FILE that is still open. */
static struct open_file *file_with_stream(int fd)
{
    struct descriptor descriptor = descriptor_get(fd);
    return descriptor.state == DESCRIPTOR_RECORDED && descriptor_of_stream(descriptor.file->view.stream) == fd
               ? descriptor.file
               : NULL;
}

bool stdio_settle_all(const void *caller)
{
    bool any = false;
    for (int fd = 0; fd <= descriptors.highest; fd++) {
        struct open_file *file = file_with_stream(fd);
        if (file != NULL)
            stdio_settle(file->view.stream, caller, false);
        any |= file != NULL;
    }
    return any;
}

void stdio_note_all_pointers(void)
{
    for (int fd = 0; fd <= descriptors.highest; fd++) {
        struct open_file *file = file_with_stream(fd);
        if (file != NULL && file->view.write != file->view.stream->_IO_write_ptr &&
            __fpending(file->view.stream) == 0) {
            SET_RELAXED(file->view.position, stream_moves_alone(file) ? file->view.position : -1);
            note_pointers(&file->view);
        }
    }
}

void capture_stdio_finish(void)
{
    if (this_thread != NULL && !this_thread->busy)
        stdio_settle_all(__builtin_return_address(0));
}

void capture_stdio_forked(void)
{
    for (int fd = 0; fd <= descriptors.highest; fd++) {
        struct open_file *file = file_with_stream(fd);
        if (file != NULL)
            attach(file, file->view.stream, -1);
    }
}
