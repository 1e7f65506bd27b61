/* The table of MPI handles. It gives each a slot number, and caches what the tracer would otherwise ask MPI on every
 * call. Finding a known handle takes no lock, but creating and freeing one does. */
#pragma once

#include "format/constants.h"
#include "format/mpi_optional_names.h"
#include "wrap/posix/descriptor_table.h"

#define AS_HANDLE_KIND(kind, list, type, prefix) HANDLE_##kind,
enum handle_kind { MPI_HANDLE_KINDS(AS_HANDLE_KIND) HANDLE_KINDS };

/* Handles are integers in MPICH and pointers elsewhere. */
#define HANDLE_KEY(handle) ((uint64_t)(int64_t)(intptr_t)(handle))

struct mpi_file {
    struct open_file *file;
    int64_t displacement, etype_size;
    bool contiguous, empty; /* these describe the view */
    bool excluded;
    int64_t position; /* the individual pointer in etypes, or -1 to ask MPI */
    uint64_t hints;   /* a hash of the hints that were recorded last */
};

/* An entry is only ever reused for a handle of the same kind, so a search may safely read one that was just freed. */
struct handle {
    _Atomic uint64_t key;
    int64_t code;
    _Atomic int64_t fact;      /* the place in a communicator or window, or a datatype's size; -1 until asked */
    uint32_t holders, leaving; /* how often MPI has handed it out, and how many calls are freeing it now */
    struct mpi_file io;
};

/* A hash table with open addressing, at most half full. */
struct handle_index {
    uint32_t mask, count;
    struct handle *_Atomic items[];
};

struct handle_tables {
    struct handle_index *_Atomic indexes[HANDLE_KINDS];
};

extern struct handle_tables handles __attribute__((visibility("hidden")));

static inline uint32_t handle_home(const struct handle_index *index, uint64_t key)
{
    return (uint32_t)(key * 0x9e3779b97f4a7c15U >> 32) & index->mask;
}

/* Without the lock, this can miss a handle that another thread's change is moving. */
ALWAYS_INLINE struct handle *handle_search(enum handle_kind kind, uint64_t key)
{
    const struct handle_index *index = atomic_load_explicit(&handles.indexes[kind], memory_order_acquire);
    if (UNLIKELY(index == NULL))
        return NULL;
    for (uint32_t at = handle_home(index, key);; at = (at + 1) & index->mask) {
        struct handle *handle = atomic_load_explicit(&index->items[at], memory_order_acquire);
        if (handle == NULL || LIKELY(RELAXED(handle->key) == key))
            return handle;
    }
}

struct handle *handle_search_again(enum handle_kind kind, uint64_t key);

/* Returns NULL for a handle that no traced call made. */
ALWAYS_INLINE struct handle *handle_find(enum handle_kind kind, uint64_t key)
{
    struct handle *handle = handle_search(kind, key);
    return LIKELY(handle != NULL) ? handle : handle_search_again(kind, key);
}

static inline int64_t handle_code(const struct handle *handle)
{
    return handle == NULL ? CODE_UNKNOWN : handle->code;
}

/* A slot is reserved before the call that makes a handle, and released after the call that frees it. So two uses of a
 * slot never overlap, whichever threads make the calls. handle_reserve() returns NULL if memory ran out. */
struct handle *handle_reserve(enum handle_kind kind);
void handle_unreserve(enum handle_kind kind, struct handle *reserved);
/* MPI may hand out one handle several times, and then it is freed as often. `reserved` may be NULL. */
struct handle *handle_create(enum handle_kind kind, struct handle *reserved, uint64_t key);
/* Call these before and after a call that frees a handle. In between, MPI may give another thread the same value. */
struct handle *handle_begin_free(enum handle_kind kind, uint64_t key);
void handle_end_free(enum handle_kind kind, struct handle *handle, bool freed);
