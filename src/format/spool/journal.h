/* A journal is a stream's arena, mapped to a file in the spool, with a label that identifies its job and process. It
 * holds this build's own structures, so unlike a trace it can be read only by a Rondo with the same
 * journal_layout(). */
#pragma once

#include "base/blob.h"
#include "compress/stream_recorder.h"
#include "format/lineage.h"

#include <limits.h>

#define JOURNAL_MAGIC 0x6c616e72756f6a89U

enum { JOURNAL_COMMAND_ROOM = 2048, JOURNAL_WORD_ROOM = 128 };

/* What all the journals of a job have in common. */
struct journal_job {
    uint64_t run;         /* the run number, unique to the job; its trace has the same number */
    uint64_t ranks;       /* 0 for a tree of processes */
    uint64_t start;       /* in nanoseconds since 1970 */
    uint64_t uid;         /* 1 + the user id */
    uint32_t has_threads; /* MPI lets any thread call it */
    uint32_t is_beside;   /* the job is a child process that could not join its parent's trace */
    struct lineage lineage;
    char trace[PATH_MAX], command[JOURNAL_COMMAND_ROOM];
    char user[JOURNAL_WORD_ROOM], id[JOURNAL_WORD_ROOM], tracer_version[JOURNAL_WORD_ROOM];
};

struct journal_process {
    uint64_t number;  /* its rank, or its number in a process tree */
    uint64_t stretch; /* rises by 1 with each exec, and after MPI_Finalize */
    uint64_t pid;
    uint64_t birth;         /* see process_start_time(); needed because pids are reused */
    uint64_t machine;       /* a hash of the host name */
    uint64_t origin, start; /* the time of tick 0, on the monotonic clock and since 1970 */
    uint64_t ended;         /* the process will record no more calls */
};

struct journal_label {
    uint64_t magic; /* set once the journal is initialised */
    uint64_t layout;
    uint64_t closed_at;          /* 1 + the stream's number of calls when it last ended normally */
    uint64_t last_non_file_call; /* active_call_of() for the last call, if it was not known to be on a file */
    uint64_t is_frozen;          /* the file could not grow, and the stream went on without it */
    /* The process adds these counts to the stream when it ends normally. */
    _Atomic uint64_t lost;
    uint64_t skipped;
    struct journal_process process;
    struct journal_job job;
};

uint64_t journal_layout(void);
uint64_t journal_machine(void);

static inline struct stream_state *journal_state(const struct arena *image)
{
    return arena_at(image, arena_header(image)->root);
}

static inline struct journal_label *journal_label(const struct arena *image)
{
    return arena_at(image, arena_header(image)->label);
}

/* Returns an arena over bytes that were read or mapped from a file. */
struct arena journal_image(void *bytes, size_t size);

enum { JOURNAL_HEAD_BYTES = 64 << 10 }; /* these hold the label and the state */

/* Packs a journal by leaving out its zero words, which are nearly all of a short process's journal. Returns NO_BLOB on
 * failure, or if the bytes are already packed. */
struct blob journal_pack(struct slice bytes);
/* Consumes a file's bytes and returns the journal. It unpacks at most `most` bytes, and returns NO_BLOB on failure. */
struct blob journal_unpack(struct blob stored, size_t most);

bool journal_is_valid_job(const struct journal_job *job);
/* Returns why the head of an image is not that of a journal, or NULL if it is. */
const char *journal_check_head(const struct arena *image);
/* Rolls back an image with a valid head, and checks all that an export will read. Returns what is wrong, or NULL. */
const char *journal_repair(struct arena *image);
/* Returns whether the journal's thread or program ended normally. */
bool journal_is_closed(const struct arena *image);
/* Sets the stream's reason for stopping, and adds the label's counts of lost and skipped calls to the stream. */
void journal_mark_stop(const struct arena *image);
