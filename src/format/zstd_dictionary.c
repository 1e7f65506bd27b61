#include "format/zstd_dictionary.h"

#include "base/embed_file.h"

EMBED_FILE(rondo_dictionary, "src/format/zstd_dictionary.txt");

struct slice zstd_dictionary(void)
{
    return (struct slice){rondo_dictionary, (uintptr_t)rondo_dictionary_end - (uintptr_t)rondo_dictionary};
}
