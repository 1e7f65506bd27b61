/* The table of what each file descriptor refers to. Reading it takes no lock. */
#pragma once

#include "base/arena.h"
#include "wrap/core/atomics.h"

#include <stdio.h>

struct thread;

/* The FILE that is open on a file, as it was after the last traced call. */
struct stream_view {
    FILE *stream;
    const char *_Atomic read, *_Atomic write; /* its buffer pointers */
    _Atomic int64_t position;                 /* -1 if unknown */
    const struct thread *_Atomic user;        /* the only thread to have used it, unless it is contended */
    atomic_bool is_contended;
};

/* An open file description: descriptors that were duplicated share one, and with it their position. */
struct open_file {
    uint64_t serial; /* never reused */
    int64_t position;
    bool ask_kernel; /* something that is not traced can move the position */
    bool appends, is_standard, is_direct, is_adopted, is_directory, has_stream;
    atomic_bool has_transfers;
    uint32_t identity;         /* see descriptor_checks.h */
    atomic_bool position_lock; /* see file_position_lock.h */
    uint8_t layers;            /* a bit for each libc layer that records the file */
    struct stream_view view;
    const struct thread *user; /* the only thread to have used the position so far */
    uint32_t forks;            /* the number of forks before it was opened */
    /* These three are for stream_order.h. */
    uint64_t key;
    _Atomic uint64_t opener;
    atomic_bool is_shared;
    uint32_t holders, size_class;
    struct open_file *next_free;
    char path[];
};

enum descriptor_state { DESCRIPTOR_UNKNOWN, DESCRIPTOR_IGNORED, DESCRIPTOR_RECORDED };

struct descriptor {
    enum descriptor_state state;
    /* Descriptors 0 to 2 have those slots. Any other gets the lowest slot that this thread has freed, or a new one. An
     * ignored descriptor has no slot, and keeps its identity here so that the entry stays at 16 bytes. */
    uint32_t slot;
    struct open_file *file;
};

/* The identity of a file whose path is too long to be stored. Calls on it are counted as lost. */
#define IDENTITY_UNNAMED UINT32_MAX

enum { DESCRIPTORS_PER_PAGE = 1024, DESCRIPTOR_PAGES = 16384 };

/* The fields are atomic because the kernel passes a number between threads with nothing else to order them. */
struct descriptor_entry {
    _Atomic enum descriptor_state state;
    _Atomic uint32_t slot;
    struct open_file *_Atomic file;
};

struct descriptor_table {
    struct descriptor_entry *_Atomic pages[DESCRIPTOR_PAGES];
    _Atomic uint32_t forks;
    _Atomic int highest; /* the highest file descriptor that was ever in the table */
};

extern struct descriptor_table descriptors;

static inline struct descriptor descriptor_get(int fd)
{
    if (UNLIKELY((unsigned)fd >= DESCRIPTORS_PER_PAGE * DESCRIPTOR_PAGES))
        return (struct descriptor){DESCRIPTOR_IGNORED, 0, NULL};
    const struct descriptor_entry *page = ACQUIRED(descriptors.pages[fd / DESCRIPTORS_PER_PAGE]);
    if (page == NULL)
        return (struct descriptor){DESCRIPTOR_UNKNOWN, 0, NULL};
    const struct descriptor_entry *entry = &page[fd % DESCRIPTORS_PER_PAGE];
    enum descriptor_state state = ACQUIRED(entry->state);
    return (struct descriptor){state, RELAXED(entry->slot), RELAXED(entry->file)};
}

/* Returns a file that only the caller holds, or NULL if memory ran out. */
struct open_file *open_file_create(const char *path);
void open_file_hold(struct open_file *file);
void open_file_release(struct open_file *file);

/* These make a file descriptor refer to a file, or be ignored. If memory runs out, its state stays unknown. */
struct descriptor descriptor_assign(int fd, struct open_file *file);
struct descriptor descriptor_ignore(int fd, uint32_t identity);
void descriptor_forget(int fd);
/* *Adopts* a file descriptor that no traced call opened, by asking the kernel about it. `path` is scratch memory. */
struct descriptor descriptor_adopt(int fd, char *path, size_t room);
/* Returns a bit for each libc layer at which the settings record this path. */
uint8_t libc_layers_of_path(const char *path);
void descriptors_note_fork(void);
/* The lock is held across a fork, so that the child gets a consistent table. */
void descriptors_lock(void);
void descriptors_unlock(void);
/* For a signal handler: returns whether the lock stays taken, and so may be held by the code that was interrupted. */
bool descriptors_stay_locked(void);
void descriptors_enter_child(void);
