/* What each descriptor refers to. Reading the table takes no lock. */
#ifndef RONDO_WRAP_FILES_H
#define RONDO_WRAP_FILES_H

#include "compress/arena.h"

struct thread;

/* An open file description: descriptors that were duplicated share one, and with it their position. */
struct open_file {
    uint64_t serial; /* never reused */
    int64_t position;
    bool ask_kernel; /* something that is not traced can move the position */
    bool appends, is_standard;
    const struct thread *user; /* the only thread to have used the position so far */
    uint32_t forks;            /* how many there had been when it was opened */
    /* For the order between threads and processes. */
    uint64_t opener;
    uint32_t bucket;
    bool is_shared;
    uint32_t holders, size_class;
    struct open_file *next_free;
    char path[];
};

enum descriptor_state { DESCRIPTOR_UNKNOWN, DESCRIPTOR_IGNORED, DESCRIPTOR_RECORDED };

struct descriptor {
    enum descriptor_state state;
    uint32_t slot; /* 0 to 2 for themselves, else the lowest that was free */
    struct open_file *file;
};

enum { DESCRIPTORS_PER_PAGE = 1024, DESCRIPTOR_PAGES = 16384 };

struct descriptor_table {
    struct descriptor *_Atomic pages[DESCRIPTOR_PAGES];
    _Atomic uint32_t forks;
    _Atomic int highest; /* that was ever in the table */
};

extern struct descriptor_table descriptors;

static inline struct descriptor files_get(int fd)
{
    if (UNLIKELY((unsigned)fd >= DESCRIPTORS_PER_PAGE * DESCRIPTOR_PAGES))
        return (struct descriptor){DESCRIPTOR_IGNORED, 0, NULL};
    struct descriptor *page = atomic_load_explicit(&descriptors.pages[fd / DESCRIPTORS_PER_PAGE], memory_order_acquire);
    return page == NULL ? (struct descriptor){DESCRIPTOR_UNKNOWN, 0, NULL} : page[fd % DESCRIPTORS_PER_PAGE];
}

/* With one holder, the caller. NULL without memory. */
struct open_file *files_create(const char *path);
void files_hold(struct open_file *file);
void files_release(struct open_file *file);

/* Makes a descriptor refer to a file, or be ignored if that is NULL. Its state stays unknown without memory. */
struct descriptor files_assign(int fd, struct open_file *file);
void files_forget(int fd);
/* Looks up a descriptor that came by an unseen route. `path` is scratch. */
struct descriptor files_adopt(int fd, char *path, size_t room);
/* Whether I/O on it is the job's: a regular file, a directory or a disk. */
bool files_is_storage(int fd, bool *is_directory);
void files_note_fork(void);
/* Held across a fork, so that the child gets a whole table. */
void files_lock(void);
void files_unlock(void);

#endif
