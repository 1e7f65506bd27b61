/* rondo run: executes a command with the tracer preloaded. The command replaces this process, so it gets its signals
 * directly and its exit status is passed on. */
#include "base/executable_info.h"
#include "cli/cli.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool find_preload(char path[PATH_MAX], rondo_error *error)
{
    char prefix[PATH_MAX];
    if (!find_prefix(prefix, error))
        return false;
    if (snprintf(path, PATH_MAX, "%s/lib/" PRELOAD_NAME, prefix) >= PATH_MAX)
        return set_error(error, "the installation's path is too long");
    if (strpbrk(path, ": ") != NULL)
        return set_error(error, "LD_PRELOAD cannot name %s, whose path has a space or a colon", path);
    return access(path, R_OK) == 0 || set_error(error, "cannot read %s: %s", path, strerror(errno));
}

/* Sets an environment variable to two parts with a separator between them. An empty part needs no separator. */
static bool set_joined(const char *name, const char *first, const char *separator, const char *last, rondo_error *error)
{
    char *value = NULL;
    bool done = asprintf(&value, "%s%s%s", first, *first != '\0' && *last != '\0' ? separator : "", last) >= 0;
    if (done) {
        done = setenv(name, value, true) == 0;
        free(value);
    }
    return done || set_error(error, "out of memory");
}

/* The tracer goes first in LD_PRELOAD, so that it sees each call as the program made it before other libraries do. */
static bool add_preload(rondo_error *error)
{
    char path[PATH_MAX];
    const char *others = getenv("LD_PRELOAD");
    if (!find_preload(path, error))
        return false;
    others = others == NULL ? "" : others;
    size_t length = strlen(path);
    bool is_first = strncmp(others, path, length) == 0 && strchr(": ", others[length]) != NULL;
    return is_first || set_joined("LD_PRELOAD", path, ":", others, error);
}

/* Makes the path absolute, because the command may change its directory before it starts other processes. A percent
 * sign starts a pattern in RONDO_OUTPUT, so any in the directory's name are doubled. */
static bool set_output(const char *trace, rondo_error *error)
{
    char directory[PATH_MAX] = "", escaped[2 * PATH_MAX], *end = escaped;
    if (trace[0] != '/' && getcwd(directory, sizeof directory) == NULL)
        return set_error(error, "cannot find the working directory: %s", strerror(errno));
    /* A path with ".." would stop working if the job removed its working directory. */
    for (char *slash; strncmp(trace, "../", 3) == 0 && (slash = strrchr(directory, '/')) != NULL; trace += 3)
        slash[slash == directory] = '\0';
    for (const char *at = directory; *at != '\0'; at++) {
        if (*at == '%')
            *end++ = '%';
        *end++ = *at;
    }
    *end = '\0';
    return set_joined("RONDO_OUTPUT", escaped, strcmp(directory, "/") == 0 ? "" : "/", trace, error);
}

/* The command gets a trace of its own. If a traced script runs it, the lineage keeps it in that script's workflow. */
static bool start_tree(rondo_error *error)
{
    const char *old = getenv("RONDO_TREE");
    char lineage[256] = "";
    if (old != NULL)
        (void)sscanf(old + strcspn(old, "@,"), "%255[@0-9a-f]", lineage);
    return set_joined("RONDO_TREE", "run", "", lineage, error);
}

static void warn_if_untraceable(const char *name)
{
    char path[PATH_MAX];
    if (!executable_find(name, getenv("PATH"), path))
        return;
    struct program program = executable_inspect(path);
    const char *reason = program.has_tracer      ? NULL
                         : program.is_foreign    ? "it is built for another processor"
                         : program.is_static     ? "it is statically linked; relink it with rondo-cc or rondo-mpicc"
                         : program.is_privileged ? "it is setuid, setgid or has capabilities, and ignores LD_PRELOAD"
                                                 : NULL;
    if (reason == NULL)
        return;
    fputs("rondo: the calls of ", stderr);
    print_plain(stderr, path);
    fprintf(stderr, " will not be recorded: %s\n", reason);
}

static enum status run_command(struct request *request)
{
    const char *trace = request_value(request, "output"), **command = request->operands.items;
    if (command == NULL)
        return status_of(set_error(&request->error, "run needs a command; see 'rondo run --help'"));
    if (!add_preload(&request->error) || (trace != NULL && !set_output(trace, &request->error)) ||
        !start_tree(&request->error))
        return STATUS_FAILED;
    warn_if_untraceable(*command);
    execvp(*command, (char *const *)command);
    int error = errno;
    set_error(&request->error, "cannot run %s: %s", *command, strerror(error));
    return error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

const struct command RUN_COMMAND = {
    .name = "run",
    .summary = "Trace a command and its children, without relinking",
    .help = "Usage: rondo run [-o TRACE] [--] COMMAND [ARGUMENT...]\n"
            "Runs a command with the tracer preloaded, and leaves one trace of it and its children.\n\n"
            "  -o, --output TRACE   the trace, or a directory for it, as in RONDO_OUTPUT\n\n"
            "The exit status is the command's, 126 if it cannot be run, or 127 if it is not found.\n\n"
            "Examples:\n"
            "  rondo run -o job.rondo -- python train.py\n"
            "  mpiexec -n 4 rondo run -o job.rondo -- ./app\n",
    .options = {WITH_VALUE("output")},
    .takes = COMMAND_LINE,
    .allows_attached_output = true,
    .run = run_command,
};
