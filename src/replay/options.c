#include "replay/options.h"

#include "replay/posix/path_mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct option OPTIONS[] = {
    {"dir", required_argument, NULL, 'd'},
    {"map", required_argument, NULL, 'm'},
    {"no-delay", no_argument, NULL, 'n'},
    {"speed", required_argument, NULL, 'x'},
    {"seed", required_argument, NULL, 's'},
    {"spin", no_argument, NULL, 'S'},
    {"layer", required_argument, NULL, 'l'},
    {"io-only", no_argument, NULL, 'i'},
    {"force", no_argument, NULL, 'f'},
    {"dry-run", no_argument, NULL, 'y'},
    {"json", no_argument, NULL, 'j'},
    {"progress", no_argument, NULL, 'p'},
    {"record", required_argument, NULL, 'r'},
    {"plugin", required_argument, NULL, 'P'},
    {"arg", required_argument, NULL, 'a'},
    {"help", no_argument, NULL, 'h'},
    {NULL, 0, NULL, 0},
};

/* Why the replay may not be traced to this path, or NULL. */
static const char *record_problem(const char *path, bool dry_run)
{
    char directory[PATH_MAX];
    const char *slash = strrchr(path, '/');
    (void)snprintf(directory, sizeof directory, "%.*s.", slash == NULL ? 0 : (int)(slash - path) + 1, path);
    if (dry_run)
        return "a dry run has nothing to record";
    if (strchr(path, '%') != NULL)
        return "the name may not contain %";
    if (syscall(SYS_faccessat, AT_FDCWD, path, F_OK) == 0)
        return "it exists";
    return syscall(SYS_faccessat, AT_FDCWD, directory, W_OK) == 0 ? NULL : strerror(errno);
}

struct early_options options_peek(int argc, char **argv)
{
    struct early_options early = {false, NULL, NULL};
    bool dry_run = false;
    for (int option; (option = getopt_long(argc, argv, "-:h", OPTIONS, NULL)) != -1;) {
        early.help |= option == 'h';
        dry_run |= option == 'y';
        early.trace = option == 1 ? optarg : early.trace;
        early.record = option == 'r' ? optarg : early.record;
    }
    early.trace = optind < argc ? argv[optind] : early.trace;
    if (early.record != NULL && (*early.record == '\0' || record_problem(early.record, dry_run) != NULL))
        early.record = NULL; /* options_parse() will say why */
    return early;
}

void options_print_help(void)
{
    (void)puts("usage: mpiexec -n RANKS rondo replay TRACE --dir DIR [OPTION...]\n"
               "       rondo replay TRACE --dir DIR [OPTION...]   (a trace without MPI)\n"
               "       rondo replay TRACE --dry-run [--dir DIR]\n"
               "\n"
               "Reissues the job's own calls with dummy data, in as many ranks, processes and\n"
               "threads as it had. The recorded file /a/b/f becomes DIR/a/b/f.\n"
               "\n"
               "  --dir DIR       where the files go; it is created if need be\n"
               "  --map OLD=NEW   put what was under OLD in the directory NEW; may be repeated\n"
               "  --force         change files that already exist, and ignore a lack of space\n"
               "  --dry-run       print the ranks and the space needed, and change nothing\n"
               "  --no-delay      leave out the computation between calls\n"
               "  --speed X       compute X times as fast (default 1)\n"
               "  --seed N        seed for drawing the delays (default 0)\n"
               "  --spin          keep the processor busy during delays, instead of sleeping\n"
               "  --layer posix   reissue the POSIX calls beneath MPI-IO, instead of MPI-IO\n"
               "  --io-only       drop messages, but keep the order that they enforced\n"
               "  --record TRACE  trace the replay itself\n"
               "  --plugin X      hand each call to a plugin, as in rondo analyze; may be repeated\n"
               "  --arg K=V       a setting for the plugins\n"
               "  --progress      show the progress bar even if there is no terminal\n"
               "  --json          print the summary as JSON\n"
               "\n"
               "example: mpiexec -n 4 rondo replay job.rondo --dir /scratch/trial");
}

