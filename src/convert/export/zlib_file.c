#include "convert/export/zlib_file.h"

#include "config.h"

#ifdef HAVE_ZLIB
#include "model/events/spill_file.h"

#include <errno.h>
#define ZLIB_CONST
#include <zlib.h>

struct zlib_file {
    struct analysis *analysis;
    FILE *file;
    uint64_t size;
    z_stream stream;
    bool has_stream;
    uint8_t buffer[1 << 16];
};

static void end_deflating(void *stream)
{
    deflateEnd(stream);
}

struct zlib_file *zlib_file_open(struct analysis *analysis)
{
    struct zlib_file *file = ARENA_NEW(&analysis->lasting, struct zlib_file, 1);
    file->analysis = analysis;
    file->file = spill_file(analysis);
    if (deflateInit(&file->stream, Z_BEST_SPEED) != Z_OK)
        arena_fail(&analysis->lasting, ARENA_NO_MEMORY);
    analysis_defer(analysis, end_deflating, &file->stream);
    return file;
}

static void check(const struct zlib_file *file, bool succeeded)
{
    if (!succeeded)
        analysis_fail(file->analysis, "cannot use a temporary file: %s; set TMPDIR", strerror(errno));
}

static void compress_input(struct zlib_file *file, int flush)
{
    do {
        file->stream.next_out = file->buffer;
        file->stream.avail_out = sizeof file->buffer;
        deflate(&file->stream, flush);
        size_t size = sizeof file->buffer - file->stream.avail_out;
        check(file, fwrite(file->buffer, 1, size, file->file) == size);
        file->size += size;
    } while (file->stream.avail_out == 0);
}

void zlib_file_write(struct zlib_file *file, const void *data, size_t size)
{
    file->has_stream = true;
    file->stream.next_in = data;
    file->stream.avail_in = (uInt)size;
    compress_input(file, Z_NO_FLUSH);
}

uint64_t zlib_file_end_stream(struct zlib_file *file)
{
    if (file->has_stream) {
        compress_input(file, Z_FINISH);
        check(file, fflush(file->file) == 0);
        deflateReset(&file->stream);
        file->has_stream = false;
    }
    return file->size;
}

void zlib_file_copy(struct zlib_file *file, FILE *out)
{
    rewind(file->file);
    for (size_t size; !ferror(out) && (size = fread(file->buffer, 1, sizeof file->buffer, file->file)) > 0;)
        fwrite(file->buffer, 1, size, out);
    check(file, !ferror(file->file));
}

#else

struct zlib_file *zlib_file_open(struct analysis *analysis)
{
    analysis_fail(analysis, "this Rondo was built without zlib; install zlib1g-dev and build it again");
}

void zlib_file_write(struct zlib_file *file, const void *data, size_t size)
{
    (void)file, (void)data, (void)size;
}

uint64_t zlib_file_end_stream(struct zlib_file *file)
{
    (void)file;
    return 0;
}

void zlib_file_copy(struct zlib_file *file, FILE *out)
{
    (void)file, (void)out;
}

#endif
