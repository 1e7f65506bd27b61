/* Lets a test build or inspect the bytes of a trace. It reads standard input and writes standard output.
 *
 *   repack_trace unpack   turns a trace into the unpacked form of unpacked_trace.h
 *   repack_trace pack     does the reverse
 *   repack_trace seal     corrects a trace's checksums */
#include "fuzz.h"
#include "unpacked_trace.h"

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
        seal_trace(in.data, in.size);
    else
        out = (strcmp(argv[1], "pack") == 0 ? pack_trace : unpack_trace)(&arena, out);
    return fwrite(out.data, 1, out.size, stdout) == out.size ? EXIT_SUCCESS : EXIT_FAILURE;
}
