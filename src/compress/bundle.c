#include "compress/bundle.h"

#include <sys/mman.h>

struct bundle bundle_make(size_t size)
{
    void *data = mmap(NULL, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return data == MAP_FAILED ? NO_BUNDLE : (struct bundle){data, size};
}

struct bundle bundle_copy(struct slice bytes)
{
    struct bundle bundle = bundle_make(bytes.size);
    if (bundle.size > 0)
        memcpy(bundle.data, bytes.data, bytes.size);
    return bundle;
}

void bundle_free(struct bundle bundle)
{
    if (bundle.data != NULL)
        munmap(bundle.data, bundle.size + 1);
}
