#include "compress/bundle.h"

#include <sys/mman.h>

struct bundle bundle_make(size_t size)
{
    void *data = mmap(NULL, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return data == MAP_FAILED ? NO_BUNDLE : (struct bundle){data, size};
}

struct bundle bundle_move(struct buffer *buffer)
{
    enum { PIECE = 1 << 20 };
    struct bundle bundle = bundle_make(buffer->size);
    for (size_t at = 0, size; at < bundle.size; at += size) {
        size = smaller(bundle.size - at, PIECE - (uintptr_t)(buffer->data + at) % PIECE);
        memcpy(bundle.data + at, buffer->data + at, size);
        if (size == PIECE)
            madvise(buffer->data + at, PIECE, MADV_DONTNEED);
    }
    return bundle;
}

void bundle_free(struct bundle bundle)
{
    if (bundle.data != NULL)
        munmap(bundle.data, bundle.size + 1);
}
