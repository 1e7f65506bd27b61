#include "wrap/interpose/bypass_detection.h"

#include "base/raw_syscalls.h"
#include "wrap/core/absolute_paths.h"
#include "wrap/core/tracer.h"
#include "wrap/core/unseen_notes.h"
#include "wrap/interpose/loaded_modules.h"

#include <stdlib.h>
#include <sys/prctl.h>

static _Atomic long ring_user; /* a pid, since a child of fork has not used its parent's ring */

static void note_ring(void)
{
    if (atomic_exchange(&ring_user, tracer.pid) != tracer.pid && tracer_records(LAYER_POSIX))
        unseen_note(NOTE_IO_URING, "");
}

void bypass_check_descriptor(const char *name)
{
    if (strcmp(name, "anon_inode:[io_uring]") == 0)
        note_ring();
}

/* From Linux 5.18 on, a thread has a table of rings once it has used one. io_uring_enter() gives EBADF for an empty
 * entry in it, and EINVAL if there is no table. Under seccomp this is skipped, since a filter might kill the
 * program. */
static void ask_for_rings(void)
{
    enum { IO_URING_ENTER = 426, LAST_PLACE = 15, REGISTERED_RING = 1 << 4 };
    int error = errno;
    if (ring_user != tracer.pid && syscall(SYS_prctl, PR_GET_SECCOMP) == 0 &&
        syscall(IO_URING_ENTER, LAST_PLACE, 0, 0, REGISTERED_RING, NULL, 0L) < 0 && errno == EBADF &&
        syscall(IO_URING_ENTER, LAST_PLACE + 1, 0, 0, REGISTERED_RING, NULL, 0L) < 0 && errno == EINVAL)
        note_ring();
    errno = error;
}

void bypass_check_file(const struct open_file *file)
{
    ask_for_rings();
    if (ring_user == tracer.pid && tracer_records(LAYER_POSIX))
        unseen_note(NOTE_IO_URING, file->path);
}

void bypass_check_thread(void)
{
    ask_for_rings();
}

/* Finds another thread's ring, or any ring under an older kernel, among the open file descriptors. */
static void look_for_rings(void)
{
    enum { MOST_DESCRIPTORS = 4096 };
    struct raw_directory listing;
    char name[32];
    int count = 0;
    if (!raw_open_directory(&listing, "/proc/self/fd"))
        return;
    for (const char *number; (number = raw_read_directory(&listing)) != NULL;) {
        int fd = (int)strtol(number, NULL, 10);
        if (fd > STDERR_FILENO && fd != listing.fd && descriptor_get(fd).state == DESCRIPTOR_UNKNOWN &&
            count++ < MOST_DESCRIPTORS && !path_of_descriptor(fd, name, sizeof name))
            bypass_check_descriptor(name);
    }
}

/* The stubs are bypassed if the program looks MPI_Init up with dlsym(), or if its MPI has another binary interface. */
static void look_for_mpi(void)
{
    loaded_module module;
    int is_started = 0;
    if (tracer.has_seen_mpi || !tracer_records(LAYER_MPI) || symbols_after(MPI_MARK, &module).address == NULL)
        return;
    int (*ask)(int *) = module_symbol(&module, "PMPI_Initialized");
    if (ask != NULL && ask(&is_started) == 0 && is_started)
        unseen_note(NOTE_MPI, "");
}

void bypass_check_process(void)
{
    ask_for_rings();
    look_for_rings();
    if (!tracer.is_forked)
        look_for_mpi();
}
