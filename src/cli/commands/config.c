/* rondo config: the flags that build against this installation, wherever it has been moved. */
#include "config.h"
#include "cli/cli.h"

/* Flags share a line, so that --cflags --libs can be pasted into one command. */
static void print_flags(const struct request *request, const char *prefix)
{
    const char *space = "";
    if (request_has(request, "cflags")) {
        printf("-I%s/include", prefix);
        space = " ";
    }
    if (request_has(request, "libs") || request_has(request, "serial-libs")) {
        printf("%s-L%s/lib -Wl,@%s/lib/rondo.wrap %s", space, prefix, prefix,
               request_has(request, "libs") ? LINK_FLAGS : SERIAL_LINK_FLAGS);
        space = " ";
    }
    if (request_has(request, "reader-libs")) {
        printf("%s-L%s/lib -lrondo-reader -lzstd", space, prefix);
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
    if (request_has(request, "version"))
        puts(RONDO_VERSION);
    if (request_has(request, "prefix"))
        puts(prefix[0] == '\0' ? "/" : prefix);
    if (request_has(request, "preload"))
        puts(preload);
    print_flags(request, prefix);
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
            "  --prefix        the installation's directory\n"
            "  --version       the release\n\n"
            "Example:\n"
            "  mpicc app.o $(rondo config --libs) -o app\n",
    .options = {FLAG("libs"), FLAG("serial-libs"), FLAG("preload"), FLAG("cflags"), FLAG("reader-libs"), FLAG("prefix"),
                FLAG("version")},
    .run = run_config,
};
