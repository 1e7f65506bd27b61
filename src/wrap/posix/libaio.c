#include "wrap/posix/libaio.h"

#include "base/blob.h"
#include "wrap/interpose/loaded_modules.h"

#include <errno.h>
#include <linux/aio_abi.h>
#include <sys/uio.h>

/* libaio's functions return a negative errno on failure. */
typedef int submit_function(void *context, long count, struct iocb **requests);
typedef int reap_function(void *context, long least, long most, struct io_event *events, void *timeout, void *signals);

static struct {
    submit_function *_Atomic submit;
    reap_function *_Atomic reap, *_Atomic reap_masked;
} real;

struct libaio_call {
    void *context, *items, *timeout, *signals;
    long least, count;
    reap_function *reap;
    bool is_made;
    int result;
};

/* A copy of a request from before the call, since another thread may then reap the request and reuse it. */
struct request {
    int operation, fd;
    size_t size;
    off_t offset;
};

static struct request request_of(const struct iocb *block)
{
    if (block == NULL)
        return (struct request){IOCB_CMD_NOOP, -1, 0, 0};
    struct request request = {block->aio_lio_opcode, (int)block->aio_fildes, block->aio_nbytes, block->aio_offset};
    const struct iovec *vector = (const void *)(uintptr_t)block->aio_buf;
    if (request.operation != IOCB_CMD_PREADV && request.operation != IOCB_CMD_PWRITEV)
        return request;
    request.size = 0;
    for (size_t i = 0; vector != NULL && i < block->aio_nbytes && block->aio_nbytes <= UIO_MAXIOV; i++)
        request.size += vector[i].iov_len;
    return request;
}

static int as_posix(int result)
{
    errno = result < 0 ? -result : errno;
    return result < 0 ? -1 : result;
}

int libaio_submit(const struct aiocb *request, struct libaio_call *call)
{
    (void)request;
    if (!call->is_made)
        call->result = real.submit(call->context, call->count, call->items);
    call->is_made = true;
    return as_posix(call->result < 0 ? call->result : 0);
}

static void record(struct request request, struct libaio_call *call, const void *caller)
{
    struct aiocb block = {.aio_fildes = request.fd, .aio_nbytes = request.size, .aio_offset = request.offset};
    if (request.operation == IOCB_CMD_PREAD || request.operation == IOCB_CMD_PREADV)
        note_libaio_read(&block, call, 0, caller);
    else if (request.operation == IOCB_CMD_PWRITE || request.operation == IOCB_CMD_PWRITEV)
        note_libaio_write(&block, call, 0, caller);
    else if (request.operation == IOCB_CMD_FSYNC || request.operation == IOCB_CMD_FDSYNC)
        note_libaio_sync(&block, call, 0, caller);
    else
        libaio_submit(&block, call);
}

static int submit(void *context, long count, struct iocb **blocks)
{
    enum { FEW = 8, MOST = 1 << 20 };
    if (count <= 0 || count > MOST || blocks == NULL)
        return real.submit(context, count, blocks);
    int error = errno;
    struct request few[FEW];
    struct blob many = count > FEW ? blob_make((size_t)count * sizeof *few) : NO_BLOB;
    struct request *requests = many.data != NULL ? (struct request *)many.data : few;
    long copied = many.data != NULL || count < FEW ? count : FEW;
    for (long i = 0; i < copied; i++)
        requests[i] = request_of(blocks[i]);
    struct libaio_call call = {.context = context, .items = (void *)blocks, .count = count};
    for (long i = 0; i == 0 || i < call.result; i++)
        record(i < copied ? requests[i] : request_of(blocks[i]), &call, __builtin_return_address(0));
    blob_free(many);
    errno = error;
    return call.result;
}

int libaio_reap(struct libaio_call *call)
{
    call->result = call->reap(call->context, call->least, call->count, call->items, call->timeout, call->signals);
    return as_posix(call->result);
}

int libaio_reaped_fd(const struct libaio_call *call)
{
    const struct io_event *first = call->items;
    return call->result > 0 && first->obj != 0 ? (int)((const struct iocb *)(uintptr_t)first->obj)->aio_fildes : -1;
}

static int reap_by(struct libaio_call call, const void *caller)
{
    int error = errno;
    note_libaio_reap(&call, 0, caller);
    errno = error;
    return call.result;
}

static int reap(void *context, long least, long most, struct io_event *events, void *timeout)
{
    return reap_by((struct libaio_call){context, events, timeout, NULL, least, most, .reap = real.reap},
                   __builtin_return_address(0));
}

static int reap_masked(void *context, long least, long most, struct io_event *events, void *timeout, void *signals)
{
    return reap_by((struct libaio_call){context, events, timeout, signals, least, most, .reap = real.reap_masked},
                   __builtin_return_address(0));
}

/* Some programs have their own functions with libaio's names. Those are left alone. */
bool libaio_find(void)
{
    loaded_module module;
    if (symbols_after("io_queue_init", &module).address == NULL)
        return false;
    real.submit = module_symbol(&module, "io_submit");
    real.reap = module_symbol(&module, "io_getevents");
    real.reap_masked = module_symbol(&module, "io_pgetevents");
    return real.submit != NULL && real.reap != NULL && symbols_before("io_submit", NULL).address == NULL &&
           symbols_after("io_submit", NULL).address == (void *)real.submit;
}

void *libaio_stub_named(const char *name)
{
    return strcmp(name, "io_submit") == 0                                   ? (void *)submit
           : strcmp(name, "io_getevents") == 0                              ? (void *)reap
           : strcmp(name, "io_pgetevents") == 0 && real.reap_masked != NULL ? (void *)reap_masked
                                                                            : NULL;
}
