#include "unpacked_trace.h"

#include "base/hash_table.h"
#include "format/container.h"
#include "format/zstd_dictionary.h"

#include <endian.h>
#include <zstd.h>

#define MARK "\n##"

enum { MARK_BYTES = 3, TAG_BYTES = 4, HEAD_BYTES = 12, CHECKSUM_BYTES = 8 };

static void store(uint8_t *at, uint64_t value)
{
    memcpy(at, &(uint64_t){htole64(value)}, sizeof value);
}

static uint64_t stored_size(const uint8_t *section)
{
    uint64_t size;
    memcpy(&size, section + TAG_BYTES, sizeof size);
    return le64toh(size);
}

void seal_trace(uint8_t *file, size_t size)
{
    if (size >= CONTAINER_HEADER_BYTES)
        store(file + 24, hash_bytes(file, 24, 0));
    for (size_t at = CONTAINER_HEADER_BYTES; at + HEAD_BYTES + CHECKSUM_BYTES <= size; at += CHECKSUM_BYTES) {
        if (stored_size(file + at) > size - at - HEAD_BYTES - CHECKSUM_BYTES)
            return;
        size_t covered = HEAD_BYTES + stored_size(file + at);
        store(file + at + covered, hash_bytes(file + at, covered, 0));
        at += covered;
    }
}

struct slice pack_trace(struct arena *arena, struct slice open)
{
    static const uint8_t HEADER[CONTAINER_HEADER_BYTES] = "\x89RONDO\r\n\1";
    struct buffer out = {.arena = arena};
    write_bytes(&out, HEADER, sizeof HEADER);
    for (const uint8_t *at = open.data, *end = at + open.size, *next; end - at >= MARK_BYTES + TAG_BYTES; at = next) {
        const uint8_t *content = at + MARK_BYTES + TAG_BYTES;
        next = memmem(content, (size_t)(end - content), MARK, MARK_BYTES);
        next = next == NULL ? end : next;
        size_t size = (size_t)(next - content), room = ZSTD_compressBound(size);
        uint8_t *section = buffer_room(&out, HEAD_BYTES + room + CHECKSUM_BYTES);
        memcpy(section, at + MARK_BYTES, TAG_BYTES);
        store(section + TAG_BYTES, ZSTD_compress(section + HEAD_BYTES, room, content, size, -5));
        out.size += HEAD_BYTES + stored_size(section) + CHECKSUM_BYTES;
    }
    store(out.data + 16, out.size);
    seal_trace(out.data, out.size);
    return buffer_slice(&out);
}

struct slice unpack_trace(struct arena *arena, struct slice file)
{
    struct buffer out = {.arena = arena};
    ZSTD_DCtx *context = ZSTD_createDCtx();
    for (const uint8_t *at = file.data + CONTAINER_HEADER_BYTES; at < file.data + file.size;
         at += HEAD_BYTES + stored_size(at) + CHECKSUM_BYTES) {
        size_t size = ZSTD_getFrameContentSize(at + HEAD_BYTES, stored_size(at));
        write_bytes(&out, MARK, MARK_BYTES);
        write_bytes(&out, at, TAG_BYTES);
        ZSTD_decompress_usingDict(context, buffer_room(&out, size), size, at + HEAD_BYTES, stored_size(at),
                                  zstd_dictionary().data, zstd_dictionary().size);
        out.size += size;
    }
    ZSTD_freeDCtx(context);
    return buffer_slice(&out);
}
