/* Puts a finished trace in place. */
#pragma once

#include "format/container.h"
#include "format/spool/journal.h"

enum { OUTPUT_COMMAND_ROOM = JOURNAL_COMMAND_ROOM };

/* A trace's place. It can be sent to another process. */
struct output {
    uint64_t stamp;       /* of what was there when the job began. Anything else is another job's, and is kept */
    uint64_t fingerprint; /* of the trace once it is written; else 0 */
    uint64_t run;         /* of its job, from then on */
    bool is_whole;        /* it is written, and the journals have nothing that it lacks */
    char path[PATH_MAX];  /* empty if it was too long */
};

uint64_t output_stamp(const char *path);
/* Takes job.PID.rondo for the trace job.rondo, which may be its own path. */
void output_go_beside(struct output *output, const char *trace);
/* If the directory cannot be written to, warns and changes to the default path. */
void output_check(struct output *output);
/* Whether an MPI job's trace is there. */
bool output_holds_mpi_job(const char *path);
void output_read_command(char command[OUTPUT_COMMAND_ROOM]);

/* Fills in the job's user, id and version, and writes the trace. It goes beside another job's, and to the default
 * path, with a warning, if nothing else works. Updates `output`, and frees the streams. False if it is nowhere.
 * With `has_gaps`, the merge has left out calls that the journals hold. */
bool output_write(struct output *output, struct job job, struct blob streams, bool has_gaps);
/* Opens the trace for reading. -1 if the file there is not the one that was written. */
int output_open(const struct output *output);
