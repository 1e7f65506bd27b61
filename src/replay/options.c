#include "replay/options.h"

#include "base/command/option_values.h"
#include "base/error.h"
#include "replay/option_names.h"
#include "replay/posix/path_mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { OPERAND = 1 }; /* the leading "-" makes getopt_long() return this for a word that is not an option */

/* Returns why the replay may not be traced to this path, or NULL. */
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

void options_print_help(void)
{
    (void)puts("usage: mpiexec -n RANKS rondo replay TRACE --dir DIR [OPTION...]\n"
               "       rondo replay TRACE --dir DIR [OPTION...]   (a trace without MPI)\n"
               "       rondo replay TRACE... --dir DIR [--launcher COMMAND] [--serial] [OPTION...]\n"
               "       rondo replay TRACE --dry-run [--dir DIR]\n"
               "\n"
               "Reissues the job's own calls with dummy data, in as many ranks, processes and\n"
               "threads as it had. The recorded file /a/b/f becomes DIR/a/b/f.\n"
               "Several traces, or a directory of them, are replayed in their order as a workflow.\n"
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
               "  --launcher C    start a workflow's MPI jobs with this command; %n is their ranks\n"
               "  --serial        replay a workflow's jobs one at a time, even if they overlapped\n"
               "\n"
               "example: mpiexec -n 4 rondo replay job.rondo --dir /scratch/trial");
}

static bool parse_speed(const char *text, double *speed, rondo_error *error)
{
    char *end;
    *speed = strtod(text, &end);
    return (*end == '\0' && isfinite(*speed) && *speed > 0) ||
           set_error(error, "--speed needs a positive number, not \"%s\"", text);
}

static bool parse_seed(const char *text, uint64_t *seed, rondo_error *error)
{
    errno = 0;
    *seed = strtoull(text, NULL, 10);
    return (*text != '\0' && text[strspn(text, "0123456789")] == '\0' && errno == 0) ||
           set_error(error, "--seed needs a whole number, not \"%s\"", text);
}

static bool parse_map(struct arena *arena, const char *text, struct root *root, rondo_error *error)
{
    const char *equals = strchr(text, '=');
    if (text[0] != '/' || equals == NULL || equals[1] == '\0')
        return set_error(error, "--map needs OLD=NEW with an absolute OLD, not \"%s\"", text);
    *root = (struct root){path_normalised(arena, arena_string(arena, text, (size_t)(equals - text))), equals + 1, NULL};
    return true;
}

/* `word` is the argument that getopt_long() found the option in. */
static bool take_option(struct options *options, struct arena *arena, int option, const char *word, rondo_error *error)
{
    options->delay &= option != 'n';
    options->spin |= option == 'S';
    options->io_only |= option == 'i';
    options->force |= option == 'f';
    options->is_stage |= option == 'w';
    options->dry_run |= option == 'y';
    options->json |= option == 'j';
    options->progress |= option == 'p';
    switch (option != OPERAND && took_next_option(word) ? ':' : option) {
    case 'd':
        options->roots[0].given = optarg;
        return *optarg != '\0' || set_error(error, "--dir needs a path");
    case 'r':
        options->record = optarg;
        return *optarg != '\0' || set_error(error, "--record needs a path");
    case 'm':
        return parse_map(arena, optarg, &options->roots[options->root_count++], error);
    case 'x':
        return parse_speed(optarg, &options->speed, error);
    case 's':
        return parse_seed(optarg, &options->seed, error);
    case 'l':
        options->posix_only = layer_named(optarg) == LAYER_POSIX;
        return options->posix_only || layer_named(optarg) == LAYER_MPIIO ||
               set_error(error, "--layer needs posix or mpiio, not \"%s\"", optarg);
    case ':':
        return set_error(error, "%s needs a value; see rondo replay --help", word);
    case '?':
        return set_error(error, "%s is not an option; see rondo replay --help", word);
    default:
        return true;
    }
}

static bool check_combination(const struct options *options, int trace_count, rondo_error *error)
{
    if (options->plugins.names[0] == NULL && options->plugins.args[0] != NULL)
        return set_error(error, "--arg needs --plugin");
    if (options->plugins.names[0] != NULL && options->record != NULL)
        return set_error(error, "--record would take a plugin's own calls for the job's; give one of the two");
    if (trace_count != 1)
        return set_error(error, "give one trace; see rondo replay --help");
    const char *problem = options->record == NULL ? NULL : record_problem(options->record, options->dry_run);
    if (problem != NULL)
        return set_error(error, "cannot --record %s: %s", options->record, problem);
    return options->roots[0].given != NULL || options->dry_run ||
           set_error(error, "--dir is needed, to say where the files go");
}

bool options_parse(struct options *options, struct arena *arena, int argc, char **argv, rondo_error *error)
{
    const char **name = ARENA_NEW(arena, const char *, (size_t)argc);
    const char **arg = ARENA_NEW(arena, const char *, (size_t)argc);
    *options = (struct options){.roots = ARENA_NEW(arena, struct root, (size_t)argc),
                                .root_count = 1,
                                .delay = true,
                                .speed = 1,
                                .plugins = {name, arg, false}};
    options->roots[0].old = "";
    bool is_valid = true;
    int trace_count = 0;
    for (int option, at = optind; (option = getopt_long(argc, argv, "-:h", REPLAY_OPTIONS, NULL)) != -1; at = optind) {
        options->help |= option == 'h';
        options->trace = option == OPERAND ? optarg : options->trace;
        trace_count += option == OPERAND;
        if (option == 'P' || option == 'a')
            *(option == 'P' ? name++ : arg++) = optarg;
        is_valid = is_valid && take_option(options, arena, option, argv[at], error);
    }
    options->trace = optind < argc ? argv[optind] : options->trace; /* after "--" */
    options->plugins.wants_json = options->json;
    return is_valid && check_combination(options, trace_count + argc - optind, error);
}
