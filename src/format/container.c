#include "format/container.h"

#include "base/hash_table.h"
#include "format/mount_table.h"
#include "format/process_table.h"
#include "format/reader_limits.h"
#include "format/version1_migration.h"
#include "format/zstd_dictionary.h"

#include <inttypes.h>
#define ZSTD_STATIC_LINKING_ONLY /* for a context with an allocator of its own */
#include <zstd.h>

static const uint8_t MAGIC[8] = {0x89, 'R', 'O', 'N', 'D', 'O', '\r', '\n'};

/* Offsets in the file's header. */
enum { HEADER_VERSION = 8, HEADER_FLAGS = 12, HEADER_SIZE = 16, HEADER_CHECKSUM = 24 };

enum {
    SECTION_HEADER_BYTES = 20,
    /* The best level takes 0.2 ms for each kilobyte, and saves 2% over the middle one, which is five times as fast. */
    THOROUGH_LEVEL = 19,
    THOROUGH_BYTES = 24 << 10,
    MIDDLE_LEVEL = 9,
    MIDDLE_BYTES = 256 << 10,
    QUICK_LEVEL = 3,
    SMALL_FRAME_BYTES = 12 << 10, /* regular calls pack into this, and gain more from the best level */
};

static const char MARKS[][5] = {[MARK_LATE] = "late", [MARK_DONE] = "done", [MARK_RECOVERED] = "more"};

enum { FILE_HAS_THREADS = 1 };
enum {
    JOB_FINISHED = 1,
    JOB_IS_TREE = 2,
    JOB_DISAGREES = 4,
    JOB_IS_FILTERED = 8,
    JOB_LACKS_MPI_CALLS = 16,
    JOB_HAS_RELATIVES = 32
};

static void store_fixed(uint8_t *at, uint64_t value, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        at[i] = (uint8_t)(value >> 8 * i);
}

static uint64_t fixed_at(const uint8_t *at, size_t bytes)
{
    uint64_t value = 0;
    while (bytes-- > 0)
        value = value << 8 | at[bytes];
    return value;
}

static void *allocate_for_zstd(void *arena, size_t size)
{
    return arena_ensure(arena, size) ? arena_array(arena, size, 1) : NULL;
}

static void free_with_arena(void *arena, void *memory)
{
    (void)arena, (void)memory;
}

static size_t compress_at(struct arena *arena, int level, struct slice bytes, bool uses_dictionary, uint8_t *packed)
{
    ZSTD_CCtx *context = ZSTD_createCCtx_advanced((ZSTD_customMem){allocate_for_zstd, free_with_arena, arena});
    if (context == NULL)
        arena_fail(arena, ARENA_NO_MEMORY);
    bool small = level != QUICK_LEVEL;
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, level);
    /* Two columns often hold the same long run of irregular values, far apart. */
    if (!small)
        ZSTD_CCtx_setParameter(context, ZSTD_c_enableLongDistanceMatching, 1);
    if (small && uses_dictionary)
        ZSTD_CCtx_refPrefix(context, zstd_dictionary().data, zstd_dictionary().size);
    size_t size = ZSTD_compress2(context, packed, ZSTD_compressBound(bytes.size), bytes.data, bytes.size);
    ZSTD_freeCCtx(context);
    if (ZSTD_isError(size))
        arena_fail(arena, ARENA_NO_MEMORY);
    return size;
}

/* Compresses into `packed`, which needs room for ZSTD_compressBound(). Returns the size of the frame. */
static size_t compress(struct arena *arena, struct slice bytes, bool uses_dictionary, uint8_t *packed)
{
    if (bytes.size > THOROUGH_BYTES) {
        int level = bytes.size > MIDDLE_BYTES ? QUICK_LEVEL : MIDDLE_LEVEL;
        size_t size = compress_at(arena, level, bytes, uses_dictionary, packed);
        if (level == QUICK_LEVEL || size > SMALL_FRAME_BYTES)
            return size;
    }
    return compress_at(arena, THOROUGH_LEVEL, bytes, uses_dictionary, packed);
}

