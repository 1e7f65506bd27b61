/* Follows a process through fork, exec and posix_spawn. The stubs call the child_ functions in place of the real
 * function, which is their first argument. An exec may come from a child of vfork, so nothing here uses malloc. */
#pragma once

#include "wrap/process/process_exit.h"

#include <stdarg.h>
#include <sys/types.h>

void fork_handlers_init(void);
/* Call this before system() and popen(). They pass on the process's own environment, so this puts RONDO_TREE in it. */
void publish_tree_environment(void);
/* Makes a child with a function that runs no fork handlers, such as _Fork(), and runs the tracer's handlers itself. */
pid_t fork_and_follow(pid_t (*fork_alone)(void));
/* Call this before making a child that the tracer cannot follow. */
void fork_note_unfollowed(void);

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
