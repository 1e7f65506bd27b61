#include "replay/posix/aio_and_copies.h"

#include "replay/payload_buffers.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { COPY_PIECE = 1 << 20, MOST_FORGOTTEN = 4096, MOST_SUBMITTED = 1024, EVENTS_AT_ONCE = 64 };

struct transfer {
    struct aiocb request;
    bool is_submitted; /* by io_submit, not by POSIX AIO */
    const struct open_files *files;
    int64_t slot;
    struct pooled_buffer *pooled; /* hold its data and this structure */
    struct transfer *next;
};

/* Reads glibc's field, because a tool would take a call of aio_error() for one of the job's. */
static bool is_under_way(const struct aiocb *request)
{
    return __atomic_load_n(&request->__error_code, __ATOMIC_ACQUIRE) == EINPROGRESS;
}

static void release(struct replay *replay, struct transfer **link)
{
    struct transfer *transfer = *link;
    *link = transfer->next;
    replay->process->transfer_count--;
    pool_return(replay, &(struct pooled_buffer *){transfer->pooled});
}

/* Frees old transfers, since a job need not ask for their outcome. */
static void release_forgotten(struct replay *replay)
{
    struct transfer **oldest = &replay->process->transfers;
    while (replay->process->transfer_count > MOST_FORGOTTEN && !is_under_way(&(*oldest)->request))
        release(replay, oldest);
}

struct aiocb *replay_new_transfer(struct replay *replay, const rondo_arg *file, int64_t count, int64_t offset)
{
    int fd = replay_fd(replay, file);
    struct pooled_buffer *pooled = NULL;
    release_forgotten(replay);
    void *buffer = role_is(replay->call, "read") ? pool_take(replay, &pooled, (size_t)count)
                                                 : replay_bytes(replay, BUFFER_SENT, (uint64_t)count);
    struct transfer *transfer = pool_take(replay, &pooled, sizeof *transfer), **link = &replay->process->transfers;
    *transfer = (struct transfer){{.aio_fildes = fd,
                                   .aio_buf = buffer,
                                   .aio_nbytes = (size_t)count,
                                   .aio_offset = offset,
                                   .aio_sigevent.sigev_notify = SIGEV_NONE},
                                  false,
                                  replay->files,
                                  file->value,
                                  pooled,
                                  NULL};
    while (*link != NULL)
        link = &(*link)->next;
    *link = transfer;
    replay->process->transfer_count++;
    return &transfer->request;
}

struct aiocb *replay_find_transfer(struct replay *replay, int64_t slot, int64_t offset)
{
    for (struct transfer *transfer = replay->process->transfers; transfer != NULL; transfer = transfer->next)
        if (transfer->files == replay->files && transfer->slot == slot && transfer->request.aio_offset == offset)
            return &transfer->request;
    replay->left_out = true;
    return NULL;
}

void replay_await_transfer(struct replay *replay, const struct aiocb *request)
{
    replay_unlock(replay);
    while (is_under_way(request))
        sched_yield();
    replay_lock(replay);
}

void replay_end_transfer(struct replay *replay, const struct aiocb *request)
{
    struct transfer **link = &replay->process->transfers;
    while (*link != NULL && &(*link)->request != request)
        link = &(*link)->next;
    if (*link != NULL && !is_under_way(request))
        release(replay, link);
}

/* Waits for `most` transfers. Returns how many ended, or -1. */
static long reap_events(struct process *process, long most)
{
    struct io_event events[EVENTS_AT_ONCE];
    long count = syscall(SYS_io_getevents, process->aio_context, most, most, events, NULL);
    for (long i = 0; i < count; i++)
        __atomic_store_n(&((struct aiocb *)(uintptr_t)events[i].data)->__error_code, 0, __ATOMIC_RELEASE);
    return count;
}

/* A thread claims the transfers that it waits for, so that two never wait for the same. */
int replay_reap(struct replay *replay, int64_t count)
{
    struct process *process = replay->process;
    int64_t submitted = process->submitted, claimed;
    do
        claimed = count < 0 ? 0 : count < submitted ? count : submitted;
    while (!atomic_compare_exchange_weak(&process->submitted, &submitted, submitted - claimed));
    while (claimed > 0) {
        long most = (long)smaller((uint64_t)claimed, EVENTS_AT_ONCE), ended = reap_events(process, most);
        if (ended < 0 && errno != EINTR)
            return -1;
        claimed -= ended < 0 ? 0 : ended;
    }
    return 0;
}