size_t container_compressed_size(struct arena *arena, struct slice bytes, bool uses_dictionary)
{
    return compress(arena, bytes, uses_dictionary, arena_array(arena, ZSTD_compressBound(bytes.size), 1));
}

static void write_section(struct buffer *out, const char tag[4], struct slice bytes)
{
    uint8_t *start = buffer_room(out, SECTION_HEADER_BYTES + ZSTD_compressBound(bytes.size)), *packed = start + 12;
    size_t size = compress(out->arena, bytes, memcmp(tag, "CALL", 4) == 0 || memcmp(tag, "TAIL", 4) == 0, packed);
    memcpy(start, tag, 4);
    store_fixed(start + 4, size, 8);
    store_fixed(packed + size, hash_bytes(start, 12 + size, 0), 8);
    out->size += SECTION_HEADER_BYTES + size;
}

/* The program's name is stored only if the command does not show it, as when its path has a space. */
static const char *program_in_command(struct arena *arena, const char *command)
{
    return basename(arena_string(arena, command, strcspn(command, " ")));
}

struct slice job_process_text(struct arena *arena, const struct job *job)
{
    bool is_named = job->program != NULL && *job->program != '\0';
    return process_text(arena_array(arena, LONGEST_PROGRAM + 1 + LONGEST_COMMAND + 1, 1),
                        is_named ? job->program : program_in_command(arena, job->command), job->command);
}

static void write_job(struct buffer *out, const struct job *job, struct slice calls)
{
    write_unsigned(out, job->ranks);
    write_unsigned(out, (job->finished ? JOB_FINISHED : 0) | (job->is_tree ? JOB_IS_TREE : 0) |
                            (job->ranks_disagree ? JOB_DISAGREES : 0) | (job->is_filtered ? JOB_IS_FILTERED : 0) |
                            (job->lacks_mpi_calls ? JOB_LACKS_MPI_CALLS : 0) |
                            (job->has_relatives ? JOB_HAS_RELATIVES : 0));
    write_unsigned(out, job->start);
    write_unsigned(out, job->length);
    const char *texts[] = {job->command, job->user, job->id, job->tracer_version};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        write_slice(out, (struct slice){(const uint8_t *)texts[i], strnlen(texts[i], LONGEST_TEXT)});
    write_unsigned(out, job->lossy);
    write_unsigned(out, job->run);
    write_unsigned(out, job->uid);
    write_slice(
        out, slice_of_string(job->mounts != NULL ? job->mounts : mounts_in_use(out->arena, job->mount_table, calls)));
    write_unsigned(out, job->loading);
    write_unsigned(out, job->copy_time);
    write_unsigned(out, job->lineage.workflow);
    write_unsigned(out, job->lineage.parent_run);
    write_unsigned(out, job->lineage.parent_process);
    if (job->program != NULL && strcmp(job->program, program_in_command(out->arena, job->command)) != 0)
        write_slice(out, slice_of_string(job->program));
}

static const char *read_string(struct input *input)
{
    struct slice text = read_slice(input);
    limit_check(input->arena, text.size, LONGEST_TEXT, "bytes in a text about the job");
    return arena_string(input->arena, text.data, text.size);
}

