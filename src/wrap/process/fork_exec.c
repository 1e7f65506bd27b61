#include "wrap/process/fork_exec.h"

#include "base/executable_info.h"
#include "base/launcher.h"
#include "base/raw_syscalls.h"
#include "wrap/core/absolute_paths.h"
#include "wrap/core/call.h"
#include "wrap/core/environment.h"
#include "wrap/core/exclusions.h"
#include "wrap/core/private_stack.h"
#include "wrap/core/settings.h"
#include "wrap/core/unseen_notes.h"
#include "wrap/interpose/tracer_detection.h"
#include "wrap/posix/capture_stdio.h"
#include "wrap/process/process_events.h"
#include "wrap/process/process_tree.h"
#include "wrap/process/workflow.h"

#include <paths.h>
#include <pthread.h>

static __thread bool follows_fork __attribute__((tls_model("initial-exec")));

/* Marks the thread busy, to keep a signal handler's calls out of the tracer. Returns false inside such a handler. */
static bool claim_thread(void)
{
    return this_thread == NULL || (!this_thread->busy && thread_begin_work(this_thread));
}

static void release_thread(void)
{
    if (this_thread != NULL)
        SET_RELEASED(this_thread->busy, false);
}

void fork_note_unfollowed(void)
{
    descriptors_note_fork();
    if (tracer_is_active() && tracer.layers != 0)
        unseen_note(NOTE_CHILD, "");
}

static void before_fork(void)
{
    int error = errno;
    follows_fork = tracer_is_active() && !tracer_is_in_child() && claim_thread();
    if (follows_fork) {
        descriptors_note_fork();
        tree_before_fork();
        descriptors_lock();
    } else {
        fork_note_unfollowed();
    }
    errno = error;
}

static void after_fork_in_parent(void)
{
    if (!follows_fork)
        return;
    descriptors_unlock();
    release_thread();
}

static void after_fork_in_child(void)
{
    int error = errno;
    threads_forget();
    if (!follows_fork) {
        tracer.phase = TRACER_STOPPED;
        return;
    }
    descriptors_unlock();
    descriptors_enter_child();
    capture_stdio_forked();
    tracer_enter_child();
    process_exit_enter_child();
    tree_enter_child();
    errno = error;
}

