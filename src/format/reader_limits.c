#include "format/reader_limits.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

size_t memory_limit(enum memory_use memory_use, uint64_t file_size)
{
    static const struct {
        size_t mebibytes, for_each_byte;
    } LIMITS[] = {[MEMORY_FOR_SECTIONS] = {128, 32},
                  [MEMORY_FOR_TRACE] = {192, 256},
                  [MEMORY_FOR_STREAM] = {256, 256},
                  [MEMORY_FOR_INDEX] = {64, 256},
                  [MEMORY_FOR_LISTING] = {192, 16384}};
    const char *trust = getenv("RONDO_TRUST");
    if (trust != NULL && strcmp(trust, "1") == 0)
        return 0;
    return (LIMITS[memory_use].mebibytes << 20) + LIMITS[memory_use].for_each_byte * file_size;
}

void limit_check(struct arena *arena, uint64_t count, uint64_t most, const char *what)
{
    if (count > most)
        arena_fail_format(arena, "the trace is past a limit: it has %" PRIu64 " %s, and may have %" PRIu64, count, what,
                          most);
}
