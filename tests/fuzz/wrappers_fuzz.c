/* Fuzzes the table of traced functions, through to the sources that are generated from it. It runs in the root of the
 * repository, and writes in TMPDIR. */
#include "fuzz.h"
#include "gen/generate.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct table kinds;
    REQUIRE(getenv("TMPDIR") != NULL && (kinds.forms != NULL || read_kinds("src/gen/kinds.def", &kinds)));
    generate(&kinds, file_holding(data, size), getenv("TMPDIR"), NULL);
    return 0;
}
