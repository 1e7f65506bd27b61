#include "format/file.h"

#include "compress/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <zstd.h>

static const uint8_t MAGIC[8] = {0x89, 'R', 'O', 'N', 'D', 'O', '\r', '\n'};

enum {
    SECTION_HEADER_BYTES = 20,
    /* The best level takes seconds on a large irregular trace, whose packed numbers it cannot shrink anyway. */
    THOROUGH_LEVEL = 19,
    THOROUGH_BYTES = 256 << 10,
    QUICK_LEVEL = 3,
};

static const uint64_t LARGEST_SECTION = (uint64_t)4 << 30;

static void write_fixed(struct buffer *out, uint64_t value, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        write_bytes(out, &(uint8_t){(uint8_t)(value >> 8 * i)}, 1);
}

static uint64_t fixed_at(const uint8_t *at, size_t bytes)
{
    uint64_t value = 0;
    while (bytes-- > 0)
        value = value << 8 | at[bytes];
    return value;
}

static void write_section(struct buffer *out, const char tag[4], struct slice bytes)
{
    size_t bound = ZSTD_compressBound(bytes.size), start = out->size;
    uint8_t *packed = arena_array(out->arena, bound, 1);
    ZSTD_CCtx *context = ZSTD_createCCtx();
    if (context == NULL)
        arena_fail(out->arena, "out of memory");
    bool small = bytes.size <= THOROUGH_BYTES;
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, small ? THOROUGH_LEVEL : QUICK_LEVEL);
    /* Two columns often hold the same long run of irregular values, far apart. */
    if (!small)
        ZSTD_CCtx_setParameter(context, ZSTD_c_enableLongDistanceMatching, 1);
    size_t size = ZSTD_compress2(context, packed, bound, bytes.data, bytes.size);
    ZSTD_freeCCtx(context);
    if (ZSTD_isError(size))
        arena_fail(out->arena, "out of memory");
    write_bytes(out, tag, 4);
    write_fixed(out, size, 8);
    write_bytes(out, packed, size);
    write_fixed(out, hash_bytes(out->data + start, out->size - start, 0), 8);
}

static void write_job(struct buffer *out, const struct job *job)
{
    write_unsigned(out, job->ranks);
    write_unsigned(out, job->finished);
    write_unsigned(out, job->start);
    write_unsigned(out, job->length);
    const char *texts[] = {job->command, job->user, job->id, job->tracer_version};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        write_slice(out, slice_of_string(texts[i]));
}

static const char *read_string(struct input *input)
{
    struct slice text = read_slice(input);
    return arena_string(input->arena, text.data, text.size);
}

/* Later versions may append to the section. */
static struct job read_job(struct input input)
{
    struct job job = {.ranks = read_below(&input, (uint64_t)INT32_MAX + 1)};
    job.finished = read_unsigned(&input) & 1;
    job.start = read_below(&input, INT64_MAX);
    job.length = read_unsigned(&input);
    job.command = read_string(&input);
    job.user = read_string(&input);
    job.id = read_string(&input);
    job.tracer_version = read_string(&input);
    return job;
}

static struct bundle try_encode(struct arena *arena, const struct job *job, struct bundle calls, struct bundle timing)
{
    jmp_buf jump;
    if (!ARENA_TRY(arena, jump))
        return (struct bundle){NULL, 0};
    struct buffer facts = {.arena = arena}, sections = {.arena = arena}, header = {.arena = arena};
    write_job(&facts, job);
    write_section(&sections, "JOB ", buffer_slice(&facts));
    write_section(&sections, "CALL", (struct slice){calls.data, calls.size});
    if (timing.size > 0)
        write_section(&sections, "time", (struct slice){timing.data, timing.size});

    write_bytes(&header, MAGIC, sizeof MAGIC);
    write_fixed(&header, FORMAT_VERSION, 4);
    write_fixed(&header, 0, 4);
    write_fixed(&header, FILE_HEADER_BYTES + sections.size, 8);
    write_fixed(&header, hash_bytes(header.data, header.size, 0), 8);
    uint8_t *file = malloc(header.size + sections.size);
    if (file == NULL)
        return (struct bundle){NULL, 0};
    memcpy(file, header.data, header.size);
    memcpy(file + header.size, sections.data, sections.size);
    return (struct bundle){file, header.size + sections.size};
}