static double parse_speed(struct replay *replay, const char *text)
{
    char *end;
    double speed = strtod(text, &end);
    if (*end != '\0' || !isfinite(speed) || speed <= 0)
        replay_fail(replay, "--speed needs a positive number, not \"%s\"", text);
    return speed;
}

static uint64_t parse_seed(struct replay *replay, const char *text)
{
    errno = 0;
    uint64_t seed = strtoull(text, NULL, 10);
    if (*text == '\0' || text[strspn(text, "0123456789")] != '\0' || errno != 0)
        replay_fail(replay, "--seed needs a whole number, not \"%s\"", text);
    return seed;
}

static struct root parse_map(struct replay *replay, const char *text)
{
    const char *equals = strchr(text, '=');
    if (text[0] != '/' || equals == NULL || equals[1] == '\0')
        replay_fail(replay, "--map needs OLD=NEW with an absolute OLD, not \"%s\"", text);
    const char *old = arena_string(replay->arena, text, (size_t)(equals - text));
    return (struct root){path_normalised(replay->arena, old), equals + 1, NULL};
}

static bool parse_layer(struct replay *replay, const char *text)
{
    if (strcmp(text, "posix") != 0 && strcmp(text, "mpiio") != 0)
        replay_fail(replay, "--layer needs posix or mpiio, not \"%s\"", text);
    return strcmp(text, "posix") == 0;
}

static void take_option(struct replay *replay, int option, const char *word)
{
    struct options *options = &replay->options;
    options->delay &= option != 'n';
    options->spin |= option == 'S';
    options->io_only |= option == 'i';
    options->force |= option == 'f';
    options->dry_run |= option == 'y';
    options->json |= option == 'j';
    options->progress |= option == 'p';
    if ((option == 'd' || option == 'r') && optarg[0] == '\0')
        replay_fail(replay, "--%s needs a path", option == 'd' ? "dir" : "record");
    if (option == 'd')
        options->roots[0].given = optarg;
    else if (option == 'r')
        options->record = optarg;
    else if (option == 'm')
        options->roots[options->root_count++] = parse_map(replay, optarg);
    else if (option == 'x')
        options->speed = parse_speed(replay, optarg);
    else if (option == 's')
        options->seed = parse_seed(replay, optarg);
    else if (option == 'l')
        options->posix_only = parse_layer(replay, optarg);
    else if (option == ':' || option == '?')
        replay_fail(replay, "%s %s; see rondo replay --help", word,
                    option == ':' ? "needs a value" : "is not an option");
}

void options_parse(struct replay *replay, int argc, char **argv)
{
    struct options *options = &replay->options;
    *options = (struct options){
        .delay = true, .speed = 1, .roots = ARENA_NEW(replay->arena, struct root, (size_t)argc), .root_count = 1};
    options->roots[0].old = "";
    const char **name = ARENA_NEW(replay->arena, const char *, (size_t)argc);
    const char **arg = ARENA_NEW(replay->arena, const char *, (size_t)argc);
    options->plugins = (struct plugin_order){name, arg, false};
    optind = 0;
    for (int option; (option = getopt_long(argc, argv, ":", OPTIONS, NULL)) != -1;) {
        if (option == 'P' || option == 'a')
            *(option == 'P' ? name++ : arg++) = optarg;
        take_option(replay, option, argv[optind - 1]);
    }
    options->plugins.wants_json = options->json;
    if (options->plugins.names[0] == NULL && options->plugins.args[0] != NULL)
        replay_fail(replay, "--arg needs --plugin");
    if (options->plugins.names[0] != NULL && options->record != NULL)
        replay_fail(replay, "--record would take a plugin's own calls for the job's; give one of the two");
    if (argc - optind != 1)
        replay_fail(replay, "give one trace; see rondo replay --help");
    options->trace = argv[optind];
    const char *problem = options->record == NULL ? NULL : record_problem(options->record, options->dry_run);
    if (problem != NULL)
        replay_fail(replay, "cannot --record %s: %s", options->record, problem);
    options->has_directory = options->roots[0].given != NULL;
    if (!options->has_directory && !options->dry_run)
        replay_fail(replay, "--dir is needed, to say where the files go");
    /* A dry run needs only somewhere empty to reckon with. */
    if (!options->has_directory)
        options->roots[0].given = "/proc/self/nowhere";
}