int replay_submit(struct replay *replay, struct aiocb *request, int operation)
{
    struct process *process = replay->process;
    aio_context_t context = 0, none = 0;
    if (process->aio_context == 0 && syscall(SYS_io_setup, MOST_SUBMITTED, &context) == 0 &&
        !atomic_compare_exchange_strong(&process->aio_context, &none, context))
        syscall(SYS_io_destroy, context);
    if (process->submitted >= MOST_SUBMITTED / 2)
        replay_reap(replay, 1);
    bool syncs = operation == IOCB_CMD_FSYNC;
    struct iocb block = {.aio_data = (uintptr_t)request,
                         .aio_lio_opcode = (uint16_t)operation,
                         .aio_fildes = (uint32_t)request->aio_fildes,
                         .aio_buf = syncs ? 0 : (uintptr_t)request->aio_buf,
                         .aio_nbytes = request->aio_nbytes,
                         .aio_offset = syncs ? 0 : request->aio_offset};
    request->__error_code = EINPROGRESS;
    __atomic_store_n(&((struct transfer *)request)->is_submitted, true, __ATOMIC_RELEASE);
    if (syscall(SYS_io_submit, process->aio_context, 1L, &(struct iocb *){&block}) != 1) {
        request->__error_code = errno;
        return -1;
    }
    process->submitted++;
    return 0;
}

void replay_end_reaped(struct replay *replay)
{
    for (struct transfer **link = &replay->process->transfers; *link != NULL;) {
        if ((*link)->is_submitted && !is_under_way(&(*link)->request))
            release(replay, link);
        else
            link = &(*link)->next;
    }
}

void replay_end_transfers(struct replay *replay, int64_t slot)
{
    for (struct transfer **link = &replay->process->transfers; *link != NULL;) {
        if ((*link)->files != replay->files || (slot != ALL_SLOTS && (*link)->slot != slot)) {
            link = &(*link)->next;
            continue;
        }
        while (is_under_way(&(*link)->request)) {
            if ((*link)->is_submitted)
                replay_reap(replay, 1);
            sched_yield();
        }
        release(replay, link);
    }
}

void replay_prepare_copy(struct replay *replay)
{
    replay_bytes(replay, BUFFER_SENT, smaller((uint64_t)replay->call->bytes, COPY_PIECE));
    replay_bytes(replay, BUFFER_RECEIVED, smaller((uint64_t)replay->call->bytes, COPY_PIECE));
}

static ssize_t move_bytes(const struct replay *replay, int fd, const off_t *offset, bool writes)
{
    char *buffer = replay->buffers[writes ? BUFFER_SENT : BUFFER_RECEIVED].data;
    ssize_t moved = 0;
    for (ssize_t step = 1; step > 0 && moved < replay->call->bytes; moved += step < 0 ? 0 : step) {
        size_t size = smaller((uint64_t)(replay->call->bytes - moved), COPY_PIECE);
        if (offset != NULL)
            step = writes ? pwrite(fd, buffer, size, *offset + moved) : pread(fd, buffer, size, *offset + moved);
        else
            step = writes ? write(fd, buffer, size) : read(fd, buffer, size);
    }
    return moved;
}

ssize_t replay_copied(struct replay *replay, ssize_t result, int out, const off_t *offset)
{
    replay->has_copied = result >= 0;
    return replay->has_copied ? result : move_bytes(replay, out, offset, true);
}

ssize_t replay_copy_source(struct replay *replay, int in, off_t *offset)
{
    bool has_copied = replay->has_copied;
    replay->has_copied = false;
    if (!has_copied)
        return move_bytes(replay, in, offset != NULL ? &(off_t){replay->call->offset} : NULL, false);
    if (offset == NULL && replay->call->offset >= 0)
        syscall(SYS_lseek, in, wrapping_add(replay->call->offset, replay->call->bytes), SEEK_SET);
    return replay->call->bytes;
}

ssize_t replay_drain(struct replay *replay, int in, const off_t *offset)
{
    return move_bytes(replay, in, offset, false);
}
