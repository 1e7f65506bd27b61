#include "compress/bundle.h"

#include "compress/pages.h"

struct bundle bundle_make(size_t size)
{
    void *data = pages_map(NULL, size + 1, PROT_READ | PROT_WRITE, 0);
    return data == NULL ? NO_BUNDLE : (struct bundle){data, size};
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
        pages_unmap(bundle.data, bundle.size + 1);
}
