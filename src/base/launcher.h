/* What Rondo knows about MPI launchers and batch schedulers: the environment variables that they set, and the names of
 * their programs. To support another launcher, add it to these lists. Each list ends with NULL. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* These hold the process's rank, the number of ranks, and the batch job's id. */
static const char *const LAUNCHER_RANK_VARIABLES[] = {"PMI_RANK", "PMIX_RANK", "OMPI_COMM_WORLD_RANK", "PALS_RANKID",
                                                      NULL};
static const char *const LAUNCHER_SIZE_VARIABLES[] = {"PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS", NULL};
static const char *const LAUNCHER_JOB_VARIABLES[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID",
                                                     "COBALT_JOBID", "JOB_ID",    NULL};
/* These show that a launcher started the process, but the tracer does not take a rank from them. */
static const char *const LAUNCHER_OTHER_VARIABLES[] = {"SLURM_STEP_ID", "ALPS_APP_PE", NULL};
/* Slurm sets this to the process id of the task that it started. */
#define LAUNCHER_SLURM_TASK_PID "SLURM_TASK_PID"

/* The commands that users run to start a job, and the daemons that those commands start on each node. */
static const char *const LAUNCHER_PROGRAMS[] = {"mpiexec", "mpirun", "mpirun_rsh", "orterun", "prterun",
                                                "srun",    "aprun",  "jsrun",      NULL};
static const char *const LAUNCHER_DAEMONS[] = {"hydra_pmi_proxy", "hydra_bstrap_proxy", "orted", "prte",
                                               "prted",           "slurmstepd",         NULL};

static inline bool is_any_variable_set(const char *const *names)
{
    while (*names != NULL && getenv(*names) == NULL)
        names++;
    return *names != NULL;
}

/* Returns whether a launcher such as mpiexec started this process. It can be called before MPI_Init. */
static inline bool is_launched(void)
{
    return is_any_variable_set(LAUNCHER_RANK_VARIABLES) || is_any_variable_set(LAUNCHER_OTHER_VARIABLES);
}

/* Returns whether a launcher has started this process as a rank, and others beside it. */
static inline bool is_one_of_several(void)
{
    const char *const *name = LAUNCHER_SIZE_VARIABLES;
    while (*name != NULL && getenv(*name) == NULL)
        name++;
    const char *size = *name == NULL ? NULL : getenv(*name);
    return is_any_variable_set(LAUNCHER_RANK_VARIABLES) && size != NULL && strtol(size, NULL, 10) > 1;
}

/* Ignores the directory and any suffix, so /usr/bin/mpiexec.hydra matches "mpiexec". */
static inline bool is_program_among(const char *path, const char *const *names)
{
    const char *slash = strrchr(path, '/'), *name = slash == NULL ? path : slash + 1;
    size_t length = strcspn(name, ".");
    for (; *names != NULL; names++)
        if (strncmp(name, *names, length) == 0 && (*names)[length] == '\0')
            return true;
    return false;
}

/* `name` is a program's name or path. */
static inline bool is_launcher_program(const char *name)
{
    return is_program_among(name, LAUNCHER_PROGRAMS);
}

static inline bool is_launcher_daemon(const char *name)
{
    return is_program_among(name, LAUNCHER_DAEMONS);
}
