#include "wrap/posix/capture_async.h"

#include "base/raw_syscalls.h"

/* Before glibc 2.34 the aio functions are in librt. The hooks define them all, so without a reference to another of its
 * names a link with --as-needed would leave that library out. */
__attribute__((used)) static void (*const needs_librt)(const struct aioinit *) = aio_init;

struct transfer capture_transfer(struct call *call, const struct aiocb *request)
{
    struct transfer transfer = {-1, 0, 0};
    if (request != NULL)
        transfer = (struct transfer){request->aio_fildes, (int64_t)request->aio_nbytes, request->aio_offset};
    capture_fd(call, transfer.fd);
    return transfer;
}

struct transfer capture_awaited(struct call *call, const struct aiocb *const *list, int count)
{
    for (int i = 0; i < count; i++)
        if (list[i] != NULL && descriptor_get(list[i]->aio_fildes).state == DESCRIPTOR_RECORDED)
            return capture_transfer(call, list[i]);
    return capture_transfer(call, NULL);
}

int64_t transfer_bytes(const struct call *call, struct transfer transfer, bool reads)
{
    struct stat status;
    if (!call->ok || !call->wanted)
        return 0;
    if (!reads || raw_stat(transfer.fd, "", &status) != 0 || !S_ISREG(status.st_mode))
        return transfer.count;
    return status.st_size <= transfer.offset
               ? 0
               : (int64_t)smaller((uint64_t)transfer.count, (uint64_t)(status.st_size - transfer.offset));
}

/* The requests are recorded before the real call, while nothing can have freed them. */
int transfer_list(listing_function *real, int mode, void *list, int count, void *event, const void *caller)
{
    struct aiocb *const *requests = list;
    for (int i = 0; i < count && (mode == LIO_WAIT || mode == LIO_NOWAIT); i++) {
        if (requests[i] != NULL && requests[i]->aio_lio_opcode == LIO_READ)
            note_listed_read(requests[i], mode, 0, caller);
        else if (requests[i] != NULL && requests[i]->aio_lio_opcode == LIO_WRITE)
            note_listed_write(requests[i], mode, 0, caller);
    }
    return real(mode, list, count, event);
}

int64_t track_source(struct call *call, int fd)
{
    struct descriptor source = descriptor_get(fd);
    /* The source's position has already moved, before the call that accounts for it is recorded. */
    capture_unseen_use(fd);
    if (source.state == DESCRIPTOR_RECORDED && (tracer.keeps_order || call->thread->order.is_idle))
        order_read_from(call, source.file);
    return encode_descriptor(fd);
}