/* The section may end after any item from `lossy` on, and later versions may append to it. */
static struct job read_job(const uint8_t *header, struct input input)
{
    struct job job = {.ranks = read_unsigned(&input)};
    limit_check(input.arena, job.ranks, MOST_RANKS, "ranks");
    uint64_t flags = read_unsigned(&input);
    job.finished = flags & JOB_FINISHED;
    job.is_tree = flags & JOB_IS_TREE;
    job.ranks_disagree = flags & JOB_DISAGREES;
    job.is_filtered = flags & JOB_IS_FILTERED;
    job.lacks_mpi_calls = flags & JOB_LACKS_MPI_CALLS;
    job.has_relatives = flags & JOB_HAS_RELATIVES;
    job.start = read_below(&input, INT64_MAX);
    job.length = read_unsigned(&input);
    job.command = read_string(&input);
    job.user = read_string(&input);
    job.id = read_string(&input);
    job.tracer_version = read_string(&input);
    job.lossy = input.at < input.end ? read_unsigned(&input) : 0;
    job.run = input.at < input.end ? read_unsigned(&input) : 0;
    job.uid = input.at < input.end ? read_below(&input, INT64_MAX) : 0;
    job.mounts = input.at < input.end ? read_string(&input) : "";
    job.loading = input.at < input.end ? read_unsigned(&input) : 0;
    job.copy_time = input.at < input.end ? read_below(&input, INT64_MAX) : 0;
    uint64_t *lineage[] = {&job.lineage.workflow, &job.lineage.parent_run, &job.lineage.parent_process};
    for (size_t i = 0; i < COUNT_OF(lineage) && input.at < input.end; i++)
        *lineage[i] = read_unsigned(&input);
    job.program = input.at < input.end ? read_string(&input) : "";
    job.has_threads = fixed_at(header + HEADER_FLAGS, 4) & FILE_HAS_THREADS;
    return job;
}

struct encoding {
    void (*write)(struct buffer *out, const struct encoding *encoding);
    struct blob streams;
    const struct job *job;
    uint64_t rank;
    const char *tag;
    struct stored_contents contents; /* for a file, if there are no streams */
};

static struct blob try_encode(struct arena *arena, const struct encoding *encoding)
{
    jmp_buf jump;
    if (!ARENA_TRY(arena, jump))
        return NO_BLOB;
    struct buffer out = {.arena = arena};
    encoding->write(&out, encoding);
    return blob_move(&out);
}

static struct blob encode(const struct encoding *encoding)
{
    struct arena arena;
    struct blob bytes = arena_open_cached(&arena) ? try_encode(&arena, encoding) : NO_BLOB;
    arena_close_cached(&arena);
    return bytes;
}

static void finish_header(struct buffer *out)
{
    store_fixed(out->data + HEADER_SIZE, out->size, 8);
    store_fixed(out->data + HEADER_CHECKSUM, hash_bytes(out->data, HEADER_CHECKSUM, 0), 8);
}

static void write_file(struct buffer *out, const struct encoding *encoding)
{
    struct stored_contents contents =
        encoding->contents.calls.size > 0 ? encoding->contents : bundle_finish(out->arena, encoding->streams);
    struct buffer job = {.arena = out->arena};
    write_job(&job, encoding->job, contents.calls);
    /* All the room at once, so that a large trace is not copied as it grows. */
    size_t unpacked = job.size + contents.calls.size + contents.timing.size + contents.exact.size;
    buffer_room(out, CONTAINER_HEADER_BYTES + ZSTD_compressBound(unpacked) + 1024);
    out->size = CONTAINER_HEADER_BYTES;
    write_section(out, "JOB ", buffer_slice(&job));
    write_section(out, "CALL", contents.calls);
    if (contents.timing.size > 0)
        write_section(out, "time", contents.timing);
    if (contents.exact.size > 0)
        write_section(out, "xact", contents.exact);
    if (contents.processes.size > 0)
        write_section(out, "proc",
                      process_table_fold(out->arena, contents.processes, job_process_text(out->arena, encoding->job)));

    memcpy(out->data, MAGIC, sizeof MAGIC);
    store_fixed(out->data + HEADER_VERSION, FORMAT_VERSION, 4);
    store_fixed(out->data + HEADER_FLAGS, encoding->job->has_threads ? FILE_HAS_THREADS : 0, 4);
    finish_header(out);
}

struct blob container_encode(const struct job *job, struct blob streams)
{
    return encode(&(struct encoding){write_file, streams, .job = job});
}

struct blob container_encode_contents(const struct job *job, struct stored_contents contents)
{
    return encode(&(struct encoding){write_file, .job = job, .contents = contents});
}

static void write_mark(struct buffer *out, const struct encoding *encoding)
{
    write_section(out, encoding->tag, slice_of_string(""));
}

struct blob container_encode_mark(enum container_mark mark)
{
    return encode(&(struct encoding){.write = write_mark, .tag = MARKS[mark]});
}