struct bundle file_encode(const struct job *job, struct bundle streams)
{
    struct bundle calls, timing, file = {NULL, 0};
    struct arena arena = {0};
    if (bundle_finish(streams, &calls, &timing) && arena_open(&arena, false))
        file = try_encode(&arena, job, calls, timing);
    arena_close(&arena);
    free(calls.data);
    free(timing.data);
    return file;
}

static _Noreturn void fail_with_numbers(struct arena *arena, const char *format, uint64_t a, uint64_t b)
{
    enum { ROOM = 200 };
    char *message = arena_array(arena, ROOM, 1);
    (void)snprintf(message, ROOM, format, (unsigned long long)a, (unsigned long long)b);
    arena_fail(arena, message);
}

bool file_has_magic(struct slice start)
{
    return start.size > 0 && memcmp(start.data, MAGIC, smaller(start.size, sizeof MAGIC)) == 0;
}

static int check_header(struct arena *arena, struct slice bytes)
{
    if (!file_has_magic(bytes))
        arena_fail(arena, bytes.size == 0 ? "not a Rondo trace: the file is empty" : "not a Rondo trace");
    if (bytes.size < FILE_HEADER_BYTES)
        arena_fail(arena, "the trace is truncated within its header");
    /* A newer version may lay out the rest of the header differently, so this check comes before the checksum. */
    uint64_t version = fixed_at(bytes.data + 8, 4), size = fixed_at(bytes.data + 16, 8);
    if (version > FORMAT_VERSION)
        fail_with_numbers(arena,
                          "the trace has format version %llu, newer than the %llu that this Rondo reads; upgrade Rondo",
                          version, FORMAT_VERSION);
    if (version == 0 || fixed_at(bytes.data + 24, 8) != hash_bytes(bytes.data, 24, 0))
        arena_fail(arena, "the trace is damaged: wrong checksum in its header");
    if (bytes.size < size)
        fail_with_numbers(arena, "the trace is truncated: %llu of %llu bytes", bytes.size, size);
    return (int)version;
}

static struct slice unpack(struct arena *arena, struct slice packed)
{
    unsigned long long size = ZSTD_getFrameContentSize(packed.data, packed.size);
    if (size > LARGEST_SECTION)
        arena_fail(arena, "the trace is damaged: a section has no valid size");
    uint8_t *bytes = arena_array(arena, size, 1);
    if (ZSTD_decompress(bytes, size, packed.data, packed.size) != size)
        arena_fail(arena, "the trace is damaged: a section does not decompress");
    return (struct slice){bytes, size};
}

struct trace_file file_decode(struct arena *arena, struct slice bytes)
{
    struct trace_file file = {.version = check_header(arena, bytes)};
    struct section job = {0};
    for (size_t at = FILE_HEADER_BYTES; at < bytes.size;) {
        const uint8_t *start = bytes.data + at;
        size_t left = bytes.size - at;
        if (left < SECTION_HEADER_BYTES || fixed_at(start + 4, 8) > left - SECTION_HEADER_BYTES)
            arena_fail(arena, "the trace is damaged: a section runs past the end of the file");
        struct slice packed = {start + 12, fixed_at(start + 4, 8)};
        if (fixed_at(packed.data + packed.size, 8) != hash_bytes(start, 12 + packed.size, 0))
            arena_fail(arena, "the trace is damaged: wrong checksum in a section");
        struct section *known = memcmp(start, "JOB ", 4) == 0   ? &job
                                : memcmp(start, "CALL", 4) == 0 ? &file.calls
                                : memcmp(start, "time", 4) == 0 ? &file.timing
                                                                : NULL;
        if (known != NULL && known->stored_size == 0)
            *known = (struct section){unpack(arena, packed), SECTION_HEADER_BYTES + packed.size};
        else if (start[0] < 'a' || start[0] > 'z')
            arena_fail(arena, "the trace has a section that only a newer Rondo reads; upgrade Rondo");
        at += SECTION_HEADER_BYTES + packed.size;
    }
    if (job.stored_size == 0 || file.calls.stored_size == 0)
        arena_fail(arena, "the trace is damaged: a section is missing");
    file.job = read_job(input_of(arena, job.bytes));
    return file;
}
