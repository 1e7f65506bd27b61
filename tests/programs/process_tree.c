/* Starts child processes in every way that the C library offers. Each process writes the file out/NAME, with as many
 * bytes as its name has letters. Usage: process_tree. It runs itself again as: process_tree leaf NAME */
#include "check.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char *self;

static void write_file(const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "out/%s", name);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0644);
    CHECK(write(fd, name, strlen(name)) == (ssize_t)strlen(name) && close(fd) == 0);
}

static void await(pid_t child, int expected)
{
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == expected);
}

static void in_child(const char *name, void (*end)(void), int status)
{
    pid_t child = fork();
    if (child == 0) {
        write_file(name);
        end();
        abort();
    }
    await(child, status);
}

static void exit_plainly(void)
{
    exit(0);
}

static void exit_at_once(void)
{
    _exit(0);
}

static void exit_quickly(void)
{
    quick_exit(0);
}

static void die(void)
{
    raise(SIGKILL);
}

static void run_leaf(void)
{
    CHECK(execl("out/absent", "absent", (char *)NULL) == -1);
    write_file("between");
    execlp(self, self, "leaf", "after_exec", (char *)NULL);
}

static void run_untraced(void)
{
    execle("/bin/true", "true", (char *)NULL, (char *[]){NULL});
}

static void have_grandchild(void)
{
    in_child("grandchild", exit_at_once, 0);
    _exit(0);
}

static void start_programs(void)
{
    char command[4096];
    pid_t child;
    CHECK(posix_spawn(&child, self, NULL, NULL, (char *[]){self, "leaf", "spawned", NULL}, environ) == 0);
    await(child, 0);
    char *words[] = {self, "leaf", "vforked", NULL};
    child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0)
        _exit(execv(self, words));
    await(child, 0);
    snprintf(command, sizeof command, "%s leaf system", self);
    CHECK(system(command) == 0); /* NOLINT(cert-env33-c) */
    snprintf(command, sizeof command, "%s leaf popen", self);
    CHECK(pclose(popen(command, "r")) == 0); /* NOLINT(cert-env33-c) */
}

int main(int argc, char **argv)
{
    self = argv[0];
    if (argc == 3) {
        write_file(argv[2]);
        return 0;
    }
    write_file("first");
    in_child("exit", exit_plainly, 0);
    in_child("_exit", exit_at_once, 0);
    in_child("quick_exit", exit_quickly, 0);
    in_child("killed", die, SIGKILL);
    in_child("before_exec", run_leaf, 0);
    in_child("before_untraced", run_untraced, 0);
    in_child("parent", have_grandchild, 0);
    start_programs();
    execv(self, (char *[]){self, "leaf", "last", NULL});
    return 1;
}
