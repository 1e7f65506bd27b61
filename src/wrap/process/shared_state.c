#include "wrap/process/shared_state.h"

#include "base/raw_syscalls.h"
#include "wrap/core/tracer.h"
#include "wrap/spool/live_spool.h"

static struct board first_board;
struct board *_Atomic board = &first_board;

/* The old state stays mapped, since another thread may be reading it. */
bool board_renew(void)
{
    struct board *fresh = (void *)blob_make(sizeof *fresh).data;
    if (fresh != NULL)
        board = fresh;
    return fresh != NULL;
}

static struct board *map_and_close(int fd)
{
    struct board *mapped = system_map(NULL, sizeof *mapped, MAP_SHARED, fd, 0);
    system_close(fd);
    return mapped;
}

bool board_share(const char *path, bool with_conflicts)
{
    int fd = live_create_file(path, sizeof(struct board));
    struct board *shared = fd < 0 ? NULL : map_and_close(fd);
    if (shared == NULL && fd >= 0)
        system_unlink(path, 0);
    if (shared == NULL)
        return false;
    memcpy(shared, board, with_conflicts ? offsetof(struct board, arriving) : offsetof(struct board, has_ended));
    board = shared;
    return true;
}

bool board_join(const char *path)
{
    struct stat status;
    int fd = system_open(path, O_RDWR | O_NOFOLLOW);
    if (fd < 0)
        return false;
    if (system_stat(fd, "", &status) != 0 || status.st_size != sizeof(struct board) || status.st_uid != geteuid()) {
        system_close(fd);
        return false;
    }
    struct board *shared = map_and_close(fd);
    if (shared != NULL)
        board = shared;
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
            system_pause(PAUSE_MICROSECONDS);
    }
}

void board_lock(_Atomic long *lock)
{
    lock_within(lock, 2);
}

void board_lock_patiently(_Atomic long *lock)
{
    lock_within(lock, 120);
}
