#include "wrap/posix/descriptor_checks.h"

#include "base/hash_table.h"
#include "base/raw_syscalls.h"
#include "wrap/core/absolute_paths.h"
#include "wrap/core/unseen_notes.h"
#include "wrap/interpose/bypass_detection.h"
#include "wrap/interpose/syscall_hook.h"
#include "wrap/process/file_effects.h"

#include <sys/sysmacros.h>

/* TIME_PER_CHECKING ticks of running pay for one of checking. The rest are in ticks; a thread starts with CREDIT. */
enum { TIME_PER_CHECKING = 500, CREDIT = 1 << 20, UNTIMED_COST = 1 << 10, SLOW_CHECK = 1 << 16 };

enum check_result { CHECK_SAME, CHECK_MOVED, CHECK_REPLACED };

static uint32_t identity_of(uint64_t device, uint64_t inode)
{
    return (uint32_t)(hash_pair(device, inode) % (IDENTITY_UNNAMED - 1)) + 1;
}

uint32_t file_identity(const struct stat *status)
{
    return identity_of(status->st_dev, status->st_ino);
}

/* Unlike fstat(), this lets a network file system answer without asking its servers for the size. */
static bool is_replaced(int fd, uint32_t identity)
{
    struct statx status;
    if (syscall(SYS_statx, fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &status) != 0)
        return errno == EBADF;
    return identity != identity_of(makedev(status.stx_dev_major, status.stx_dev_minor), status.stx_ino);
}

static bool is_followed(const struct open_file *file)
{
    return !file->ask_kernel && !file->has_stream && (file->user == NULL || file->user == this_thread);
}

/* The position lock keeps other threads from moving the position. A thread that holds it will set `ask_kernel`. */
static bool is_moved(int fd, struct open_file *file)
{
    if (file->is_standard || file->is_directory || file->is_adopted || file->forks != descriptors.forks ||
        tracer.lost > 0 || !((file->layers & tracer.layers) >> LAYER_POSIX & 1) ||
        atomic_exchange(&file->position_lock, true))
        return false;
    int64_t position = is_followed(file) ? raw_file_position(fd) : -1;
    bool has_moved = position >= 0 && position != file->position;
    file->position_lock = false;
    return has_moved;
}

/* Some file systems give an open file a new inode number. */
static bool has_same_path(int fd, const struct open_file *file, char *scratch)
{
    return path_of_descriptor(fd, scratch, NAME_LONGEST) && strcmp(scratch, file->path) == 0;
}

static enum check_result compare_with_kernel(int fd, struct descriptor descriptor, char *scratch)
{
    if (descriptor.state == DESCRIPTOR_IGNORED)
        return descriptor.slot != 0 && descriptor.slot != IDENTITY_UNNAMED && is_replaced(fd, descriptor.slot)
                   ? CHECK_REPLACED
                   : CHECK_SAME;
    if (is_replaced(fd, descriptor.file->identity) && !has_same_path(fd, descriptor.file, scratch))
        return CHECK_REPLACED;
    return is_moved(fd, descriptor.file) ? CHECK_MOVED : CHECK_SAME;
}

static void note_change(const struct open_file *file)
{
    unseen_note(NOTE_DESCRIPTOR, file->path);
    tracer.checks_all = true;
    tracer_end_repeats();
}

static void charge_time(struct thread *thread, uint64_t start)
{
    struct checks *checks = &thread->checks;
    int64_t now = (int64_t)clock_ticks(), cost = tracer.clock == CLOCK_OFF ? UNTIMED_COST : now - (int64_t)start;
    checks->slow = cost > SLOW_CHECK ? checks->slow + 1 : 0;
    checks->paid_until = (checks->paid_until > now ? checks->paid_until : now) +
                         (cost > SLOW_CHECK && checks->slow == 1 ? UNTIMED_COST : cost) * TIME_PER_CHECKING;
    checks->due = tracer.checks_all ? 0 : checks->paid_until - (int64_t)CREDIT * TIME_PER_CHECKING;
    checks->has_skipped |= checks->due > now;
}

bool check_is_in_child(const struct call *call, int fd)
{
    if (!tracer_is_in_child())
        return false;
    if (effect_meant(call) == EFFECT_READ || effect_meant(call) == EFFECT_WRITE)
        syscall_hook_note_transfer(NOTE_CHILD, fd);
    return true;
}

struct descriptor check_descriptor(struct call *call, int fd, struct descriptor descriptor)
{
    struct thread *thread = call->thread;
    if (descriptor.state == DESCRIPTOR_UNKNOWN || !call->may_adopt)
        return descriptor;
    int error = errno;
    uint64_t start = clock_ticks();
    enum check_result result = compare_with_kernel(fd, descriptor, thread->paths[1]);
    charge_time(thread, start);
    /* A child of vfork has its own file descriptors, and another thread may have closed this one with a traced call. */
    result = result == CHECK_SAME || check_is_in_child(call, fd) || descriptor_get(fd).file != descriptor.file ||
                     descriptor_get(fd).state != descriptor.state
                 ? CHECK_SAME
                 : result;
    bool was_file = descriptor.state == DESCRIPTOR_RECORDED;
    if (result != CHECK_SAME && was_file) {
        note_change(descriptor.file);
        descriptor.file->ask_kernel = true;
        thread->checks.due = 0;
    }
    if (result == CHECK_REPLACED) {
        descriptor_forget(fd);
        descriptor = descriptor_adopt(fd, thread->paths[1], sizeof thread->paths[1]);
        if (descriptor.state == DESCRIPTOR_RECORDED && (was_file || thread->checks.has_skipped))
            note_change(descriptor.file);
    }
    errno = error;
    return descriptor;
}

void check_closing_descriptor(struct call *call, int fd)
{
    enum { SLOW_FILE_SYSTEM = 3 };
    struct descriptor descriptor = descriptor_get(fd);
    if (descriptor.state != DESCRIPTOR_RECORDED || descriptor.file->is_directory)
        return;
    if (!descriptor.file->has_transfers)
        bypass_check_file(descriptor.file);
    if (!check_is_due(call->thread) && descriptor.file->has_transfers && call->thread->checks.slow < SLOW_FILE_SYSTEM) {
        int64_t paid_until = call->thread->checks.paid_until, due = call->thread->checks.due;
        check_descriptor(call, fd, descriptor);
        call->thread->checks.paid_until = paid_until;
        call->thread->checks.due = tracer.checks_all ? 0 : due;
    }
}

void check_new_descriptor(int fd)
{
    struct descriptor old = descriptor_get(fd);
    if (old.state == DESCRIPTOR_RECORDED && tracer.lost == 0)
        note_change(old.file);
}

/* A signal handler may end the process in the midst of a call. */
void check_all_descriptors(void)
{
    struct thread *thread = this_thread;
    bool is_in_libc_call = thread != NULL && thread->depth > 0 &&
                           (thread->repeating != NULL || layer_is_libc(thread->calls[thread->depth - 1].layer));
    for (int fd = 0; thread != NULL && fd <= descriptors.highest; fd++) {
        struct descriptor descriptor = descriptor_get(fd);
        if (descriptor.state != DESCRIPTOR_RECORDED || descriptor.file->is_directory)
            continue;
        if (!descriptor.file->has_transfers)
            bypass_check_file(descriptor.file);
        if (tracer.lost == 0 && !is_in_libc_call &&
            compare_with_kernel(fd, descriptor, thread->paths[1]) != CHECK_SAME &&
            descriptor_get(fd).state == DESCRIPTOR_RECORDED)
            unseen_note(NOTE_DESCRIPTOR, descriptor.file->path);
    }
}
