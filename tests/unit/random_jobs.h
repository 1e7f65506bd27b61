/* Random MPI jobs for the unit tests. A job is made of loops and calls, recorded by the real recorder, and checked
 * against what a trace gives back. */
#pragma once

#include "harness.h"

#include "compress/merge.h"
#include "compress/stream_recorder.h"
#include "rondo/trace.h"

enum { SITES = 12, MOST_ITEMS = 5, STATEMENTS = 24, SOURCES = 4, DEEPEST = 5 };
enum { COLUMN_PATH, COLUMN_AMOUNT, COLUMN_PEER, COLUMN_PLACE, COLUMN_ANY, COLUMN_LENGTH, COLUMN_ITEMS, COLUMNS };
enum { ARG_PATH, ARG_AMOUNT, ARG_PEER, ARG_PLACE, ARG_ANY, ARG_ITEMS };
enum shape { CONSTANT, BY_RANK, STRIDED, NESTED, PERIODIC, BUTTERFLY, IRREGULAR, SHAPES };

struct source {
    enum shape shape;
    uint64_t a, b, c;
};

/* A call, or a loop over the statements up to `end`. */
struct statement {
    int site, end, ranks; /* only every `ranks`th rank runs it */
    struct source trips;
};

struct program {
    int ranks, length;
    uint64_t most_calls;
    struct statement statements[STATEMENTS];
    struct source sources[SITES][SOURCES];
};

struct made_call {
    int site;
    int64_t amount, peer, any, length, items[MOST_ITEMS];
    char path[64];
};

/* One rank running a program. It yields the same calls each time, so it is its own oracle. */
struct runner {
    const struct program *program;
    int rank, at, depth;
    uint64_t calls, site_calls[SITES], entries[STATEMENTS];
    struct {
        int loop;
        uint64_t left;
    } open[DEEPEST];
};

static const struct job_clock CLOCK = {0, 1e9, 0, 0};

struct program random_program(int ranks, uint64_t most_calls);
/* Makes the next call of a rank. Returns false after the last. */
bool next_call(struct runner *runner, struct made_call *call);
struct token *record_untimed(struct stream *stream, const struct runner *runner, const struct made_call *call);
void open_stream(struct stream *stream, int rank);
/* Records all of a rank's calls, and counts the finished ones in `progress`. */
void run_into(struct stream *stream, const struct program *program, int rank, volatile uint64_t *progress);
/* Frees the bundle. */
rondo_trace *trace_of_bundle(struct blob bundle, int ranks);
rondo_trace *trace_of_job(const struct program *program);
int site_of(const rondo_function *function);
/* Checks that the trace has a leading part of the rank's calls, and totals to match. Returns how many calls it has. */
uint64_t check_rank(rondo_cursor *cursor, const struct program *program, int rank);
/* Returns a program whose ranks all follow one pattern, so that its trace should not grow with them. */
struct program regular_program(int ranks, uint64_t calls);
