/* Writes a finished trace to its file, without ever overwriting the trace of a job that ran at the same time. */
#pragma once

#include "format/container.h"
#include "format/spool/journal.h"

enum { OUTPUT_COMMAND_ROOM = JOURNAL_COMMAND_ROOM };

/* Where a trace goes. This holds no pointers, so it can be sent to another process. */
struct output {
    uint64_t stamp;       /* of the file that was there when the job began; any other is another job's, and is kept */
    uint64_t fingerprint; /* of the trace once it is written; else 0 */
    uint64_t run;         /* the job's run id, once the trace is written */
    bool is_whole;        /* the trace is written, and the journals have nothing that it lacks */
    char path[PATH_MAX];  /* empty if it was too long */
};

/* Returns a hash of the file's inode and modification time, or 0 if there is no regular file with contents. */
uint64_t output_stamp(const char *path);
/* Notes which file is at RONDO_OUTPUT as the program starts. A job chooses its path much later, such as after MPI_Init,
 * and by then the file there may be the trace of a job that ran at the same time. */
void output_note_earlier_trace(void);
/* Sets the path from the settings, and the stamp to that of the earlier trace. */
void output_choose(struct output *output);
/* Sets the path to job.PID.rondo for the trace job.rondo. `trace` may be output->path. */
void output_go_beside(struct output *output, const char *trace);
/* Goes beside, with a warning, if another job has written to the path since this one began. Returns whether it did.
 * `run` is this job's run id, or 0. */
bool output_avoid_other_jobs(struct output *output, uint64_t run);
/* If the directory cannot be written to, warns and changes to the default path. */
void output_check(struct output *output);
/* Returns whether the file is the trace of an MPI job. */
bool output_holds_mpi_job(const char *path);
void output_read_command(char command[OUTPUT_COMMAND_ROOM]);
/* The same for a program that is about to be started. Both mask secrets. */
void output_join_command(char *const *argv, char command[OUTPUT_COMMAND_ROOM]);

/* Fills in the job's user, id and version, and writes the trace. If another job's trace is at the path, this one goes
 * beside it. If writing fails, it goes to the default path, with a warning. This updates `output`, frees `streams`, and
 * returns whether the trace was written. `has_gaps` says that the merge left out calls that the journals hold. */
bool output_write(struct output *output, struct job job, struct blob streams, bool has_gaps);
/* Opens the trace for reading. Returns -1 if the file at its path is no longer the one that was written. */
int output_open(const struct output *output);
