/* Finds out whether the tasks of a launch run one command together. The launcher's variables do not tell, because every
 * command of a shell inside a task inherits them. MPI_Init would then wait for tasks that never call it, or use up the
 * task's one connection to the launcher. Nothing here calls MPI. */
#pragma once

#include "base/launcher.h"

#include <stdint.h>

enum command_origin {
    FROM_LAUNCHER,      /* it is the task, or only wrappers such as time lie between */
    FROM_WRAPPER_SHELL, /* the same, but a shell has expanded its arguments, which may differ between the tasks */
    FROM_SCRIPT,        /* the task runs other commands too, or may not run this one */
};

enum command_origin command_origin(const struct launch_info *launch);
/* Hashes the words and the working directory. Tasks that differ in those have different work to do. */
uint64_t command_digest(char *const *words);
/* Returns whether all tasks on this node call this with the same digest. It gives up if no further task has arrived for
 * that many seconds. They all get the same answer, which is true if the launcher does not say how many they are. */
bool tasks_meet(const struct launch_info *launch, uint64_t digest, int seconds);
/* Describes the launch for a command that can do without MPI: if its PMI may be used up, it counts as absent. */
struct launch_info cautious_launch(void);
/* Puts those together, for a command that each task could also run alone. */
bool tasks_share_command(const struct launch_info *launch, uint64_t digest);
/* Removes the launcher's variables from the environment, so that MPI_Init starts a job of one rank. */
void leave_launch(void);
/* Returns whether MPI has made a job of this task alone, although the launch has others. */
bool is_cut_off(const struct launch_info *launch, int mpi_size);
/* Prints why the tasks cannot form one MPI job, and then what follows from that. */
void explain_missing_pmi(const struct launch_info *launch, const char *consequence);
