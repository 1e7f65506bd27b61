/* rondo config: the flags that build against this installation, wherever it has been moved. */
#include "config.h"
#include "cli/cli.h"
#include "cli/mpi_choice.h"

/* Flags share a line, so that --cflags --libs can be pasted into one command. */
static void print_flags(const struct request *request, const char *prefix, const char *tracer)
{
    const char *space = "";
    if (request_has(request, "cflags")) {
        printf("-I%s/include", prefix);
        space = " ";
    }
    if (request_has(request, "libs") || request_has(request, "serial-libs")) {
        printf("%s-L%s/lib -Wl,@%s/lib/rondo.wrap " LINK_FLAGS, space, prefix, prefix, tracer);
        space = " ";
    }
    if (request_has(request, "reader-libs")) {
        printf("%s-L%s/lib " READER_LINK_FLAGS, space, prefix);
        space = " ";
    }
    if (*space != '\0')
        putchar('\n');
}

static enum status run_config(struct request *request)
{
    char prefix[PATH_MAX], preload[PATH_MAX];
    bool has_option = false;
    for (size_t i = 0; i < MOST_OPTIONS; i++)
        has_option |= request->values[i].count > 0;
    if (!has_option)
        return status_of(
            set_error(&request->error, "config needs an option such as --libs; see 'rondo config --help'"));
    if (!find_prefix(prefix, &request->error) ||
        (request_has(request, "preload") && !find_preload(preload, &request->error)))
        return STATUS_FAILED;
    bool needs_mpi = request_has(request, "libs") || request_has(request, "mpi");
    const struct mpi_build *mpi = needs_mpi ? choose_mpi_to_describe(&request->error) : NULL;
    if (needs_mpi && mpi == NULL)
        return STATUS_FAILED;
    for (size_t i = 0; request_has(request, "mpis") && i < MPI_BUILD_COUNT; i++)
        printf("%-20s %s\n", MPI_BUILDS[i].name, MPI_BUILDS[i].compiler);
    if (mpi != NULL && request_has(request, "mpi"))
        puts(mpi->name);
    if (request_has(request, "version"))
        puts(RONDO_VERSION);
    if (request_has(request, "prefix"))
        puts(prefix[0] == '\0' ? "/" : prefix);
    if (request_has(request, "preload"))
        puts(preload);
    print_flags(request, prefix, mpi != NULL && request_has(request, "libs") ? mpi->name : "serial");
    return STATUS_DONE;
}

const struct command CONFIG_COMMAND = {
    .name = "config",
    .summary = "Print what links or preloads the tracer, or links the reader",
    .help = "Usage: rondo config OPTION...\n"
            "Prints what a build needs to use this installation.\n\n"
            "  --libs          the linker flags that make an MPI program traced\n"
            "  --serial-libs   the same for a program without MPI\n"
            "  --preload       the library that traces a program when it is in LD_PRELOAD\n"
            "  --cflags        the compiler flags that find Rondo's headers\n"
            "  --reader-libs   the linker flags for a program that reads traces\n"
            "  --mpis          the MPIs that Rondo was built for, and their compilers\n"
            "  --mpi           the one that --libs is for; RONDO_MPI chooses another\n"
            "  --prefix        the installation's directory\n"
            "  --version       the release\n\n"
            "Example:\n"
            "  mpicc app.o $(rondo config --libs) -o app\n",
    .options = {FLAG("libs"), FLAG("serial-libs"), FLAG("preload"), FLAG("cflags"), FLAG("reader-libs"), FLAG("prefix"),
                FLAG("version"), FLAG("mpi"), FLAG("mpis")},
    .run = run_config,
};
