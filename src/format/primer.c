#include "format/primer.h"

#include "format/embed.h"

EMBED_FILE(rondo_primer, "src/format/primer.txt");

struct slice primer(void)
{
    return (struct slice){rondo_primer, (uintptr_t)rondo_primer_end - (uintptr_t)rondo_primer};
}
