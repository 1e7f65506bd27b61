/* What the subcommands of `rondo` share. Each one declares its options and operands; main.c parses them, opens the
 * traces, and reports the error that the subcommand returns. */
#pragma once

#include "analyze/diagnose/thresholds.h"
#include "analyze/graph/activity_names.h"
#include "analyze/stats/trace_diff.h"
#include "analyze/stats/trace_info.h"
#include "base/command/install_prefix.h"
#include "base/command/plain_text.h"
#include "model/events/analysis.h"

/* From STATUS_FAILED on there is an error to report. The last two are the shell's, for `rondo run`. */
enum status { STATUS_DONE, STATUS_DIFFERENT, STATUS_FAILED, STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND };

enum option_bit {
    OPTION_HELP = 1 << 0,
    OPTION_JSON = 1 << 1,
    OPTION_LOOPS = 1 << 2,
    OPTION_RANK = 1 << 3,
    OPTION_LAYER = 1 << 4,
    OPTION_FILE = 1 << 5,
    OPTION_MAP = 1 << 6,
    OPTION_LIBS = 1 << 7,
    OPTION_CFLAGS = 1 << 8,
    OPTION_READER_LIBS = 1 << 9,
    OPTION_PREFIX = 1 << 10,
    OPTION_VERSION = 1 << 11,
    OPTION_PRELOAD = 1 << 12,
    OPTION_SERIAL_LIBS = 1 << 13,
    OPTION_FILTERS = OPTION_RANK | OPTION_LAYER | OPTION_FILE,
};

enum { MOST_TRACES = 2, MOST_OWN_OPTIONS = 16 };

/* One of a subcommand's own options, with its values in the order given and then NULL. */
struct setting {
    const char *name; /* the rest of the subcommand's list, from its name on */
    size_t count;
    const char **values;
};

struct request {
    char **words; /* the subcommand's name, and all that follows it */
    unsigned options;
    struct filter filter;
    size_t map_count;
    struct path_map *maps;
    struct setting settings[MOST_OWN_OPTIONS];
    size_t operand_count;
    const char **paths; /* the operands, and then NULL */
    rondo_trace *traces[MOST_TRACES];
    struct parallel parallel;
    rondo_error error;
};

struct command {
    const char *name, *summary, *help;
    unsigned options;
    const char *own_options; /* such as "by=,summary"; "output=" is also -o */
    size_t trace_count;
    enum { NO_MORE, ANOTHER_TRACE, ANY_OPERANDS } takes; /* after those */
    bool parses_itself;
    bool is_shared; /* under mpiexec, the processes run it together */
    enum status (*run)(struct request *request);
};

extern const struct command INFO_COMMAND, DUMP_COMMAND, STATS_COMMAND, DIFF_COMMAND, FUNCTIONS_COMMAND, CONFIG_COMMAND,
    RECOVER_COMMAND, REPLAY_COMMAND, RUN_COMMAND, ANALYZE_COMMAND, PLUGIN_TEMPLATE_COMMAND, COUNTERS_COMMAND,
    EXPORT_COMMAND, FILTER_COMMAND, DIAGNOSE_COMMAND, DFG_COMMAND, IMPORT_COMMAND, REPORT_COMMAND;

#define EXE_HELP "  --exe PATH     where a program or library of the job is now, for source lines\n"
#define PROGRESS_HELP "  --progress     show the progress bar even if there is no terminal\n"
#define THRESHOLD_HELP "  --threshold T  change a number by which the rules judge, as in small=64KiB\n"
#define MAPPING_HELP                                                                                  \
    "  --map P=NAME   name the place of all files under the directory P\n"                            \
    "  --regex R=NAME name the place of all paths that match; \\1 is a group, and the default name\n" \
    "  --components N how much of any other path is its place; 2 unless given\n"
#define FILTER_HELP                                                              \
    "  --rank LIST    only these ranks, such as 0,2-5 or 0-60:4\n"               \
    "  --layer LIST   only these of posix,stdio,mpi,mpiio,hdf5,pnetcdf,region\n" \
    "  --file REGEX   only calls on files whose absolute path matches\n"

bool parse_request(const struct command *command, struct request *request);
bool open_traces(const struct command *command, struct request *request);
void free_request(struct request *request);
/* The values of one of the subcommand's own options, and then NULL. */
const char *const *request_values(const struct request *request, const char *name);
/* The last of them, or NULL. */
const char *request_value(const struct request *request, const char *name);
bool request_has(const struct request *request, const char *name);

struct analysis request_analysis(struct request *request, size_t trace);
/* The value of an option that takes a whole number from 1 on. */
size_t request_number(struct analysis *analysis, const struct request *request, const char *name, size_t otherwise);
/* Runs a step on the first trace. Its data is the request. */
enum status run_analysis(struct request *request, void (*step)(struct analysis *, void *));
/* Fails if the path is one of the operands. */
void protect_inputs(struct analysis *analysis, const struct request *request, const char *path);
/* Has something written to standard output, or to -o. That is replaced only once all is written, and is no more
 * readable than the traces. */
void write_output(struct analysis *analysis, struct request *request, void (*write)(struct analysis *, FILE *, void *),
                  void *data);
/* print_json() that fails the analysis. */
void print_result(struct analysis *analysis, json_t *value);
struct thresholds request_thresholds(struct analysis *analysis, const struct request *request);
struct mapping request_mapping(struct analysis *analysis, const struct request *request);
enum status run_diff_summary(struct request *request);

static inline const char *seconds_heading(const rondo_info *info)
{
    return info->timed && !info->has_exact_times ? "~seconds" : "seconds";
}

/* Becomes one of the installation's programs that use MPI. Its path replaces the first word. Returns on failure. */
enum status hand_over(struct request *request, const char *program, char **words);
/* The library to put in LD_PRELOAD. */
bool find_preload(char path[PATH_MAX], rondo_error *error);

static inline enum status status_of(bool done)
{
    return done ? STATUS_DONE : STATUS_FAILED;
}

bool print_info_as_json(const rondo_trace *trace, rondo_error *error);

/* Takes the value, which may be NULL for lack of memory. */
bool write_json(FILE *out, json_t *value, rondo_error *error);
bool print_json(json_t *value, rondo_error *error);
