/* A journal can be recovered from its state at any instant, and a copy that a second reading leaves unchanged is such a
 * state. If the thread is too busy for two readings to agree, it is asked to begin no call meanwhile. */
#include "format/spool/journal_snapshot.h"

#include "format/spool/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIECE = 256 << 10, PASSES_BEFORE_HOLDING = 2, MOST_PASSES = 2000 };

/* Brings the copy up to date. Returns 0 if it was so already, 1 if not, and -1 on an error. */
static int refresh(int fd, struct blob *copy)
{
    static uint8_t piece[PIECE];
    struct stat status;
    if (fstat(fd, &status) != 0)
        return -1;
    if ((uint64_t)status.st_size > ARENA_LARGEST) {
        errno = EBADMSG;
        return -1;
    }
    int has_changed = (size_t)status.st_size != copy->size;
    if (has_changed) {
        blob_free(*copy);
        *copy = blob_make((size_t)status.st_size);
    }
    if (copy->data == NULL)
        return -1;
    ssize_t got = 1;
    for (size_t at = 0; at < copy->size && got > 0; at += (size_t)got) {
        got = pread(fd, piece, smaller(PIECE, copy->size - at), (off_t)at);
        if (got > 0 && memcmp(copy->data + at, piece, (size_t)got) != 0) {
            memcpy(copy->data + at, piece, (size_t)got);
            has_changed = true;
        }
    }
    return got < 0 ? -1 : has_changed || got == 0;
}

static bool set_hold(int fd, struct blob copy, uint32_t hold)
{
    struct arena image = journal_image(copy.data, copy.size);
    return copy.data != NULL && journal_check_head(&image) == NULL &&
           pwrite(fd, &hold, sizeof hold, (char *)&journal_state(&image)->hold - image.base) == sizeof hold;
}

int journal_snapshot_take(const char *path, struct blob *copy)
{
    enum { FLAGS = O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC };
    *copy = NO_BLOB;
    int fd = open(path, O_RDONLY | FLAGS), holder = -1, changes = fd < 0 ? -1 : 1;
    for (int pass = 0; changes > 0 && pass < MOST_PASSES; pass++) {
        holder = pass == PASSES_BEFORE_HOLDING ? open(path, O_WRONLY | FLAGS) : holder;
        if (pass >= PASSES_BEFORE_HOLDING && (holder < 0 || !set_hold(holder, *copy, 1)))
            break;
        changes = refresh(fd, copy);
    }
    int error = changes < 0 ? errno : changes > 0 ? EBUSY : 0;
    if (holder >= 0) {
        set_hold(holder, *copy, 0);
        close(holder);
    }
    if (fd >= 0)
        close(fd);
    return error;
}
