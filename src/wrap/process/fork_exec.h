/* Follows a process into its children and its next program. The stubs of the C library call these in place of the real
 * function, which they get first. An exec may come from a child of vfork, so nothing here uses malloc. */
#pragma once

#include "wrap/process/process_exit.h"

#include <stdarg.h>
#include <sys/types.h>

/* Installs the handlers for fork. */
void children_arrange(void);
/* Before system() and popen(), which pass on the process's own environment. */
void children_publish(void);
/* Makes a child by a means that runs no fork handlers, and follows it as if they had run. */
pid_t children_follow_fork(pid_t (*fork_alone)(void));
/* Before making a child that cannot be followed. */
void children_note_unfollowed(void);

typedef int exec_function(const char *, void *, void *);
typedef int spawn_function(void *, const char *, void *, void *, void *, void *);

int child_execve(exec_function *execve, const char *path, void *argv, void *envp);
int child_execvpe(exec_function *execvpe, const char *file, void *argv, void *envp);
int child_execv(exec_function *execve, const char *path, void *argv);
int child_execvp(exec_function *execvpe, const char *file, void *argv);
int child_execl(exec_function *execve, const char *path, const char *first, va_list rest);
int child_execlp(exec_function *execvpe, const char *file, const char *first, va_list rest);
int child_execle(exec_function *execve, const char *path, const char *first, va_list rest);
int child_fexecve(int (*fexecve)(int, void *, void *), int fd, void *argv, void *envp);
int child_spawn(spawn_function *spawn, void *pid, const char *path, void *actions, void *attributes, void *argv,
                void *envp);
