/* forge pack|unpack|seal: changes standard input between a trace and its open form, or mends a trace's checksums. */
#include "fuzz.h"
#include "sections.h"

int main(int argc, char **argv)
{
    enum { PIECE = 1 << 16 };
    static struct arena arena;
    jmp_buf jump;
    REQUIRE(argc == 2 && arena_open(&arena, false));
    if (!ARENA_TRY(&arena, jump))
        return EXIT_FAILURE;
    struct buffer in = {.arena = &arena};
    while (!feof(stdin) && !ferror(stdin)) {
        size_t got = fread(buffer_room(&in, PIECE), 1, PIECE, stdin);
        in.size += got;
    }
    struct slice out = buffer_slice(&in);
    if (strcmp(argv[1], "seal") == 0)
        sections_seal(in.data, in.size);
    else
        out = (strcmp(argv[1], "pack") == 0 ? sections_pack : sections_unpack)(&arena, out);
    return fwrite(out.data, 1, out.size, stdout) == out.size ? EXIT_SUCCESS : EXIT_FAILURE;
}