static void write_tail(struct buffer *out, const struct encoding *encoding)
{
    struct stored_contents contents = bundle_finish(out->arena, encoding->streams);
    struct buffer tail = {.arena = out->arena};
    write_unsigned(&tail, encoding->rank);
    write_slice(&tail, contents.calls);
    write_slice(&tail, contents.timing);
    write_slice(&tail, contents.exact);
    write_section(out, "TAIL", buffer_slice(&tail));
    if (contents.processes.size > 0)
        write_section(out, "proc", process_table_fold(out->arena, contents.processes, slice_of_string("")));
}

struct blob container_encode_tail(uint64_t rank, struct blob streams)
{
    return encode(&(struct encoding){write_tail, streams, .rank = rank});
}

bool container_has_magic(struct slice start)
{
    return start.size > 0 && memcmp(start.data, MAGIC, smaller(start.size, sizeof MAGIC)) == 0;
}

static int check_header(struct arena *arena, struct slice bytes)
{
    if (!container_has_magic(bytes))
        arena_fail(arena, bytes.size == 0 ? "not a Rondo trace: the file is empty" : "not a Rondo trace");
    if (bytes.size < CONTAINER_HEADER_BYTES)
        arena_fail(arena, "the trace is truncated within its header");
    /* A newer version may lay out the rest of the header differently, so this check comes before the checksum. */
    uint64_t version = fixed_at(bytes.data + HEADER_VERSION, 4), size = fixed_at(bytes.data + HEADER_SIZE, 8);
    if (version > FORMAT_VERSION)
        arena_fail_format(arena,
                          "the trace has format version %u, newer than the %d that this Rondo reads; upgrade Rondo",
                          (unsigned)version, FORMAT_VERSION);
    if (version == 0 || fixed_at(bytes.data + HEADER_CHECKSUM, 8) != hash_bytes(bytes.data, HEADER_CHECKSUM, 0))
        arena_fail(arena, "the trace is damaged: wrong checksum in its header");
    if (bytes.size < size)
        arena_fail_format(arena, "the trace is truncated: %zu of %" PRIu64 " bytes", bytes.size, size);
    return (int)version;
}

struct decoding {
    struct arena *arena;
    ZSTD_DCtx *context;
    size_t room; /* how many more bytes may be decompressed */
    struct trace_file file;
    struct slice job;
};

static struct decoding begin_decoding(struct arena *arena, size_t room)
{
    ZSTD_DCtx *context = ZSTD_createDCtx_advanced((ZSTD_customMem){allocate_for_zstd, free_with_arena, arena});
    if (context == NULL)
        arena_fail(arena, ARENA_NO_MEMORY);
    return (struct decoding){arena, context, .room = room == 0 ? SIZE_MAX : room};
}

static struct slice decompress(struct decoding *decoding, struct slice packed)
{
    struct arena *arena = decoding->arena;
    unsigned long long size = ZSTD_getFrameContentSize(packed.data, packed.size);
    if (size >= ZSTD_CONTENTSIZE_ERROR)
        arena_fail(arena, "the trace is damaged: a section has no valid size");
    if (size > decoding->room)
        arena_fail_format(arena,
                          "the trace is past a limit: a section decompresses to %llu bytes, and the file's size allows "
                          "%zu; if you trust it, set RONDO_TRUST=1",
                          size, decoding->room);
    decoding->room -= size;
    uint8_t *bytes = arena_array(arena, size, 1);
    if (ZSTD_decompress_usingDict(decoding->context, bytes, size, packed.data, packed.size, zstd_dictionary().data,
                                  zstd_dictionary().size) != size)
        arena_fail(arena, "the trace is damaged: a section does not decompress");
    return (struct slice){bytes, size};
}

