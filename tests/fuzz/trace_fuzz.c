/* Fuzzes the reader, with trace files as they are, with their checksums mended, and in their open form. */
#include "exercise.h"
#include "format/container.h"
#include "fuzz.h"
#include "rondo/trace.h"
#include "sections.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct arena arena;
    jmp_buf jump;
    REQUIRE(arena.base != NULL || arena_open(&arena, false));
    if (!ARENA_TRY(&arena, jump))
        abort();
    arena_reset(&arena);
    struct slice input = {data, size};
    if (file_has_magic(input)) {
        uint8_t *sealed = arena_copy(&arena, data, size);
        sections_seal(sealed, size);
        rondo_close(rondo_open_memory(data, size, NULL));
        input.data = sealed;
    } else {
        input = sections_pack(&arena, input);
    }
    exercise_trace(input);
    return 0;
}
