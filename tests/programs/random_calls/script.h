/* A random but valid MPI program, as a tree of statements. Every rank generates the same tree from one seed, and
 * runs it.
 *
 * Each rank logs a call after the call has returned. tests/random_calls_lib.sh prints a trace in the same form: the
 * function, then key=value for some of errno, file, offset, bytes, count, dest, source, tag and root. */
#pragma once

#include "../check.h"

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

enum { MOST_RANKS = 16, MOST_INTS = 20000 };

/* What the statements around one have set up. */
struct scope {
    MPI_Comm comm;
    int rank, size, world_rank;
    int leader; /* the world rank of its rank 0 */
    int depth;
    int fd;
    const char *path;
    MPI_File file;
    const char *file_path;
};

struct statement {
    void (*run)(struct statement *statement, struct scope scope);
    uint64_t seed, runs;
    int number, length; /* its body is the statements that follow, up to this many */
};

enum need { NEEDS_NOTHING, NEEDS_FD, NEEDS_FILE };

struct kind {
    void (*run)(struct statement *statement, struct scope scope);
    enum need needs;
    bool has_body;
    enum need gives; /* to its body */
};

extern const struct kind MESSAGE_KINDS[], FILE_KINDS[]; /* each ends with NULL */
extern int sent[MOST_RANKS * MOST_INTS], received[MOST_RANKS * MOST_INTS];

void run_body(struct statement *statement, struct scope scope);
/* A value below `limit` for this run of the statement: constant, strided, periodic or noise. */
int vary(const struct statement *statement, int which, int limit);
/* One that stays the same. */
int fixed(const struct statement *statement, int which, int limit);
/* Mostly small, and at times too large for MPI to buffer. */
int some_count(const struct statement *statement);
void log_call(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define MPI(call, ...) CHECK(MPI_##call(__VA_ARGS__) == MPI_SUCCESS)
