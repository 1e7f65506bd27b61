/* Tables of the pending MPI requests and matched messages. Each is in the table of the thread that made it, so a
 * table's lock is contended only when one thread completes another's request.
 *
 * Each call site draws slots from its own pool, so that slots do not depend on the order of completion. MPICH gives the
 * same handle to all requests that are complete from the start. Those are told apart by their *home*, the address at
 * which the program keeps the handle, and failing that by age. */
#pragma once

#include "base/hash_table.h"
#include "wrap/core/shared_tables.h"
#include "wrap/core/thread.h"
#include "wrap/core/tracer.h"
#include "wrap/mpi/handles.h"

struct posting {
    bool receives, persistent;
    int source, tag;
    int64_t bytes;
};

struct request {
    int64_t slot;
    struct posting posting;
    bool active;
    atomic_bool cancelled;
    bool taken;                 /* a running call may free it */
    int64_t turn;               /* how often the slot has been filled, started or completed */
    const struct thread *mover; /* the thread that did so last */

    uint64_t key;
    const void *home;
    struct request_table *table;
    ref pool;
    uint32_t number;
    ref older, newer; /* a ring of those with the same handle */
};

struct request_table {
    struct shared shared;
    struct table pools;  /* by token */
    struct table oldest; /* by handle */
    struct table homes;  /* by address, for those that share a handle */
    struct {
        void *data;
        size_t size;
    } scratch[CALL_DEPTHS]; /* one for each depth, since a callback may complete requests inside a call that does */
    const struct thread *thread;
    struct request_table *next;
};

/* This is the only table, unless several threads may be in MPI at once. */
extern struct request_table first_request_table;

struct request_table *request_table_of_thread(const struct thread *thread);

/* Returns NULL if memory ran out. */
static inline struct request_table *request_table_of(const struct call *call)
{
    return tracer.mpi_has_threads ? request_table_of_thread(call->thread) : &first_request_table;
}

static inline void request_table_lock(struct request_table *table)
{
    if (tracer.mpi_has_threads)
        shared_lock(&table->shared);
}

static inline void request_table_unlock(struct request_table *table)
{
    shared_unlock(&table->shared);
}

/* These need the table's lock. The first two return NULL if memory ran out. */
void *request_table_scratch(struct request_table *table, uint32_t depth, size_t size);
struct request *request_table_add(struct request_table *table, const struct token *token, uint64_t key,
                                  const void *home);
/* With `take`, other calls and other entries of the same array cannot take the same request. */
struct request *request_table_find(struct request_table *table, uint64_t key, const void *home, bool take);
void request_table_remove(struct request *request);

/* Searches all tables but `own`. No lock may be held. If it finds the request, it returns with that table locked. */
struct request *request_tables_find(const struct request_table *own, uint64_t key, const void *home, bool take);
