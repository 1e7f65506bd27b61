#include "wrap/core/capture.h"

void put_text(struct call *call, const char *text, size_t most)
{
    PUT_ARRAY(call, (const unsigned char *)text, text == NULL ? -1 : (int64_t)strnlen(text, most), encode_int);
}

void capture_file_name(struct call *call, const struct open_file *file, struct cached_name *cached)
{
    int error = errno;

    cached->row =
        thread_has_stream(call->thread) ? stream_add_name(&call->thread->stream, file->path) : (struct name_row){0, 0};
    cached->serial = cached->row.name != 0 ? file->serial : 0;
    errno = error;
}

void capture_opened_name(struct call *call, const struct open_file *file, int64_t slot, bool is_mpi_file)
{
    struct thread *thread = call->thread;
    call_add_paths(call);
    if (call->names[0].name != 0)
        thread->names[((size_t)slot * 2 + is_mpi_file) % NAME_CACHE] =
            (struct cached_name){file->serial, call->names[0]};
    offset_note_new_file(&thread->offsets, offset_predictor(slot, is_mpi_file));
}
