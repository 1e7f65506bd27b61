#include "base/command/joint_command.h"

#include "base/environment_get.h"
#include "base/hash_table.h"
#include "base/process_info.h"
#include "base/raw_syscalls.h"

#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>

/* These run their command once, and wait for it. Wrappers that execute it, such as env and numactl, are no ancestors.
 */
#define WRAPPERS \
    "time timeout strace ltrace perf setsid unshare apptainer singularity starter starter-suid appinit sinit"
#define SETUP_COMMANDS ": cd echo export module set setenv shift ulimit umask unset"

/* A user's ./set.sh or perf.py is not the command of that name. */
static bool is_among(const char *name, const char *names)
{
    return strpbrk(name, "./") == NULL && is_program_among(name, names);
}

/* Returns whether a script only prepares and runs one command. It ignores quotes, which can only make the answer no. */
static bool is_wrapper_script(char *text)
{
    for (char *at = text; (at = strstr(at, "\\\n")) != NULL;)
        at[0] = at[1] = ' ';
    for (char *at = text; (at = strstr(at, "&&")) != NULL;)
        at[0] = at[1] = ';';
    for (char *at = text; (at = strstr(at, ">&")) != NULL;)
        at[1] = '>';
    int commands = 0;
    for (char *line; (line = strsep(&text, "\n")) != NULL;) {
        if (line[strspn(line, " \t")] == '#')
            continue;
        if (strpbrk(line, "|&(`") != NULL)
            return false;
        for (char *command; (command = strsep(&line, ";")) != NULL;) {
            char *rest, *name = strtok_r(command, " \t", &rest);
            while (name != NULL && strchr(name, '=') != NULL)
                name = strtok_r(NULL, " \t", &rest);
            if (name == NULL || is_among(name, SETUP_COMMANDS))
                continue;
            /* Any of these may stand for several commands. bash passes its functions on in the environment. */
            char function[128];
            (void)snprintf(function, sizeof function, "BASH_FUNC_%s%%%%", name);
            if (strcmp(name, ".") == 0 || is_among(name, "eval source") || getenv(function) != NULL)
                return false;
            commands++;
        }
    }
    return commands == 1;
}

static bool shell_is_wrapper(long pid, enum shell_input input, const char *operand)
{
    enum { LONGEST = 4096 };
    char text[LONGEST + 1] = "", path[PATH_MAX];
    if (input == SHELL_RUNS_STRING) {
        (void)snprintf(text, sizeof text, "%s", operand);
    } else if (input == SHELL_RUNS_FILE) {
        (void)snprintf(path, sizeof path, "/proc/%ld/%s/%s", pid, *operand == '/' ? "root" : "cwd", operand);
        /* Reading a pipe would take commands away from the shell. */
        struct stat status;
        if (raw_stat(AT_FDCWD, path, &status) == 0 && S_ISREG(status.st_mode))
            raw_read_text(path, text, sizeof text);
    }
    return strlen(text) < LONGEST && is_wrapper_script(text);
}

/* This recognises a daemon that is not in the table: it lacks the variable that it gives to its tasks. */
static bool is_outside_task(long pid, const struct launch_info *launch)
{
    static char entries[1 << 20];
    size_t size = process_read(pid, "environ", entries, sizeof entries);
    for (const char *entry = entries; entry < entries + size; entry += strlen(entry) + 1)
        if (environment_is_entry_of(entry, launch->rank_variable))
            return false;
    return true;
}

enum command_origin command_origin(const struct launch_info *launch)
{
    /* bash executes its last command in its own place, and names that command in this variable. */
    const char *command = getenv("_");
    bool has_shell = command != NULL && is_program_among(command, "rondo");
    struct process_info process = {.parent = getppid()};
    while (process_describe(process.parent, &process)) {
        char words[2 * PATH_MAX];
        const char *operand;
        enum shell_input input = process_shell_input(process.pid, words, sizeof words, &operand);
        if (input != NOT_A_SHELL) {
            if (!shell_is_wrapper(process.pid, input, operand))
                return FROM_SCRIPT;
            has_shell = true;
        } else if (!is_among(process.name, WRAPPERS)) {
            bool is_daemon = launch->daemon != 0
                                 ? process.pid == launch->daemon
                                 : launch->family != FAMILY_OTHER && is_outside_task(process.pid, launch);
            if (!is_daemon)
                return FROM_SCRIPT;
            break;
        }
    }
    return has_shell ? FROM_WRAPPER_SHELL : FROM_LAUNCHER;
}

uint64_t command_digest(char *const *words)
{
    char directory[PATH_MAX];
    uint64_t digest =
        syscall(SYS_getcwd, directory, sizeof directory) > 0 ? hash_bytes(directory, strlen(directory), 0) : 0;
    for (; *words != NULL; words++)
        digest = hash_bytes(*words, strlen(*words), digest);
    return digest;
}

static bool is_readable(int fd, int seconds)
{
    return TEMP_FAILURE_RETRY(poll(&(struct pollfd){fd, POLLIN, 0}, 1, 1000 * seconds)) > 0;
}

