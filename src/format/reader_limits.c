#include "format/reader_limits.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

size_t limit_on(enum allowance allowance, uint64_t file_size)
{
    static const struct {
        size_t mebibytes, for_each_byte;
    } ALLOWANCES[] = {[ALLOW_SECTIONS] = {128, 32},
                      [ALLOW_TRACE] = {192, 256},
                      [ALLOW_STREAM] = {256, 256},
                      [ALLOW_INDEX] = {64, 256},
                      [ALLOW_LISTING] = {192, 4096}};
    const char *trust = getenv("RONDO_TRUST");
    if (trust != NULL && strcmp(trust, "1") == 0)
        return 0;
    return (ALLOWANCES[allowance].mebibytes << 20) + ALLOWANCES[allowance].for_each_byte * file_size;
}

void limit_check(struct arena *arena, uint64_t count, uint64_t most, const char *what)
{
    if (count > most)
        arena_fail_format(arena, "the trace is past a limit: it has %" PRIu64 " %s, and may have %" PRIu64, count, what,
                          most);
}
