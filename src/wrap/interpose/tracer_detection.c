#include "wrap/interpose/tracer_detection.h"

#include "wrap/core/code_origin.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>

/* Link lines ask for this name with -u, so that the tracer is linked even if the program calls nothing that is traced.
 * The symbol is hidden, so that a shared library with a tracer of its own does not satisfy the request. */
const char rondo_tracer[] = RONDO_NOTE;

DEFINE_RONDO_NOTE(TRACER_NOTE_TYPE);

static struct {
    atomic_bool known;
    bool is_duplicate;
    const char *path;
} copies;

/* The first copy in the loader's order records, since it is the first to get each call. */
static bool visit(const loaded_module *module, void *unused)
{
    (void)unused;
    if (!symbols_are_own(symbols_of(module))) {
        copies.is_duplicate |= module_find_note(module, RONDO_NOTE, TRACER_NOTE_TYPE).data != NULL;
        return false;
    }
    copies.path = strstr(module->dlpi_name, PRELOAD_NAME) != NULL ? module->dlpi_name : NULL;
    return true;
}

static void find_copies(void)
{
    if (!copies.known)
        module_search(visit, NULL);
    copies.known = true;
}

bool tracer_is_duplicate(void)
{
    find_copies();
    return copies.is_duplicate;
}

const char *tracer_preload_path(void)
{
    find_copies();
    return copies.path;
}

static bool preloads_tracer(char *const environment[])
{
    static const char VARIABLE[] = "LD_PRELOAD=";
    const char *libraries = "";
    /* If the variable appears several times, the dynamic loader takes the last. */
    for (; environment != NULL && *environment != NULL; environment++)
        if (strncmp(*environment, VARIABLE, sizeof VARIABLE - 1) == 0)
            libraries = *environment;
    return strstr(libraries, PRELOAD_NAME) != NULL;
}

bool tracer_follows_exec(const char *path, char *const environment[])
{
    int error = errno;
    struct program program = executable_inspect(path);
    errno = error;
    return program.has_tracer ||
           (preloads_tracer(environment) && !program.is_static && !program.is_privileged && !program.is_foreign);
}
