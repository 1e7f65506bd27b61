/* The process table of a trace: which programs ran, who started each, and how it ended. It has a row for each program
 * that a process ran, whether or not that made any calls.
 *
 * Rows travel in a plain form, one after the other, so that two tables join by concatenation. A file holds the folded
 * form that docs/format.md specifies. Nothing here uses malloc. */
#pragma once

#include "base/bytes.h"

enum { PROCESS_TICK_NANOSECONDS = 100000, LONGEST_COMMAND = 2048, LONGEST_PROGRAM = 255 };

/* These numbers are part of the format. */
enum process_kind {
    PROCESS_PROGRAM,
    PROCESS_FORKED,   /* a copy of its parent; it has no text of its own */
    PROCESS_UNTRACED, /* such as a launcher, or a static program */
    PROCESS_RANK,     /* it became a rank of an MPI job, which has a trace of its own */
    PROCESS_KINDS
};

enum { ENDING_UNKNOWN, ENDING_EXEC, ENDING_UNSEEN_STATUS, ENDING_EXIT, ENDING_SIGNAL = ENDING_EXIT + 256 };

enum process_column {
    ROW_RANK,   /* 1 + the rank that has its calls, or 0 */
    ROW_NUMBER, /* of its process; the root of a tree, or a rank itself, is 0 */
    ROW_PARENT, /* 1 + the number of the process that started it, or 0 */
    ROW_KIND,
    ROW_START, /* in ticks, as is the length */
    ROW_LENGTH,
    ROW_ENDING, /* one of the ENDING_ values; the last two add a status or a signal */
    /* 1 + how many calls the parent's main thread had made when it started the process, and when it had waited for its
     * end. They are 0 if that is not known. */
    ROW_STARTED_AFTER,
    ROW_REAPED_AFTER,
    ROW_PIPED_FROM, /* its number minus that of the process that wrote to its standard input, or 0 */
    ROW_COLUMNS
};

struct process_row {
    uint64_t values[ROW_COLUMNS];
    struct slice text; /* the program's name, a slash, and its command line; empty for those of the job */
};

void process_row_write(struct buffer *out, const struct process_row *row);
struct process_row process_row_read(struct input *input);
/* Fills `text` for a row, and returns it. The program is the last component of `path`. */
struct slice process_text(char text[LONGEST_PROGRAM + 1 + LONGEST_COMMAND], const char *path, const char *command);

/* Rows with the job's own text get an empty one. */
struct slice process_table_fold(struct arena *arena, struct slice plain, struct slice text_of_job);
/* Appends the table's rows to a vector of struct process_row. */
void process_table_unfold(struct arena *arena, struct slice folded, struct vector *rows);
