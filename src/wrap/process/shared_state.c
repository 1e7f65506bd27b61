#include "wrap/process/shared_state.h"

#include "base/raw_syscalls.h"
#include "wrap/core/tracer.h"
#include "wrap/spool/live_spool.h"

static struct shared_state first_state;
struct shared_state *_Atomic shared_state = &first_state;

/* The old state stays mapped, since another thread may be reading it. */
bool shared_state_renew(void)
{
    struct shared_state *fresh = (void *)blob_make(sizeof *fresh).data;
    if (fresh != NULL)
        shared_state = fresh;
    return fresh != NULL;
}

static struct shared_state *map_and_close(int fd)
{
    struct shared_state *mapped = raw_mmap(NULL, sizeof *mapped, MAP_SHARED, fd, 0);
    raw_close(fd);
    return mapped;
}

bool shared_state_share(const char *path, bool with_conflicts)
{
    int fd = live_create_file(path, sizeof(struct shared_state));
    struct shared_state *shared = fd < 0 ? NULL : map_and_close(fd);
    if (shared == NULL && fd >= 0)
        raw_unlink(path, 0);
    if (shared == NULL)
        return false;
    memcpy(shared, shared_state,
           with_conflicts ? offsetof(struct shared_state, creating) : offsetof(struct shared_state, has_ended));
    shared_state = shared;
    return true;
}

bool shared_state_join(const char *path)
{
    struct stat status;
    int fd = raw_open(path, O_RDWR | O_NOFOLLOW);
    if (fd < 0)
        return false;
    if (raw_stat(fd, "", &status) != 0 || status.st_size != sizeof(struct shared_state) || status.st_uid != geteuid()) {
        raw_close(fd);
        return false;
    }
    struct shared_state *shared = map_and_close(fd);
    if (shared != NULL)
        shared_state = shared;
    return shared != NULL;
}

static void lock_within(_Atomic long *lock, int seconds)
{
    enum { PAUSE_MICROSECONDS = 100, ATTEMPTS_PER_SECOND = 10000 };
    for (int attempt = 0; attempt < seconds * ATTEMPTS_PER_SECOND; attempt++) {
        long holder = 0;
        if (atomic_compare_exchange_strong(lock, &holder, tracer.pid))
            return;
        if (syscall(SYS_kill, holder, 0) != 0 && errno == ESRCH)
            atomic_compare_exchange_strong(lock, &holder, 0);
        else
            raw_usleep(PAUSE_MICROSECONDS);
    }
}

void shared_state_lock(_Atomic long *lock)
{
    lock_within(lock, 2);
}

void shared_state_lock_patiently(_Atomic long *lock)
{
    lock_within(lock, 120);
}
