/* Fuzzes the reader. An input is a trace file as it is, a trace file whose checksums are corrected first, or the
 * unpacked form of a trace. */
#include "format/container.h"
#include "fuzz.h"
#include "read_every_way.h"
#include "rondo/trace.h"
#include "unpacked_trace.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct arena arena;
    jmp_buf jump;
    REQUIRE(arena.base != NULL || arena_open(&arena, false));
    if (!ARENA_TRY(&arena, jump))
        abort();
    arena_reset(&arena);
    struct slice input = {data, size};
    if (container_has_magic(input)) {
        uint8_t *sealed = arena_copy(&arena, data, size);
        seal_trace(sealed, size);
        rondo_close(rondo_open_memory(data, size, NULL));
        input.data = sealed;
    } else {
        input = pack_trace(&arena, input);
    }
    read_every_way(input);
    return 0;
}
