/* What each descriptor refers to. Reading the table takes no lock. */
#pragma once

#include "base/arena.h"
#include "wrap/core/atomics.h"

#include <stdio.h>

struct thread;

/* The stdio stream on a file, as it was after the last traced call. */
struct stream_view {
    FILE *stream;
    const char *_Atomic read, *_Atomic write; /* its pointers */
    _Atomic int64_t position;                 /* -1 if unknown */
    const struct thread *_Atomic user;        /* the only one so far, unless it is contended */
    atomic_bool is_contended;
};

/* An open file description: descriptors that were duplicated share one, and with it their position. */
struct open_file {
    uint64_t serial; /* never reused */
    int64_t position;
    bool ask_kernel; /* something that is not traced can move the position */
    bool appends, is_standard, is_direct, is_adopted, is_directory, has_stream;
    atomic_bool has_transfers;
    uint32_t identity; /* see descriptor_checks.h */
    atomic_bool turn;  /* see shared_position.h */
    uint8_t layers;    /* a bit for each of the C library's that records it */
    struct stream_view view;
    const struct thread *user; /* the only thread to have used the position so far */
    uint32_t forks;            /* how many there had been when it was opened */
    /* For the order between threads and processes. */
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
    /* 0 to 2 for themselves, else the lowest that this thread has freed, or a new one. If it is ignored, its identity.
     */
    uint32_t slot;
    struct open_file *file;
};

/* Of a file whose path is too long to be named, so that its calls are lost. */
#define IDENTITY_UNNAMED UINT32_MAX

enum { DESCRIPTORS_PER_PAGE = 1024, DESCRIPTOR_PAGES = 16384 };

/* The kernel hands a number from one thread to another, and nothing else orders them. */
struct descriptor_entry {
    _Atomic enum descriptor_state state;
    _Atomic uint32_t slot;
    struct open_file *_Atomic file;
};

struct descriptor_table {
    struct descriptor_entry *_Atomic pages[DESCRIPTOR_PAGES];
    _Atomic uint32_t forks;
    _Atomic int highest; /* that was ever in the table */
};

extern struct descriptor_table descriptors;

static inline struct descriptor files_get(int fd)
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

/* With one holder, the caller. NULL without memory. */
struct open_file *files_create(const char *path);
void files_hold(struct open_file *file);
void files_release(struct open_file *file);

/* Make a descriptor refer to a file, or be ignored. Its state stays unknown without memory. */
struct descriptor files_assign(int fd, struct open_file *file);
struct descriptor files_ignore(int fd, uint32_t identity);
void files_forget(int fd);
/* Looks up a descriptor that came by an unseen route. `path` is scratch. */
struct descriptor files_adopt(int fd, char *path, size_t room);
/* The layers of the C library that the settings record a path at. */
uint8_t files_layers_of(const char *path);
void files_note_fork(void);
/* Held across a fork, so that the child gets a whole table. */
void files_lock(void);
void files_unlock(void);
/* For a signal handler: whether the code that it interrupted may hold the lock. */
bool files_stay_locked(void);
void files_enter_child(void);