static struct job try_to_decode_job(struct arena *arena, struct slice start)
{
    jmp_buf jump;
    if (!ARENA_TRY(arena, jump))
        return (struct job){0};
    struct decoding decoding = begin_decoding(arena, (size_t)8 * LONGEST_TEXT);
    struct input input = input_of(arena, start);
    const uint8_t *header = read_bytes(&input, CONTAINER_HEADER_BYTES + 12).data + CONTAINER_HEADER_BYTES;
    if (!container_has_magic(start) || memcmp(header, "JOB ", 4) != 0)
        input_damaged(&input);
    struct slice job = decompress(&decoding, read_bytes(&input, fixed_at(header + 4, 8)));
    struct trace_file file = {(int)fixed_at(start.data + HEADER_VERSION, 4),
                              .job = read_job(start.data, input_of(arena, job))};
    version1_migrate(arena, &file, fixed_at(start.data + HEADER_SIZE, 8));
    return file.job;
}

struct job container_decode_job(struct slice start)
{
    struct arena arena;
    struct job job = arena_open_cached(&arena) ? try_to_decode_job(&arena, start) : (struct job){0};
    arena_close_cached(&arena);
    job.command = job.user = job.id = job.tracer_version = job.mounts = job.program = "";
    return job;
}

static struct tail read_tail(struct input input)
{
    struct tail tail = {.rank = read_unsigned(&input)};
    tail.contents.calls = read_slice(&input);
    tail.contents.timing = read_slice(&input);
    tail.contents.exact = read_slice(&input);
    return tail;
}

static void take_section(struct decoding *decoding, const uint8_t *tag, struct slice packed)
{
    struct trace_file *file = &decoding->file;
    size_t stored = SECTION_HEADER_BYTES + packed.size, unused = 0;
    const struct {
        const char *tag;
        struct slice *bytes;
        size_t *total;
    } single[] = {{"JOB ", &decoding->job, &unused},
                  {"CALL", &file->contents.calls, &file->calls_bytes},
                  {"time", &file->contents.timing, &file->timing_bytes},
                  {"xact", &file->contents.exact, &file->timing_bytes}};
    for (size_t i = 0; i < COUNT_OF(single); i++) {
        if (memcmp(tag, single[i].tag, 4) == 0 && single[i].bytes->data == NULL) {
            *single[i].bytes = decompress(decoding, packed);
            *single[i].total += stored;
            return;
        }
    }
    if (memcmp(tag, "TAIL", 4) == 0) {
        struct tail tail = read_tail(input_of(decoding->arena, decompress(decoding, packed)));
        *VECTOR_PUSH(decoding->arena, &file->tails, struct tail) = tail;
        file->calls_bytes += stored;
    } else if (memcmp(tag, "proc", 4) == 0) {
        struct slice table = decompress(decoding, packed);
        *VECTOR_PUSH(decoding->arena, &file->process_tables, struct slice) = table;
    } else if (tag[0] < 'a' || tag[0] > 'z') {
        arena_fail(decoding->arena, "the trace has a section that only a newer Rondo reads; upgrade Rondo");
    }
    file->late_marks += memcmp(tag, MARKS[MARK_LATE], 4) == 0;
    file->done_marks += memcmp(tag, MARKS[MARK_DONE], 4) == 0;
}

/* Iterates over a file's valid sections. Damage in the appended part loses only the sections that it touches. */
struct section_walk {
    struct arena *arena;
    struct slice bytes;
    size_t at;
    size_t hash_budget; /* bytes that may still be hashed in vain; a forged file could demand a hash at every offset */
    bool has_damage;
};

static struct section_walk begin_sections(struct arena *arena, struct slice bytes)
{
    return (struct section_walk){arena, bytes, CONTAINER_HEADER_BYTES, 4 * bytes.size, false};
}

