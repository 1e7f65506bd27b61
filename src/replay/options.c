#include "replay/options.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>

bool options_ask_for_help(int argc, char **argv)
{
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0)
            return true;
    return false;
}

void options_print_help(void)
{
    (void)puts("usage: mpiexec -n RANKS rondo replay TRACE --dir DIR [OPTION...]\n"
               "\n"
               "Reissues the job's own POSIX, MPI and MPI-IO calls with dummy data, on as many\n"
               "ranks as it had. The recorded file /a/b/f becomes DIR/a/b/f.\n"
               "\n"
               "  --dir DIR    where the files go; it is created if need be\n"
               "  --no-delay   leave out the computation between calls\n"
               "  --speed X    compute X times as fast (default 1)\n"
               "  --seed N     seed for drawing the delays (default 0)\n"
               "  --force      change files that already exist in DIR\n"
               "  --json       print the summary as JSON\n"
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

void options_parse(struct replay *replay, int argc, char **argv)
{
    static const struct option OPTIONS[] = {
        {"dir", required_argument, NULL, 'd'},
        {"no-delay", no_argument, NULL, 'n'},
        {"speed", required_argument, NULL, 'x'},
        {"seed", required_argument, NULL, 's'},
        {"force", no_argument, NULL, 'f'},
        {"json", no_argument, NULL, 'j'},
        {NULL, 0, NULL, 0},
    };
    struct options *options = &replay->options;
    *options = (struct options){.delay = true, .speed = 1};
    for (int option; (option = getopt_long(argc, argv, ":", OPTIONS, NULL)) != -1;) {
        switch (option) {
        case 'd':
            options->directory = optarg;
            break;
        case 'n':
            options->delay = false;
            break;
        case 'x':
            options->speed = parse_speed(replay, optarg);
            break;
        case 's':
            options->seed = parse_seed(replay, optarg);
            break;
        case 'f':
            options->force = true;
            break;
        case 'j':
            options->json = true;
            break;
        default:
            replay_fail(replay, "%s %s; see rondo replay --help", argv[optind - 1],
                        option == ':' ? "needs a value" : "is not an option");
        }
    }
    if (argc - optind != 1)
        replay_fail(replay, "give one trace; see rondo replay --help");
    options->trace = argv[optind];
    if (options->directory == NULL || options->directory[0] == '\0')
        replay_fail(replay, "--dir is needed, to say where the files go");
}
