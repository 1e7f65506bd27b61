/* What the subcommands of `rondo` share. Each subcommand is a file in commands/ that defines a `struct command`, which
 * declares its options and operands. main.c has them parsed, opens the traces, runs the subcommand and prints its
 * error.
 *
 * To add an option, put FLAG("name") or WITH_VALUE("name") in the subcommand's `options`, describe it in `help`, and
 * read it with request_has() or request_value(). To add a subcommand, also list it below and in COMMANDS in main.c. */
#pragma once

#include "analyze/diagnose/thresholds.h"
#include "analyze/graph/activity_names.h"
#include "analyze/stats/trace_diff.h"
#include "analyze/stats/trace_info.h"
#include "base/command/install_prefix.h"
#include "base/command/plain_text.h"
#include "model/events/trace_set.h"

#include <getopt.h>

/* Exit statuses. Those from STATUS_FAILED on come with an error message. `rondo run` uses the last two as a shell does.
 */
enum status { STATUS_DONE, STATUS_DIFFERENT, STATUS_FAILED, STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND };

enum { MOST_TRACES = 2, MOST_OPTIONS = 16 };

/* The entries of a subcommand's `options`. Every subcommand also takes --help and -h, and --output is also -o. The
 * parser itself interprets --rank, --layer, --file and --map. */
/* clang-format off */
#define FLAG(name) {name, no_argument, NULL, 0}
#define WITH_VALUE(name) {name, required_argument, NULL, 0}
/* clang-format on */
#define FILTER_OPTIONS WITH_VALUE("rank"), WITH_VALUE("layer"), WITH_VALUE("file")
#define MAPPING_OPTIONS WITH_VALUE("map"), WITH_VALUE("regex"), WITH_VALUE("components")

struct string_list {
    size_t count;
    const char **items; /* ends with NULL, and is NULL itself while the list is empty */
};

/* One run of a subcommand: its parsed command line, its open traces and its outcome. */
struct request {
    const struct command *command;
    char **words; /* the subcommand's name, and the rest of the command line */
    bool wants_help;
    struct string_list values[MOST_OPTIONS]; /* for each of the command's options, in the order given */
    struct string_list operands;
    struct filter filter;
    struct string_list filter_words; /* the name and the value of each option that went into the filter */
    size_t map_count;
    struct path_map *maps;
    struct trace_set set; /* for a command that takes MORE_TRACES */
    rondo_trace
        *traces[MOST_TRACES]; /* in the order of the operands; NULL if those name more, or a directory of more */
    struct parallel parallel;
    bool found_difference; /* an `analyze` function sets this to exit with STATUS_DIFFERENT */
    rondo_error error;
};

struct command {
    const char *name, *summary, *help;
    struct option options[MOST_OPTIONS];
    size_t trace_count; /* the traces that must be given */
    enum {
        NO_MORE,
        MORE_TRACES, /* and directories of them */
        ANY_OPERANDS,
        COMMAND_LINE, /* a command to run, whose first word ends Rondo's options */
        UNPARSED,     /* nothing is parsed, because another program does that */
    } takes;          /* what may follow those traces */
    enum {
        SERIAL,
        PARALLEL,            /* the tasks of a launch run it together, if they have the same arguments and directory */
        PARALLEL_OWN_INPUTS, /* they do so even if those differ */
    } parallel_use;
    /* Whether -oFILE is accepted. Elsewhere "-otf2" or "-o=out" is likelier a slip than the file "tf2" or "=out". */
    bool allows_attached_output;
    /* A subcommand sets one of these two. `analyze` runs inside an analysis of the first trace, unless there is none or
     * the set has several, and reports an error with analysis_fail(). Its data is the request. */
    enum status (*run)(struct request *request);
    void (*analyze)(struct analysis *analysis, void *data);
};

extern const struct command INFO_COMMAND, DUMP_COMMAND, STATS_COMMAND, DIFF_COMMAND, FUNCTIONS_COMMAND, CONFIG_COMMAND,
    RECOVER_COMMAND, REPLAY_COMMAND, RUN_COMMAND, ANALYZE_COMMAND, PLUGIN_TEMPLATE_COMMAND, COUNTERS_COMMAND,
    EXPORT_COMMAND, FILTER_COMMAND, DIAGNOSE_COMMAND, DFG_COMMAND, IMPORT_COMMAND, REPORT_COMMAND, PROFILE_COMMAND,
    WAITS_COMMAND, FLOW_COMMAND;