/* Returns the next section, or a slice whose data is NULL after the last. */
static struct slice next_section(struct section_walk *walk)
{
    for (; walk->at < walk->bytes.size; walk->at++, walk->has_damage = true) {
        const uint8_t *start = walk->bytes.data + walk->at;
        size_t left = walk->bytes.size - walk->at, size = left < SECTION_HEADER_BYTES ? 0 : fixed_at(start + 4, 8);
        bool fits = left >= SECTION_HEADER_BYTES && size <= left - SECTION_HEADER_BYTES;
        bool is_appended = walk->at >= fixed_at(walk->bytes.data + HEADER_SIZE, 8);
        if (is_appended &&
            (!fits || size > walk->hash_budget || size < 4 || fixed_at(start + 12, 4) != ZSTD_MAGICNUMBER))
            continue;
        if (fits && fixed_at(start + 12 + size, 8) == hash_bytes(start, 12 + size, 0)) {
            walk->at += SECTION_HEADER_BYTES + size;
            return (struct slice){start, SECTION_HEADER_BYTES + size};
        }
        if (!is_appended)
            arena_fail(walk->arena, fits ? "the trace is damaged: wrong checksum in a section"
                                         : "the trace is damaged: a section runs past the end of the file");
        walk->hash_budget -= size;
    }
    return (struct slice){NULL, 0};
}

void container_copy_valid_sections(struct slice bytes, struct buffer *out)
{
    check_header(out->arena, bytes);
    write_bytes(out, bytes.data, CONTAINER_HEADER_BYTES);
    struct section_walk walk = begin_sections(out->arena, bytes);
    for (struct slice section;
         (section = next_section(&walk)).data != NULL && memcmp(section.data, MARKS[MARK_RECOVERED], 4) != 0;)
        write_bytes(out, section.data, section.size);
}

struct slice container_replace(struct arena *arena, struct slice bytes, struct slice calls, struct slice exact)
{
    check_header(arena, bytes);
    struct buffer out = {.arena = arena};
    write_bytes(&out, bytes.data, CONTAINER_HEADER_BYTES);
    struct section_walk walk = begin_sections(arena, bytes);
    while (walk.at < fixed_at(bytes.data + HEADER_SIZE, 8)) {
        struct slice section = next_section(&walk);
        if (section.data == NULL)
            arena_fail_damaged(arena);
        if (memcmp(section.data, "CALL", 4) == 0)
            write_section(&out, "CALL", calls);
        else if (memcmp(section.data, "xact", 4) == 0)
            write_section(&out, "xact", exact);
        else
            write_bytes(&out, section.data, section.size);
    }
    finish_header(&out);
    write_bytes(&out, bytes.data + walk.at, bytes.size - walk.at);
    return buffer_slice(&out);
}

struct trace_file container_decode(struct arena *arena, struct slice bytes)
{
    return container_decode_part(arena, bytes, bytes.size);
}

struct trace_file container_decode_part(struct arena *arena, struct slice bytes, uint64_t file_size)
{
    int version = check_header(arena, bytes);
    struct vector sections = {0};
    struct section_walk walk = begin_sections(arena, bytes);
    for (struct slice section; (section = next_section(&walk)).data != NULL;)
        *VECTOR_PUSH(arena, &sections, struct slice) = section;
    struct decoding decoding = begin_decoding(arena, memory_limit(MEMORY_FOR_SECTIONS, file_size));
    struct trace_file *file = &decoding.file;
    *file = (struct trace_file){.version = version, .has_damaged_tail = walk.has_damage};
    for (size_t i = 0; i < sections.count; i++) {
        struct slice section = VECTOR_ITEMS(arena, &sections, struct slice)[i];
        take_section(&decoding, section.data, (struct slice){section.data + 12, section.size - SECTION_HEADER_BYTES});
    }
    if (decoding.job.data == NULL || file->contents.calls.data == NULL)
        arena_fail(arena, "the trace is damaged: a section is missing");
    file->job = read_job(bytes.data, input_of(arena, decoding.job));
    version1_migrate(arena, file, fixed_at(bytes.data + HEADER_SIZE, 8));
    file->lacks_tail = walk.has_damage || file->late_marks > file->done_marks;
    file->ranks = file->job.ranks;
    for (size_t i = 0; i < file->tails.count; i++)
        file->ranks = larger(file->ranks, VECTOR_ITEMS(arena, &file->tails, struct tail)[i].rank + 1);
    if (!file->job.is_tree && file->ranks > file->job.ranks)
        arena_fail(arena, "the trace is damaged: it has late calls of a rank that the job did not have");
    limit_check(arena, file->ranks, MOST_RANKS, "ranks");
    return *file;
}
