#include "base/launcher.h"

#include "base/arena.h"
#include "base/environment_get.h"
#include "base/process_info.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

struct launcher {
    const char *name;
    const char *rank, *size, *local_size, *job, *step; /* the names of its variables */
    const char *programs, *daemons;                    /* separated by spaces */
    const char *least_size; /* a variable that shows whether there are other tasks, if there is no size */
    /* If the batch script has the rank variable too, this is its step. A script without a step is no task either. */
    const char *script_step;
    enum mpi_family family; /* with FAMILY_OTHER, the PMI in the task's environment decides */
    bool program_starts_tasks, local_size_is_list, has_no_first_task;
};

/* A launcher that runs inside another comes before it. Of the schedulers, the first whose job id is set counts. */
static const struct launcher LAUNCHERS[] = {
    /* Open MPI's ORTE and PRRTE */
    {"mpiexec", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE", .step = "PMIX_NAMESPACE",
     .programs = "mpiexec mpirun orterun prterun", .daemons = "orted prte prted", .program_starts_tasks = true,
     .family = FAMILY_OPENMPI},
    /* MVAPICH */
    {"mpirun_rsh", "PMI_ID", "MPIRUN_NPROCS", .programs = "mpirun_rsh", .daemons = "mpispawn", .family = FAMILY_MPICH},
    /* IBM's JSM */
    {"jsrun", "JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE", .programs = "jsrun", .daemons = "jsmd",
     .family = FAMILY_OPENMPI},
    /* HPE's PALS, which gives no size if it offers PMIx */
    {"mpiexec", "PALS_RANKID", "PMI_SIZE", .step = "PALS_APID", .programs = "mpiexec mpirun aprun", .daemons = "palsd",
     .least_size = "PALS_LOCAL_SIZE", .family = FAMILY_MPICH},
    /* Cray's ALPS */
    {"aprun", "ALPS_APP_PE", .programs = "aprun", .daemons = "apinit", .family = FAMILY_MPICH},
    /* Hydra, of MPICH and Intel MPI, without and with -pmi-port */
    {"mpiexec", "PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS", .programs = "mpiexec mpirun",
     .daemons = "hydra_pmi_proxy hydra_bstrap_proxy pmi_proxy"},
    {"mpiexec", "PMI_ID", .local_size = "MPI_LOCALNRANKS", .daemons = "hydra_pmi_proxy", .family = FAMILY_MPICH},
    /* PRRTE by itself, and any other server of PMIx */
    {"prun", "PMIX_RANK", .step = "PMIX_NAMESPACE", .programs = "prterun prun", .daemons = "prte prted",
     .program_starts_tasks = true},
    /* Slurm. salloc's shell has the script's step. A batch script keeps the variables of the task that submitted it. */
    {"srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_GTIDS", "SLURM_JOB_ID", "SLURM_STEP_ID", "srun",
     "slurmstepd", .script_step = "4294967290", .local_size_is_list = true},
    {"sbatch", .daemons = "slurm_script"},
    /* Torque, and then OpenPBS and PBS Professional, whose tasks have ids but no ranks */
    {"pbsdsh", "PBS_VNODENUM", .job = "PBS_JOBID", .step = "PBS_TASKNUM", .programs = "pbsdsh", .daemons = "pbs_mom",
     .script_step = "1"},
    {"pbsdsh", "PBS_TASKNUM", .step = "PBS_TASKNUM", .daemons = "pbs_mom", .script_step = "1",
     .has_no_first_task = true},
    {"bsub", .job = "LSB_JOBID"},
    /* Flux removes the variables of Slurm and PALS, so it can come after them. See also is_launcher_program(). */
    {"flux", "FLUX_TASK_RANK", "FLUX_JOB_SIZE", .job = "FLUX_JOB_ID", .step = "FLUX_JOB_ID", .daemons = "flux-shell"},
    /* Cobalt and Grid Engine */
    {"qsub", .job = "COBALT_JOBID"},
    {"qsub", .job = "JOB_ID"},
};

static const struct launcher *const LAUNCHERS_END = LAUNCHERS + COUNT_OF(LAUNCHERS);

static const char *value_of(const char *name)
{
    const char *value = name == NULL ? NULL : environment_get(environ, name);
    return value == NULL ? "" : value;
}

static bool is_set(const char *name)
{
    return *value_of(name) != '\0';
}

/* Returns -1 if the variable does not hold a number. */
static long number_in(const char *name)
{
    const char *value = value_of(name);
    return *value >= '0' && *value <= '9' ? strtol(value, NULL, 10) : -1;
}

static long count_in(const char *name, bool is_list)
{
    long count = is_list ? is_set(name) : number_in(name);
    for (const char *at = value_of(name); is_list && *at != '\0'; at++)
        count += *at == ',';
    return count < 0 ? 0 : count;
}

/* Returns -1 if the environment is not that of a task of this launcher. */
static long rank_under(const struct launcher *row)
{
    if (!is_set(row->rank) || (row->script_step != NULL && strcmp(value_of(row->step), row->script_step) == 0))
        return -1;
    long rank = row->has_no_first_task ? 1 : number_in(row->rank);
    return rank == 0 && row->script_step != NULL && !is_set(row->step) && !is_set(row->size) ? -1 : rank;
}

/* Goes by the variables alone. It prefers a launch of several tasks, whose traces must be kept apart. */
static const struct launcher *guess_launcher(void)
{
    const struct launcher *first = NULL;
    for (const struct launcher *row = LAUNCHERS; row < LAUNCHERS_END; row++) {
        long rank = rank_under(row);
        if (rank > 0 || (rank == 0 && number_in(row->size) > 1))
            return row;
        first = first == NULL && rank == 0 ? row : first;
    }
    return first;
}