#define EXE_HELP "  --exe PATH     where a program or library of the job is now, for source lines\n"
#define PROGRESS_HELP "  --progress     show the progress bar even if there is no terminal\n"
#define EACH_CALL_HELP "  --each-call    read every call of every rank, which is slow; for checking a result\n"
#define THRESHOLD_HELP "  --threshold T  change a number by which the rules judge, as in small=64KiB\n"
#define SHARED_HELP "  --shared DIR   take this directory for shared storage, whatever its file system\n"
#define MAPPING_HELP                                                                                  \
    "  --map P=NAME   name the place of all files under the directory P\n"                            \
    "  --regex R=NAME name the place of all paths that match; \\1 is a group, and the default name\n" \
    "  --components N how much of any other path is its place; 2 unless given\n"
#define FILTER_HELP                                                              \
    "  --rank LIST    only these ranks, such as 0,2-5 or 0-60:4\n"               \
    "  --layer LIST   only these of posix,stdio,mpi,mpiio,hdf5,pnetcdf,region\n" \
    "  --file REGEX   only calls on files whose absolute path matches\n"

static inline enum status status_of(bool done)
{
    return done ? STATUS_DONE : STATUS_FAILED;
}

/* main.c */

/* Prepares an analysis of one of the request's traces, for analysis_try(). */
struct analysis request_analysis(struct request *request, size_t trace);
/* Replaces this process by a program in libexec/rondo, as built for the MPI that suits the launcher. Its path
 * overwrites words[0]. Returns only on failure. */
enum status exec_helper(struct request *request, const char *program, char **words);

/* open_traces.c */

bool open_traces(struct request *request);
/* Says if the traces of the set belong to a workflow that has others. */
void warn_of_other_traces(const struct request *request);
/* Returns whether the operands are two trace files, which a command may compare. */
static inline bool request_is_pair(const struct request *request)
{
    return request->traces[1] != NULL;
}

/* parse_options.c */

bool parse_request(struct request *request);
void free_request(struct request *request);
/* Returns all the values given for an option, followed by NULL. A flag has an empty string for each use. */
const char *const *request_values(const struct request *request, const char *name);
/* Returns the last value given for an option, or NULL. */
const char *request_value(const struct request *request, const char *name);
bool request_has(const struct request *request, const char *name);
/* Returns the value of an option that takes a positive whole number, and fails the analysis on any other value. */
size_t request_number(struct analysis *analysis, const struct request *request, const char *name, size_t otherwise);

/* output.c */

/* Fails the analysis if the output path names the same file as an operand. */
void protect_inputs(struct analysis *analysis, const struct request *request, const char *path);
/* Calls `write` with the file that -o names, or with standard output. An existing file is replaced only once everything
 * is written. The new file is no more readable than the traces are. */
void write_output(struct analysis *analysis, struct request *request, void (*write)(struct analysis *, FILE *, void *),
                  void *data);
/* Prints indented JSON and frees the value. A NULL value is reported as a lack of memory. */
bool print_json(FILE *out, json_t *value, rondo_error *error);
/* Does the same on standard output, and fails the analysis on an error. */
void print_result(struct analysis *analysis, json_t *value);

/* Returns "dot", "svg" or "json", or with `has_text` by default "text", from --format, --json or the suffix of -o. */
const char *request_format(struct analysis *analysis, const struct request *request, bool has_text);
/* Writes a graph as "dot" or "svg". */
void write_graph_as(struct analysis *analysis, FILE *out, const char *format, void (*print)(FILE *, const void *),
                    const void *graph);

/* What one subcommand provides for another. */

struct thresholds request_thresholds(struct analysis *analysis, const struct request *request);
struct flow_options; /* analyze/flow/flow.h */
struct flow_options request_flow_options(struct analysis *analysis, const struct request *request);
struct mapping request_mapping(struct analysis *analysis, const struct request *request);
enum status run_diff_summary(struct request *request);
bool print_info_as_json(const rondo_trace *trace, rondo_error *error);
/* Finds the library to put in LD_PRELOAD. */
bool find_preload(char path[PATH_MAX], rondo_error *error);
