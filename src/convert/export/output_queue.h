/* Formats batches of rows on several threads, and writes their text in the order in which they were submitted.
 *
 * One thread, the producer, fills the batches. The other threads only format and write, so they neither allocate nor
 * fail an analysis. While all batches are in use, the producer formats and writes too. With one processor it does all
 * the work, and no thread is started. */
#pragma once

#include "base/bytes.h"

#include <pthread.h>

enum { ROW_BYTES = 64, ROWS_IN_BATCH = 2048, MOST_OUTPUT_THREADS = 4, BATCHES_PER_THREAD = 3 };

/* Writes a row's text at `at`, and returns its end. It may run on any thread. */
typedef char *row_formatter(char *at, const void *row);

/* Room for a structure whose first member is its formatter. */
union row {
    row_formatter *format;
    char bytes[ROW_BYTES];
};

struct row_batch {
    union row *rows;
    size_t count;
    struct buffer kept; /* what the rows point to */
    struct buffer text; /* the producer makes room here for the text of all rows */
    bool is_formatted;
};

struct output_queue {
    int fd;
    size_t helper_count, batch_count;
    pthread_t helpers[MOST_OUTPUT_THREADS - 1];
    struct row_batch batches[MOST_OUTPUT_THREADS * BATCHES_PER_THREAD]; /* a ring */
    pthread_mutex_t lock;                                               /* guards the rest, and `is_formatted` */
    pthread_cond_t changed;
    uint64_t submitted, claimed, written; /* numbers of batches; a batch is claimed when its formatting begins */
    bool is_writing, is_closing;
    int error; /* the errno of the write that failed; nothing is written after it */
};

/* Starts the threads, and returns the first batch to fill. The arena must live until output_queue_close(). */
struct row_batch *output_queue_open(struct output_queue *queue, struct arena *arena, int fd);
/* Takes the batch that was being filled, and returns an empty one. Returns NULL if a write has failed. */
struct row_batch *output_queue_submit(struct output_queue *queue);
/* Writes all submitted batches and ends the threads. Returns 0, or the errno of the write that failed. */
int output_queue_close(struct output_queue *queue);
