/* Sorts a trace's POSIX or MPI-IO reads and writes into the records of Darshan's extended tracing (DXT), for the
 * exports as text and as a log. A record lists one rank's writes to a file, and then its reads. Darshan calls each of
 * these a segment. Full blocks of segments wait in a temporary file, so memory grows only with a rank's files. */
#pragma once

#include "model/events/analysis_context.h"

enum { DXT_MODULES = 2, DXT_BLOCK_BYTES = 4096, SEGMENT_VALUES = 5 };
/* Times are counted in ticks. These are nanoseconds, or for the text the last of its decimals. */
enum { TEXT_DECIMALS = 4, TEXT_TICK = 100000 };

struct segment {
    int64_t offset, length;
    uint64_t start, end; /* in ticks */
    int64_t thread;
};

struct segment_list {
    uint64_t count;
    struct vector blocks; /* those in the temporary file */
    struct buffer tail;
    uint32_t tail_count;
};

struct dxt_record {
    const char *file;
    struct segment_list writes, reads;
    int threads, last_thread;
};

struct dxt_module {
    struct analysis *analysis;
    enum layer layer;
    const char *name; /* "POSIX" or "MPIIO" */
    bool has_text_ticks;
    /* The rank that is being visited, and its node's name as plain text. */
    int64_t rank;
    const char *host;
    FILE *store;
    int64_t stored;
};

/* Sets up the modules whose layers pass the filter and have reads or writes, and returns their number. */
size_t dxt_open_modules(struct analysis *analysis, bool has_text_ticks, struct dxt_module modules[DXT_MODULES]);
/* Visits the records in order of rank. The analysis's `arena` is emptied for each rank. */
void dxt_visit_records(struct dxt_module *module,
                       void (*visit)(const struct dxt_module *module, const struct dxt_record *record, void *context),
                       void *context);
/* Visits the blocks of a list of the current rank, in order. Each holds `count` segments for segment_load(). */
void dxt_visit_blocks(const struct dxt_module *module, const struct segment_list *list,
                      void (*visit)(struct slice block, uint32_t count, void *context), void *context);

/* Unlike read_unsigned(), this needs no arena to fail, which a formatter of text_output.h lacks. */
ALWAYS_INLINE uint64_t load_varint(const uint8_t **in)
{
    uint64_t value = 0;
    int shift = 0;
    for (; **in >= 0x80; shift += 7)
        value |= (uint64_t)(*(*in)++ & 0x7f) << shift;
    return value | (uint64_t) * (*in)++ << shift;
}

/* Returns the next segment of a block, and moves past it. */
ALWAYS_INLINE struct segment segment_load(const uint8_t **in)
{
    struct segment segment;
    segment.offset = unzigzag(load_varint(in));
    segment.length = (int64_t)load_varint(in);
    segment.start = load_varint(in);
    segment.end = load_varint(in);
    segment.thread = unzigzag(load_varint(in));
    return segment;
}
