/* Fuzzes the recovery of a journal, and reads the resulting trace. */
#include "format/container.h"
#include "fuzz.h"
#include "read_every_way.h"
#include "recover/journal_sources.h"

/* A journal's parts refer to each other by offset, and most of it is zeros. So this mutator never inserts or deletes
 * bytes inside it, but changes words that are near non-zero ones. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    enum { ATTEMPTS = 200 };
    static const uint8_t ZEROS[8];
    size_t words = size / 8, at = 0;
    (void)room;
    if (words < 4)
        return size;
    for (int i = 0; i < ATTEMPTS && (i == 0 || memcmp(data + at, ZEROS, 8) == 0); i++)
        at = (size_t)rand_r(&seed) % (words - 3) * 8; /* NOLINT(cert-msc30-c) */
    at += (size_t)rand_r(&seed) % 4 * 4;
    if (rand_r(&seed) % 4 == 0)
        data[at] += rand_r(&seed) % 2 * 2 - 1;
    else
        LLVMFuzzerMutate(data + at, 8, 8);
    return rand_r(&seed) % 500 == 0 ? at : size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *problem = NULL;
    uint8_t *copy = malloc(size + 1);
    REQUIRE(copy != NULL);
    struct export_request request = {.clock = {.job_length = 1e9}, .is_last = true};
    struct blob streams = sources_export_bytes((struct blob){memcpy(copy, data, size), size}, request, &problem);
    REQUIRE((streams.data == NULL) == (problem != NULL));
    free(copy);
    if (streams.data == NULL)
        return 0;
    struct blob file =
        container_encode(&(struct job){1, false, 0, 1000000000, "", "", "", "", .is_tree = true}, streams);
    if (file.data != NULL)
        read_every_way(blob_slice(file));
    blob_free(file);
    blob_free(streams);
    return 0;
}
