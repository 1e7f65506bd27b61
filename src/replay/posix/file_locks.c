#include "replay/posix/file_locks.h"

#include <errno.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool take(struct replay *replay, long number, int fd, int command, struct flock *lock)
{
    enum { ATTEMPTS = 20000, PAUSE_MICROSECONDS = 50 };
    int attempt = 0;
    replay_unlock(replay);
    while (syscall(number, fd, command, lock) != 0 && (errno == EAGAIN || errno == EACCES) && ++attempt < ATTEMPTS)
        usleep(PAUSE_MICROSECONDS);
    replay_lock(replay);
    replay->left_out = attempt == ATTEMPTS;
    return !replay->left_out;
}

bool replay_await_lock(struct replay *replay, int fd, int command, struct flock *lock)
{
    if (command == F_GETLK || command == F_OFD_GETLK) {
        lock->l_type = F_WRLCK; /* the trace has only the answer, not the type that was asked about */
        return true;
    }
    bool is_by_process = command == F_SETLK || command == F_SETLKW;
    if (!is_by_process && command != F_OFD_SETLK && command != F_OFD_SETLKW) {
        replay->left_out = true;
        return false;
    }
    bool waits = command == F_SETLKW || command == F_OFD_SETLKW;
    if (lock->l_type == F_UNLCK || (replay->is_alone && !waits))
        return true;
    return take(replay, SYS_fcntl, fd, is_by_process ? F_SETLK : F_OFD_SETLK, lock);
}

bool replay_await_flock(struct replay *replay, int fd, int operation)
{
    return (operation & LOCK_UN) || take(replay, SYS_flock, fd, operation | LOCK_NB, NULL);
}

bool replay_await_lockf(struct replay *replay, int fd, int command, off_t length)
{
    return (command != F_LOCK && command != F_TLOCK) ||
           take(replay, SYS_fcntl, fd, F_SETLK, &(struct flock){F_WRLCK, SEEK_CUR, 0, length, 0});
}

bool replay_may_control(struct replay *replay, int command)
{
    replay->left_out = command != F_GETFD && command != F_SETFD && command != F_GETFL && command != F_DUPFD &&
                       command != F_DUPFD_CLOEXEC;
    return !replay->left_out;
}
