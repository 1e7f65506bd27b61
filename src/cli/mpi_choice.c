#include "cli/mpi_choice.h"

#include "base/arena.h"
#include "base/command/install_prefix.h"
#include "base/command/joint_command.h"
#include "base/error.h"
#include "base/launcher.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MPI_BUILD(symbol, name, family, compiler, launcher, functions) {name, family, compiler, launcher, functions},
const struct mpi_build MPI_BUILDS[] = {
#include "mpis.def"
};
const size_t MPI_BUILD_COUNT = COUNT_OF(MPI_BUILDS);

/* A name may be cut short at a hyphen or a dot. */
static const struct mpi_build *mpi_named(const char *setting, rondo_error *error)
{
    char name[64] = "", known[256] = "";
    sscanf(setting, "%63s", name);
    size_t length = strlen(name);
    for (const struct mpi_build *mpi = MPI_BUILDS; mpi < MPI_BUILDS + MPI_BUILD_COUNT; mpi++) {
        if (strncasecmp(mpi->name, name, length) == 0 && strchr("-.", mpi->name[length]) != NULL)
            return mpi;
        snprintf(known + strlen(known), sizeof known - strlen(known), " %s", mpi->name);
    }
    set_error(error, "RONDO_MPI is '%s', but Rondo was built for:%s", setting, known);
    return NULL;
}

static bool is_same_file(const char *one, const char *other)
{
    struct stat first, second;
    return stat(one, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Finds the directory of the daemon that started this process's task. */
static bool find_launcher_directory(char directory[PATH_MAX])
{
    char path[64], program[PATH_MAX];
    snprintf(path, sizeof path, "/proc/%ld/exe", launcher_describe().daemon);
    return realpath(path, program) != NULL && snprintf(directory, PATH_MAX, "%s", dirname(program)) > 0;
}

static bool has_launcher_in(const struct mpi_build *mpi, const char *directory)
{
    char launcher[PATH_MAX];
    return realpath(mpi->launcher, launcher) != NULL && is_same_file(dirname(launcher), directory);
}

/* A module puts its MPI's compiler first in PATH. As in choose-mpi, the system's own mpicc does not count. */
static bool find_module_compiler(char compiler[PATH_MAX])
{
    const char *rest = getenv("PATH");
    while (rest != NULL && *rest != '\0') {
        int length = (int)strcspn(rest, ":");
        snprintf(compiler, PATH_MAX, "%.*s/mpicc", length, rest);
        if (access(compiler, X_OK) == 0)
            return strcmp(compiler, "/usr/bin/mpicc") != 0 && strcmp(compiler, "/bin/mpicc") != 0;
        rest += length + (rest[length] == ':');
    }
    return false;
}

/* Asks the compiler wrappers' script, which can tell the MPI of a compiler that configure has not seen. */
static const struct mpi_build *mpi_of_wrappers(void)
{
    char prefix[PATH_MAX], name[64] = "";
    rondo_error ignored;
    if (!find_prefix(prefix, &ignored) || setenv("RONDO_PREFIX", prefix, 1) != 0)
        return MPI_BUILDS;
    /* NOLINTNEXTLINE(cert-env33-c): the command is fixed */
    FILE *script = popen("\"$RONDO_PREFIX/libexec/rondo/choose-mpi\" mpicc 2>/dev/null", "r");
    bool has_name = script != NULL && fgets(name, sizeof name, script) != NULL;
    if (script != NULL)
        pclose(script);
    const struct mpi_build *mpi = has_name ? mpi_named(name, &ignored) : NULL;
    return mpi != NULL ? mpi : MPI_BUILDS;
}

/* Open MPI changed its launcher in version 5, from ORTE to PRRTE, and neither starts the other's programs. */
static bool needs_other_runtime(const struct mpi_build *mpi)
{
    if (mpi->family != FAMILY_OPENMPI || getenv("OMPI_COMM_WORLD_RANK") == NULL)
        return false;
    return (strtol(mpi->name + strlen("openmpi-"), NULL, 10) >= 5) != (getenv("PRTE_LAUNCHED") != NULL);
}

static const struct mpi_build *choose(struct launch_info launch, rondo_error *error)
{
    const char *setting = getenv("RONDO_MPI");
    if (setting != NULL && *setting != '\0')
        return mpi_named(setting, error);
    char directory[PATH_MAX], compiler[PATH_MAX];
    bool has_launcher = find_launcher_directory(directory), has_module = find_module_compiler(compiler);
    /* The script may run a compiler, which each task of a wide job must not do. */
    if (launch.rank < 0)
        return has_module || getenv("RONDO_MPICC") != NULL ? mpi_of_wrappers() : MPI_BUILDS;
    const struct mpi_build *best = NULL;
    int best_rating = -1;
    for (const struct mpi_build *mpi = MPI_BUILDS; mpi < MPI_BUILDS + MPI_BUILD_COUNT; mpi++) {
        int rating = 8 * (launch.family != FAMILY_OTHER && mpi->family == launch.family) +
                     4 * !needs_other_runtime(mpi) + 2 * (has_launcher && has_launcher_in(mpi, directory)) +
                     (has_module && is_same_file(compiler, mpi->compiler));
        if (rating > best_rating)
            best = mpi, best_rating = rating;
    }
    return best;
}

const struct mpi_build *choose_mpi_to_run(rondo_error *error)
{
    return choose(launcher_describe(), error);
}

const struct mpi_build *choose_mpi_to_describe(rondo_error *error)
{
    struct launch_info launch = launcher_describe();
    bool is_task = launch.rank >= 0 && command_origin(&launch) == FROM_LAUNCHER;
    return choose(is_task ? launch : (struct launch_info){.rank = -1}, error);
}

void use_library_of_launcher(const struct mpi_build *mpi)
{
    char directory[PATH_MAX], *path;
    const char *before = getenv("LD_LIBRARY_PATH");
    bool has_before = before != NULL && *before != '\0';
    if (needs_other_runtime(mpi) && getenv("PRTE_LAUNCHED") != NULL && find_launcher_directory(directory) &&
        asprintf(&path, "%s%s%s/../lib", has_before ? before : "", has_before ? ":" : "", directory) >= 0) {
        setenv("LD_LIBRARY_PATH", path, 1);
        free(path);
    }
}

bool mpi_has_function(const struct mpi_build *mpi, const char *name)
{
    char word[80];
    snprintf(word, sizeof word, " %s ", name);
    return strstr(mpi->functions, word) != NULL;
}
