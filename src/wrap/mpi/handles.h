/* Gives MPI handles slot numbers, and keeps what must be known of each without asking MPI on every call. */
#ifndef RONDO_WRAP_MPI_HANDLES_H
#define RONDO_WRAP_MPI_HANDLES_H

#include "compress/table.h"
#include "format/constants.h"
#include "gen/mpi_names.h"
#include "wrap/files.h"
#include "wrap/shared.h"

#define AS_HANDLE_KIND(kind, list, type, prefix) HANDLE_##kind,
enum handle_kind { MPI_HANDLE_KINDS(AS_HANDLE_KIND) HANDLE_KINDS };

/* Handles are integers in MPICH and pointers elsewhere. */
#define HANDLE_KEY(handle) ((uint64_t)(int64_t)(intptr_t)(handle))

struct mpi_file {
    struct open_file *file;
    int64_t displacement, etype_size;
    bool contiguous, empty; /* of the view */
    int64_t position;       /* the individual pointer in etypes, or -1 to ask MPI */
};

struct handle {
    int64_t code;
    int64_t fact; /* a communicator's place or a datatype's size; -1 until asked */
    uint32_t holders;
    ref next_free;
    struct mpi_file io;
};

struct handle_tables {
    struct shared shared;
    struct table tables[HANDLE_KINDS];
    struct slots slots[HANDLE_KINDS];
    ref free;
};

extern struct handle_tables handles;

/* Enters the predefined handles, once MPI has started. */
void handles_begin(bool threaded);

/* NULL for a handle that no traced call made. */
ALWAYS_INLINE struct handle *handle_find(enum handle_kind kind, uint64_t key)
{
    shared_lock(&handles.shared);
    ref found = (ref)table_get(&handles.shared.arena, &handles.tables[kind], key);
    shared_unlock(&handles.shared);
    return found == 0 ? NULL : arena_at(&handles.shared.arena, found);
}

static inline int64_t handle_code(const struct handle *handle)
{
    return handle == NULL ? CODE_UNKNOWN : handle->code;
}

/* MPI may hand out one handle several times, and then it is freed as often. NULL without memory. */
struct handle *handle_create(enum handle_kind kind, uint64_t key);
void handle_free(enum handle_kind kind, uint64_t key);

#endif
