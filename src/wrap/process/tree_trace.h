/* Makes a trace from a tree's journals. A root without MPI merges them when it ends, as the ranks of its trace. An MPI
 * rank merges its children's in MPI_Finalize, as further threads of its own. A process that ends later adds its calls
 * through late_calls.h. Run these through private_io_run(), unless a comment says otherwise. Nothing uses malloc. */
#pragma once

#include "wrap/core/collect_streams.h"

/* Leaves the process's streams for the root, or writes or extends the trace. Returns whether this process wrote it. */
bool tree_end(struct collected_streams *collected);
/* Adds the later calls of the process that wrote the trace, or of a rank after MPI_Finalize. */
void tree_end_late(struct collected_streams *collected);
/* At the end of a command under `rondo run`, names its traces if there are several. */
void tree_announce_traces(void);
/* After either of the first two, call the first if the process continues, and the second if it ends. */
void tree_continue(void);
void tree_leave(void);
/* See sigterm_handler.h. */
void tree_await_copy(void *unused);
/* Call this when a thread has opened a stream. It does not need private_io_run(). */
void tree_note_stream(void);

/* On rank 0, chooses where an MPI job's trace goes. Returns whether that is beside another job's trace. */
bool tree_choose_for_mpi(struct output *output, bool must_go_beside);
/* On rank 0, fills in the job's lineage and whether it has relatives. Returns whether the job should announce them. */
bool tree_place_mpi_job(struct job *job, const char *trace);
/* The first step in becoming a rank. Returns the node's spool, which the process has joined unless that failed. */
const struct live_spool *tree_join_node(const struct live_facts *facts);
/* The second step, after the process's streams have moved to the node's spool. */
void tree_become_rank(uint64_t rank, const char *trace, uint64_t workflow);
/* Returns a bundle of the rank's streams, and those of its children that have ended. */
struct blob tree_export_rank(struct collected_streams *collected, struct job_clock clock);
/* Removes the journals of those streams, if they are in the trace. */
void tree_settle_rank(struct collected_streams *collected, bool is_in_trace);
/* Call this when all ranks have done so. It opens the trace to late calls. */
void tree_note_written(const struct output *output);
