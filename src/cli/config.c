/* rondo config: the flags that build against this installation, wherever it has been moved. */
#include "config.h"
#include "cli/cli.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum status hand_over(struct request *request, const char *program, char **words)
{
    static char prefix[PATH_MAX], path[PATH_MAX + 64];
    if (!find_prefix(prefix, &request->error))
        return STATUS_FAILED;
    snprintf(path, sizeof path, "%s/libexec/rondo/%s", prefix, program);
    words[0] = path;
    execv(path, words);
    return status_of(set_error(&request->error, "cannot run %s: %s", path, strerror(errno)));
}

/* Flags share a line, so that --cflags --libs can be pasted into one command. */
static void print_flags(unsigned options, const char *prefix)
{
    const char *space = options & OPTION_CFLAGS ? " " : "";
    if (options & OPTION_CFLAGS)
        printf("-I%s/include", prefix);
    if (options & (OPTION_LIBS | OPTION_SERIAL_LIBS)) {
        printf("%s-L%s/lib -Wl,@%s/lib/rondo.wrap %s", space, prefix, prefix,
               options & OPTION_LIBS ? LINK_FLAGS : SERIAL_LINK_FLAGS);
        space = " ";
    }
    if (options & OPTION_READER_LIBS)
        printf("%s-L%s/lib -lrondo-reader -lzstd", space, prefix);
    putchar('\n');
}

static enum status run_config(struct request *request)
{
    char prefix[PATH_MAX], preload[PATH_MAX];
    if (request->options == 0)
        return status_of(
            set_error(&request->error, "config needs an option such as --libs; see 'rondo config --help'"));
    if (!find_prefix(prefix, &request->error) ||
        (request->options & OPTION_PRELOAD && !find_preload(preload, &request->error)))
        return STATUS_FAILED;
    if (request->options & OPTION_VERSION)
        puts(RONDO_VERSION);
    if (request->options & OPTION_PREFIX)
        puts(prefix[0] == '\0' ? "/" : prefix);
    if (request->options & OPTION_PRELOAD)
        puts(preload);
    if (request->options & (OPTION_CFLAGS | OPTION_LIBS | OPTION_SERIAL_LIBS | OPTION_READER_LIBS))
        print_flags(request->options, prefix);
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
    .options = OPTION_LIBS | OPTION_SERIAL_LIBS | OPTION_PRELOAD | OPTION_CFLAGS | OPTION_READER_LIBS | OPTION_PREFIX |
               OPTION_VERSION,
    .run = run_config,
};