void fork_handlers_init(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

pid_t fork_and_follow(pid_t (*fork_alone)(void))
{
    before_fork();
    pid_t child = fork_alone();
    if (child == 0)
        after_fork_in_child();
    else
        after_fork_in_parent();
    return child;
}

/* The buffers for starting a program. They are too large for a thread's stack, and are never freed, since a child of
 * vfork could not free them. */
struct launch {
    struct tree_environment env;
    char tree[TREE_ENVIRONMENT_ROOM], preload[2 * PATH_MAX], found[PATH_MAX];
};

static struct launch *launch_room(void)
{
    static __thread struct launch *room __attribute__((tls_model("initial-exec")));
    if (room == NULL)
        room = (void *)blob_make(sizeof *room).data;
    return room;
}

/* Returns the child's process number if it will not be traced. Any other child draws its own. */
static uint64_t prepare_child(struct launch *launch, bool is_untraced)
{
    descriptors_note_fork();
    tree_prepare_child(&launch->env, false);
    uint64_t number = is_untraced ? tree_number_untraced(&launch->env) : 0;
    tree_environment_write(&launch->env, launch->tree);
    return number;
}

/* A child may start in another directory. */
static bool needs_absolute_config(char *const *entries)
{
    const char *given = environment_get(entries, "RONDO_CONFIG"), *own = settings.values[SETTING_CONFIG];
    return given != NULL && own != NULL && *own != '/' && strcmp(given, own) == 0 &&
           settings.entries[SETTING_CONFIG] != NULL;
}

static bool is_traced(const char *path, char *const *entries)
{
    return !is_launcher_or_rondo(path) && tracer_follows_exec(path, entries);
}

/* Notes that a program will do its I/O unseen, as may anything that a launcher starts on other nodes. A launcher's
 * daemon is exempt: Open MPI starts one for a program that runs without a launcher. */
static void note_untraced(const char *path)
{
    char absolute[PATH_MAX];
    if (tracer.layers != 0 && !is_launcher_daemon(path))
        unseen_note(NOTE_CHILD, path_make_absolute(AT_FDCWD, path, absolute, sizeof absolute) ? absolute : path);
}

static void publish(void *data)
{
    struct launch *launch = data;
    prepare_child(launch, false);
    environment_publish(launch->tree);
    if (needs_absolute_config(environ))
        environment_publish(settings.entries[SETTING_CONFIG]);
    if (!is_traced(_PATH_BSHELL, environ))
        note_untraced(_PATH_BSHELL);
}

void publish_tree_environment(void)
{
    int error = errno;
    struct launch *launch = tracer_is_active() ? launch_room() : NULL;
    if (launch != NULL)
        private_stack_run(publish, launch);
    errno = error;
}

/* Under `rondo run`, a program that clears its child's environment does not end the tracing. */
static size_t restore_tracer(struct launch *launch, char **entries, size_t count)
{
    const char *own = tracer_preload_path(), *others = environment_get(entries, "LD_PRELOAD");
    if (needs_absolute_config(entries))
        count = environment_put(entries, count, settings.entries[SETTING_CONFIG]);
    if (!tree_is_run())
        return count;
    /* A relinked program records with its own copy, though it is preloaded too. */
    own = own != NULL ? own : environment_get(environ, "LD_PRELOAD");
    if (own != NULL && (others == NULL || strstr(others, PRELOAD_NAME) == NULL) &&
        snprintf(launch->preload, sizeof launch->preload, "LD_PRELOAD=%s%s%s", others != NULL ? others : "",
                 others != NULL && *others != '\0' ? ":" : "", own) < (int)sizeof launch->preload)
        count = environment_put(entries, count, launch->preload);
    for (enum setting setting = 0; setting < SETTINGS; setting++)
        if (settings.entries[setting] != NULL && environment_get(entries, settings_name(setting).text) == NULL)
            count = environment_put(entries, count, settings.entries[setting]);
    return count;
}

#define ENVIRONMENT_ROOM(envp) (environment_size(envp) + SETTINGS + 3)

static size_t copy_environment(struct launch *launch, char **entries, char *const *envp)
{
    size_t count = environment_size(envp);
    for (size_t i = 0; i < count; i++)
        entries[i] = envp[i];
    entries[count] = NULL;
    return restore_tracer(launch, entries, count);
}

struct exec {
    exec_function *by_name;
    int (*by_descriptor)(int, void *, void *);
    const char *name;
    int fd;
    bool is_by_name, searches;
    /* The rest is for prepare_exec() and prepare_spawn(). */
    struct launch *launch;
    char **entries, *const *argv, *const *envp;
    bool will_fail, is_untraced;
    uint64_t number; /* of an untraced child */
};

/* Returns the program's path, or NULL if the exec is bound to fail, as most do during a search of PATH. */
static const char *find_program(const struct exec *exec)
{
    char *found = exec->launch->found;
    const char *path = found;
    if (!exec->is_by_name)
        (void)snprintf(found, sizeof exec->launch->found, "/proc/self/fd/%d", exec->fd);
    else if (!exec->searches)
        path = exec->name;
    else if (!executable_find(exec->name, environment_get(environ, "PATH"), found))
        return NULL;
    return syscall(SYS_faccessat, AT_FDCWD, path, X_OK) == 0 ? path : NULL;
}

static void prepare_spawn(void *data)
{
    struct exec *exec = data;
    const char *path = find_program(exec);
    size_t count = copy_environment(exec->launch, exec->entries, exec->envp);
    exec->is_untraced = path != NULL && !is_traced(path, exec->entries);
    exec->number = prepare_child(exec->launch, exec->is_untraced);
    environment_put(exec->entries, count, exec->launch->tree);
    if (exec->is_untraced)
        note_untraced(path);
}

int child_spawn(spawn_function *spawn, void *pid, const char *path, void *actions, void *attributes, void *argv,
                void *envp)
{
    int error = errno;
    pid_t own_pid = 0, *child = pid != NULL ? pid : &own_pid;
    struct launch *launch = tracer_is_active() ? launch_room() : NULL;
    char *entries[launch == NULL ? 1 : ENVIRONMENT_ROOM(envp)];
    struct exec exec = {
        .is_by_name = true, .name = path, .searches = true, .launch = launch, .entries = entries, .envp = envp};
    if (launch != NULL)
        private_stack_run(prepare_spawn, &exec);
    errno = error;
    int result = spawn(child, path, actions, attributes, argv, launch != NULL ? entries : envp);
    if (launch != NULL && result == 0)
        tree_expect(*child);
    if (exec.is_untraced && result == 0)
        events_note_untraced(exec.number, *child, argv);
    return result;
}

static bool keep_for_next_program(struct launch *launch)
{
    if (!claim_thread())
        return false;
    bool paused = threads_pause(), kept = paused && tree_prepare_child(&launch->env, true);
    if (paused)
        threads_resume();
    release_thread();
    return kept;
}

/* If the next program has the tracer, it takes over the calls so far. Otherwise they are written out now. */
static void prepare_to_be_replaced(struct launch *launch, const char *path, bool has_tracer)
{
    capture_stdio_finish();
    if (process_exit_is_in_tree() && is_launcher_program(path) && tree_leave_name_to_job()) {
        process_exit_finish(true);
        launch->env = (struct tree_environment){
            .is_run = tree_is_run(), .lineage = workflow_lineage_below(), .announces = tree_must_announce()};
    } else if (!process_exit_is_in_tree() || !has_tracer || !keep_for_next_program(launch)) {
        process_exit_finish(true);
        tree_describe(&launch->env);
    }
    tree_environment_write(&launch->env, launch->tree);
}

static void prepare_exec(void *data)
{
    struct exec *exec = data;
    const char *path = find_program(exec);
    exec->will_fail = path == NULL;
    if (path == NULL)
        return;
    size_t count = copy_environment(exec->launch, exec->entries, exec->envp);
    bool has_tracer = is_traced(path, exec->entries);
    if (!has_tracer)
        note_untraced(path);
    bool is_child = tracer_is_in_child();
    uint64_t number = is_child ? prepare_child(exec->launch, !has_tracer) : tree_own_number();
    if (!has_tracer)
        events_note_untraced(number, syscall(SYS_getpid), exec->argv);
    if (!is_child)
        prepare_to_be_replaced(exec->launch, path, has_tracer);
    tree_expect(syscall(SYS_getpid));
    environment_put(exec->entries, count, exec->launch->tree);
}

static int follow(struct exec exec, void *argv, void *envp)
{
    process_exit_announce(0, true);
    exec.launch = tracer_is_active() ? launch_room() : NULL;
    char *entries[exec.launch == NULL ? 1 : ENVIRONMENT_ROOM(envp)];
    exec.entries = entries;
    exec.argv = argv;
    exec.envp = envp;
    if (exec.launch != NULL)
        private_stack_run(prepare_exec, &exec);
    envp = exec.launch == NULL || exec.will_fail ? envp : entries;
    return exec.is_by_name ? exec.by_name(exec.name, argv, envp) : exec.by_descriptor(exec.fd, argv, envp);
}

int child_execve(exec_function *execve, const char *path, void *argv, void *envp)
{
    return follow((struct exec){.is_by_name = true, .by_name = execve, .name = path}, argv, envp);
}

int child_execvpe(exec_function *execvpe, const char *file, void *argv, void *envp)
{
    return follow((struct exec){.is_by_name = true, .by_name = execvpe, .name = file, .searches = true}, argv, envp);
}

int child_execv(exec_function *execve, const char *path, void *argv)
{
    return child_execve(execve, path, argv, environ);
}

int child_execvp(exec_function *execvpe, const char *file, void *argv)
{
    return child_execvpe(execvpe, file, argv, environ);
}

int child_fexecve(int (*fexecve)(int, void *, void *), int fd, void *argv, void *envp)
{
    return follow((struct exec){.by_descriptor = fexecve, .fd = fd}, argv, envp);
}

/* NOLINTBEGIN(clang-analyzer-valist.Uninitialized): the stub has started the list */
static int follow_list(struct exec exec, const char *first, va_list rest, bool has_environment)
{
    va_list counted;
    size_t count = 1;
    va_copy(counted, rest);
    for (const char *word = first; word != NULL; word = va_arg(counted, const char *))
        count++;
    va_end(counted);
    const char *argv[count];
    argv[0] = first;
    for (size_t i = 1; i < count; i++)
        argv[i] = va_arg(rest, const char *);
    return follow(exec, argv, has_environment ? va_arg(rest, char **) : environ);
}
/* NOLINTEND(clang-analyzer-valist.Uninitialized) */

int child_execl(exec_function *execve, const char *path, const char *first, va_list rest)
{
    return follow_list((struct exec){.is_by_name = true, .by_name = execve, .name = path}, first, rest, false);
}

int child_execlp(exec_function *execvpe, const char *file, const char *first, va_list rest)
{
    return follow_list((struct exec){.is_by_name = true, .by_name = execvpe, .name = file, .searches = true}, first,
                       rest, false);
}

int child_execle(exec_function *execve, const char *path, const char *first, va_list rest)
{
    return follow_list((struct exec){.is_by_name = true, .by_name = execve, .name = path}, first, rest, true);
}