static bool is_own_user(int fd)
{
    struct ucred peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 && peer.uid == geteuid();
}

/* The first task to arrive decides for all. The others take a connection that just closes for a no. */
static bool gather_tasks(int listener, const struct launch_info *launch, uint64_t digest, int seconds)
{
    long others = launch->local_tasks - 1, count = 0;
    int *peers = calloc((size_t)others, sizeof *peers), fd;
    bool is_same = true;
    while (peers != NULL && count < others && is_readable(listener, seconds) &&
           (fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0) {
        uint64_t theirs = 0;
        if (!is_own_user(fd)) {
            raw_close(fd);
            continue;
        }
        peers[count++] = fd;
        is_same &= is_readable(fd, seconds) && recv(fd, &theirs, sizeof theirs, 0) > 0 && theirs == digest;
    }
    if (count < others)
        (void)fprintf(stderr, "rondo: not all tasks of %s started this command within %d s, so it runs alone\n",
                      launch->launcher, seconds);
    for (long i = 0; i < count; i++) {
        if (is_same && count == others)
            send(peers[i], "y", 1, MSG_NOSIGNAL);
        raw_close(peers[i]);
    }
    free(peers);
    return is_same && count == others;
}

/* They meet at an abstract socket, which leaves no file behind. */
bool tasks_meet(const struct launch_info *launch, uint64_t digest, int seconds)
{
    enum { PAUSE_MICROSECONDS = 1000 };
    if (launch->daemon == 0 || launch->local_tasks < 2)
        return true;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    (void)snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "rondo.%ld.%" PRIx64, launch->daemon,
                   hash_bytes(launch->step, strlen(launch->step), geteuid()));
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return true;
    bool have_met = false;
    /* Both calls fail if another task has bound the address and does not listen yet. */
    for (long waited = 0; waited < 1000000L * seconds; waited += PAUSE_MICROSECONDS) {
        if (bind(fd, (struct sockaddr *)&address, sizeof address) == 0) {
            have_met = listen(fd, SOMAXCONN) == 0 && gather_tasks(fd, launch, digest, seconds);
            break;
        }
        if (connect(fd, (struct sockaddr *)&address, sizeof address) == 0) {
            have_met = is_own_user(fd) && send(fd, &digest, sizeof digest, MSG_NOSIGNAL) > 0 &&
                       TEMP_FAILURE_RETRY(recv(fd, &(char){0}, 1, 0)) > 0;
            break;
        }
        raw_usleep(PAUSE_MICROSECONDS);
    }
    raw_close(fd);
    return have_met;
}

/* PMIx does not show whether a task has started MPI before, and a second start fails. A shell that executes its last
 * command passes on the memory that its earlier ones took, which for an MPI program is more than for a small tool. */
struct launch_info cautious_launch(void)
{
    enum { LEAST_KIB_OF_MPI = 8 << 10 };
    struct launch_info launch = launcher_describe();
    struct rusage children;
    if (getenv("PMIX_RANK") != NULL && getrusage(RUSAGE_CHILDREN, &children) == 0 &&
        children.ru_maxrss > LEAST_KIB_OF_MPI)
        launch.family = FAMILY_OTHER;
    return launch;
}

bool tasks_share_command(const struct launch_info *launch, uint64_t digest)
{
    enum { SECONDS_TO_MEET = 10 };
    bool has_pmi = launch->family != FAMILY_OTHER;
    if (launch->rank < 0 || launch->tasks == 1 || (launch->tasks == 0 && !has_pmi))
        return false;
    enum command_origin origin = command_origin(launch);
    if (origin == FROM_SCRIPT && launch->rank == 1)
        (void)fprintf(stderr, "rondo: a script started this command, so each task of %s runs it alone\n",
                      launch->launcher);
    /* With neither MPI nor another task on this node, nothing shows whether a shell gave this task work of its own. */
    if (origin == FROM_SCRIPT || (origin == FROM_WRAPPER_SHELL && !has_pmi && launch->local_tasks < 2))
        return false;
    return tasks_meet(launch, digest + has_pmi, SECONDS_TO_MEET);
}

void leave_launch(void)
{
    char **kept = environ;
    for (char **entry = environ; *entry != NULL; entry++)
        if (!is_launcher_variable(*entry))
            *kept++ = *entry;
    *kept = NULL;
}

bool is_cut_off(const struct launch_info *launch, int mpi_size)
{
    return mpi_size == 1 && launch->has_others;
}

void explain_missing_pmi(const struct launch_info *launch, const char *consequence)
{
    (void)fprintf(stderr, "rondo: %s gave its tasks no PMI that Rondo's MPI can use%s, so %s\n", launch->launcher,
                  strcmp(launch->launcher, "srun") == 0 ? " (try --mpi=pmi2 for MPICH, or --mpi=pmix for Open MPI)"
                  : launch->family == FAMILY_OTHER      ? " (has an earlier MPI program used it up?)"
                                                        : " (choose one of 'rondo config --mpis' with RONDO_MPI)",
                  consequence);
}
