#include "base/blob.h"

#include "base/mmap_pages.h"

struct blob blob_make(size_t size)
{
    void *data = pages_map(NULL, size + 1, PROT_READ | PROT_WRITE, 0);
    return data == NULL ? NO_BLOB : (struct blob){data, size};
}

struct blob blob_move(struct buffer *buffer)
{
    enum { PIECE = 1 << 20 };
    struct blob blob = blob_make(buffer->size);
    for (size_t at = 0, size; at < blob.size; at += size) {
        size = smaller(blob.size - at, PIECE - (uintptr_t)(buffer->data + at) % PIECE);
        memcpy(blob.data + at, buffer->data + at, size);
        if (size == PIECE)
            madvise(buffer->data + at, PIECE, MADV_DONTNEED);
    }
    return blob;
}

void blob_free(struct blob blob)
{
    if (blob.data != NULL)
        pages_unmap(blob.data, blob.size + 1);
}
