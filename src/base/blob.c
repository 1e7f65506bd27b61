#include "base/blob.h"

#include "base/mmap_pages.h"

struct blob blob_make(size_t size)
{
    void *data = pages_map(NULL, size + 1, PROT_READ | PROT_WRITE, 0);
    return data == NULL ? NO_BUNDLE : (struct blob){data, size};
}

struct blob blob_move(struct buffer *buffer)
{
    enum { PIECE = 1 << 20 };
    struct blob bundle = blob_make(buffer->size);
    for (size_t at = 0, size; at < bundle.size; at += size) {
        size = smaller(bundle.size - at, PIECE - (uintptr_t)(buffer->data + at) % PIECE);
        memcpy(bundle.data + at, buffer->data + at, size);
        if (size == PIECE)
            madvise(buffer->data + at, PIECE, MADV_DONTNEED);
    }
    return bundle;
}

void blob_free(struct blob bundle)
{
    if (bundle.data != NULL)
        pages_unmap(bundle.data, bundle.size + 1);
}
