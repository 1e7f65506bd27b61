/* Brings a tree's journals into a trace. A root without MPI merges them when it ends, as the ranks of its trace. An MPI
 * rank merges its children's in MPI_Finalize, as further threads of its own. A process that ends later adds its calls
 * through late_calls.h. Unless said otherwise these are for errand_run(), and nothing uses malloc. */
#pragma once

#include "wrap/core/collect_streams.h"

/* Hands in the process's streams, or writes or extends the trace. Returns whether this process wrote it. */
bool tree_end(struct harvest *harvest);
/* The same for the process that wrote it, or a rank after MPI_Finalize. */
void tree_end_late(struct harvest *harvest);
/* The process goes on after either, or does not. */
void tree_go_on(void);
void tree_leave(void);
/* See sigterm_handler.h. */
void tree_await_copy(void *unused);
/* A thread has begun a stream. This needs no errand. */
void tree_note_stream(void);

/* Where an MPI job whose rank 0 this is should write. Returns whether that is beside another job's trace. */
bool tree_choose_for_mpi(struct output *output, bool was_spawned);
/* The process becomes a rank. Returns its node's spool, which it has joined unless that failed. */
const struct live_spool *tree_join_node(const struct live_facts *facts);
/* After its streams have moved there. */
void tree_become_rank(uint64_t rank, const char *trace);
/* The rank's streams, and those of its children that have ended. */
struct blob tree_export_rank(struct harvest *harvest, struct job_clock clock);
/* Removes their journals if they are in the trace. */
void tree_settle_rank(struct harvest *harvest, bool is_in_trace);
/* The same has been done on all ranks. */
void tree_note_written(const struct output *output);
