/* A journal is a stream's arena in a file of the spool, with a label that says whose it is. It holds this build's own
 * structures, so unlike a trace it can be read only by a Rondo with the same journal_layout(). */
#pragma once

#include "base/blob.h"
#include "compress/stream_recorder.h"

#include <limits.h>

#define JOURNAL_MAGIC 0x6c616e72756f6a89U

enum { JOURNAL_COMMAND_ROOM = 2048, JOURNAL_WORD_ROOM = 128 };

/* What all the journals of a job have in common. */
struct journal_job {
    uint64_t run;         /* tells it from every other job; its trace has the same */
    uint64_t ranks;       /* 0 for a tree of processes */
    uint64_t start;       /* in nanoseconds since 1970 */
    uint64_t uid;         /* 1 + the user's */
    uint32_t has_threads; /* MPI lets any thread call it */
    uint32_t is_beside;   /* it is a child that could not join its parent's trace */
    char trace[PATH_MAX], command[JOURNAL_COMMAND_ROOM];
    char user[JOURNAL_WORD_ROOM], id[JOURNAL_WORD_ROOM], tracer_version[JOURNAL_WORD_ROOM];
};

struct journal_process {
    uint64_t number;  /* its rank, or its place in a tree */
    uint64_t stretch; /* it begins another with each program, and after MPI_Finalize */
    uint64_t pid;
    uint64_t birth;         /* by the kernel's account, since pids are reused */
    uint64_t machine;       /* a hash of its name */
    uint64_t origin, start; /* of its ticks, on the monotonic clock and since 1970 */
    uint64_t ended;         /* it will record no more */
};

struct journal_label {
    uint64_t magic; /* set once the journal is whole */
    uint64_t layout;
    uint64_t closed_at; /* 1 + the stream's calls when it last came to an orderly end */
    uint64_t off_files; /* the whereabouts of the last call, if it was not known to be on a file */
    uint64_t is_frozen; /* the file could not grow, and the stream went on without it */
    /* The process adds these up when it ends in order. */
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

/* An arena over bytes that were read or mapped from a file. */
struct arena journal_image(void *bytes, size_t size);

enum { JOURNAL_HEAD_BYTES = 64 << 10 }; /* these hold the label and the state */

/* A short process leaves a journal that is nearly all zeros. This has no data on failure, or if the bytes are packed
 * already. */
struct blob journal_pack(struct slice bytes);
/* Takes the bytes of a file, packed or not, and gives at most `most` of the journal's. It has no data on failure. */
struct blob journal_unpack(struct blob stored, size_t most);

bool journal_is_sound_job(const struct journal_job *job);
/* Why the head of an image is not that of a journal, or NULL. */
const char *journal_check_head(const struct arena *image);
/* Rolls back an image with a sound head, and checks all that an export will read. Returns what is wrong, or NULL. */
const char *journal_repair(struct arena *image);
/* Whether its thread or program came to an orderly end. */
bool journal_is_closed(const struct arena *image);
/* Marks where the stream stopped unless it is closed, and takes in the label's counts. */
void journal_mark_stop(const struct arena *image);
