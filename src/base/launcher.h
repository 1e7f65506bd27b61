/* What Rondo knows about MPI launchers and batch schedulers. To support another, add a row to the table in launcher.c.
 *
 * A launch is one run of a launcher, such as a step of a Slurm job, and its tasks are the processes that it starts.
 * Every descendant of a task inherits the launcher's variables, and so counts as part of that task. A batch script is
 * not a task. Nothing here allocates, and all of it can be called before MPI_Init. */
#pragma once

#include "base/mpi_family.h"

#include <stdbool.h>

/* Slurm sets this to the process id of the task that it started. */
#define LAUNCHER_SLURM_TASK_PID "SLURM_TASK_PID"

struct launch_info {
    const char *launcher;      /* the command's name, for messages; NULL outside a launch */
    const char *rank_variable; /* shows that a process is part of a task */
    const char *step;          /* tells apart the launches of one daemon; may be empty */
    long rank;                 /* -1 outside a launch */
    long tasks, local_tasks;   /* in all and on this node; 0 if the launcher does not say */
    bool has_others;           /* it is known to have several tasks */
    long daemon;               /* the pid of the ancestor that started the task, or 0 if it cannot be seen */
    enum mpi_family family;    /* the MPI that it can start; FAMILY_OTHER if it offers no PMI, or that is used up */
};

/* Describes the innermost launch that this process is part of. It reads /proc, unless no launcher's variable is set. */
struct launch_info launcher_describe(void);
/* Returns the batch scheduler's id of the job, or an empty string. */
const char *launcher_job_id(void);

/* `path` is a program's name or path. Users run the programs, and those start a daemon on each node. */
bool is_launcher_program(const char *path);
bool is_launcher_daemon(const char *path);
/* Returns whether an entry of the environment would make MPI_Init contact a launcher. */
bool is_launcher_variable(const char *entry);
