#include "format/primer.h"

__asm__(".pushsection .rodata\n"
        ".local rondo_primer, rondo_primer_end\n"
        "rondo_primer: .incbin \"src/format/primer.txt\"\n"
        "rondo_primer_end:\n"
        ".popsection");
extern const uint8_t rondo_primer[] __attribute__((visibility("hidden")));
extern const uint8_t rondo_primer_end[] __attribute__((visibility("hidden")));

struct slice primer(void)
{
    return (struct slice){rondo_primer, (uintptr_t)rondo_primer_end - (uintptr_t)rondo_primer};
}