static bool is_interactive_shell(const struct process_info *process)
{
    char words[256];
    const char *operand;
    return process->has_terminal &&
           process_shell_input(process->pid, words, sizeof words, &operand) == SHELL_READS_INPUT;
}

struct ancestry {
    const struct launcher *launcher;
    long daemon;
    bool has_interactive_shell;
};

static const struct launcher *launcher_with_parent(const char *name)
{
    for (const struct launcher *row = LAUNCHERS; row < LAUNCHERS_END; row++)
        if ((is_program_among(name, row->daemons) ||
             (row->program_starts_tasks && is_program_among(name, row->programs))) &&
            rank_under(row) >= 0)
            return row;
    return NULL;
}

/* Nested launchers leave each other's variables in place, so only the nearest daemon tells which is the innermost. */
static struct ancestry search_ancestors(const struct launcher *guess)
{
    enum { MOST_ANCESTORS = 64 };
    struct process_info process = {.parent = getppid()};
    bool has_shell = false;
    for (int i = 0; i < MOST_ANCESTORS && process_describe(process.parent, &process); i++) {
        const struct launcher *row = launcher_with_parent(process.name);
        if (row != NULL || is_launcher_daemon(process.name))
            return (struct ancestry){row, process.pid, has_shell};
        has_shell |= is_interactive_shell(&process);
    }
    /* The mount option hidepid hides root's processes, such as Slurm's daemon, but not the user's own. */
    bool is_hidden = process.parent > 1 && process_describe(getpid(), &(struct process_info){0});
    const struct launcher *slurm = is_hidden ? launcher_with_parent("slurmstepd") : NULL;
    return slurm != NULL ? (struct ancestry){slurm, process.parent, has_shell} : (struct ancestry){guess, 0, has_shell};
}

/* A task can start MPI only once: the daemon closes its end of the socket in MPI_Finalize. */
static bool is_open_socket(long fd)
{
    struct pollfd waiting = {(int)fd, POLLRDHUP, 0};
    int type;
    return getsockopt((int)fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) == 0 &&
           syscall(SYS_ppoll, &waiting, 1, &(struct timespec){0}, NULL, 0) == 0;
}

/* The ranks are compared because the variables may be those of an outer launch. */
static enum mpi_family family_of_pmi(long rank)
{
    if (number_in("PALS_RANKID") == rank)
        return FAMILY_MPICH;
    if (number_in("PMI_RANK") == rank && (is_set("PMI_PORT") || is_open_socket(number_in("PMI_FD"))))
        return FAMILY_MPICH;
    return number_in("PMIX_RANK") == rank ? FAMILY_OPENMPI : FAMILY_OTHER;
}

static struct launch_info describe(struct ancestry found)
{
    const struct launcher *row = found.launcher;
    if (row == NULL)
        return (struct launch_info){.step = "", .rank = -1};
    long rank = rank_under(row);
    /* Of the shells that `srun -n 4 --pty bash` starts, only the first gets any commands. */
    bool is_alone = rank == 0 && found.has_interactive_shell;
    return (struct launch_info){
        .launcher = row->name,
        .rank_variable = row->rank,
        .step = value_of(row->step),
        .rank = rank,
        .tasks = is_alone ? 1 : count_in(row->size, false),
        .local_tasks = is_alone ? 1 : count_in(row->local_size, row->local_size_is_list),
        .has_others = rank > 0 || (!is_alone && (number_in(row->size) > 1 || number_in(row->least_size) > 1)),
        .daemon = found.daemon,
        .family = row->family != FAMILY_OTHER ? row->family : family_of_pmi(rank)};
}

struct launch_info launcher_describe(void)
{
    int error = errno;
    const struct launcher *guess = guess_launcher();
    struct launch_info launch = describe(guess == NULL ? (struct ancestry){0} : search_ancestors(guess));
    errno = error;
    return launch;
}

const char *launcher_job_id(void)
{
    for (const struct launcher *row = LAUNCHERS; row < LAUNCHERS_END; row++)
        if (is_set(row->job))
            return value_of(row->job);
    return "";
}

bool is_launcher_program(const char *path)
{
    for (const struct launcher *row = LAUNCHERS; row < LAUNCHERS_END; row++)
        if (is_program_among(path, row->programs))
            return true;
    /* A simulation may well be called flux too. */
    return strcmp(basename(path), "flux") == 0 && is_set("FLUX_URI");
}

bool is_launcher_daemon(const char *path)
{
    for (const struct launcher *row = LAUNCHERS; row < LAUNCHERS_END; row++)
        if (is_program_among(path, row->daemons))
            return true;
    return false;
}

bool is_launcher_variable(const char *entry)
{
    static const char *const PREFIXES[] = {"PMI_",         "PMIX_",         "PALS_",          "SLURM_STEP",
                                           "OMPI_MCA_ess", "OMPI_MCA_orte", "OMPI_MCA_pmix=", "OMPI_COMM_WORLD_",
                                           "FLUX_JOB_ID=", "FLUX_PMI_"};
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++)
        if (strncmp(entry, PREFIXES[i], strlen(PREFIXES[i])) == 0)
            return strncmp(entry, "PMIX_MCA_", strlen("PMIX_MCA_")) != 0;
    for (const struct launcher *row = LAUNCHERS; row < LAUNCHERS_END; row++)
        if (row->rank != NULL && environment_is_entry_of(entry, row->rank))
            return true;
    return false;
}
