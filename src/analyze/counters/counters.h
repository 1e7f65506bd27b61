/* Computes Darshan's records for a whole trace, and the totals and performance estimates that darshan-parser derives
 * from them. Call counters_collect(), then visit or print the records. docs/counters.md explains the terms. */
#pragma once

#include "analyze/counters/darshan_record.h"
#include "base/command/json_values.h"
#include "base/command/string_table.h"
#include "model/events/spill_file.h"

enum counter_detail {
    DETAIL_OF_TOTALS, /* a record may stand for many like ranks, and the records are in no fixed order */
    DETAIL_OF_FILES,  /* a record for each shared file, and for each rank of any other */
    DETAIL_OF_RANKS,
};

struct counters {
    struct analysis *analysis;
    const struct module *modules;
    enum counter_detail detail;
    bool has_forgotten; /* some shared file has more sizes or strides than its record shows */
    struct record_store {
        uint64_t count;           /* of records, before those of shared files are combined */
        struct spill spill;       /* those records */
        struct string_table sums; /* for each name that rank 0 has, the sum of all ranks' records */
        struct record scratch;
    } stores[MODULES];
};

struct performance {
    int64_t bytes;
    int64_t slowest_rank; /* by time on files that are not shared */
    double slowest_seconds, slowest_meta_seconds;
    double shared_seconds; /* the sum of each shared file's slowest rank */
    double seconds, mib_per_second;
};

/* What to print. */
enum counter_part { PART_RECORDS = 1, PART_TOTALS = 2, PART_PERFORMANCE = 4 };

static inline enum counter_detail counter_detail_for(unsigned parts, bool is_per_rank)
{
    return is_per_rank ? DETAIL_OF_RANKS : parts & PART_RECORDS ? DETAIL_OF_FILES : DETAIL_OF_TOTALS;
}

/* Under mpiexec, returns NULL in all processes but the first. */
struct counters *counters_collect(struct analysis *analysis, enum counter_detail detail);
/* Visits a module's records in order of rank. The records of shared files come among those of rank 0. */
void counters_visit(struct counters *counters, enum module_id module, void (*visit)(const struct record *, void *),
                    void *context);
struct record counters_total(struct counters *counters, enum module_id module);
struct performance counters_performance(struct counters *counters, enum module_id module);

/* Whether a module has what counters_performance() needs. */
static inline bool has_performance(const struct module *module)
{
    return module_has(module, C_SLOWEST_TIME);
}

/* Whether a column cannot be computed because the trace has no times. */
static inline bool is_unknown(const rondo_info *info, const struct column *column)
{
    return !info->timed && (column->is_time || (column->counter >= C_LONGEST && column->counter < C_COMMON_SIZES) ||
                            column->counter >= C_FASTEST);
}

/* Whether a column holds a record id, which is unsigned. */
static inline bool is_id(const struct column *column)
{
    return column->counter == C_RENAMED_FROM || column->counter == C_FILE_ID;
}

/* Returns the job's run time in seconds, or 0 if the trace has none that is credible. */
static inline double counters_run_time(const rondo_info *info)
{
    return info->seconds > 0 && info->seconds < 1e12 ? info->seconds : 0;
}

/* Returns the mount point and file system type of a path, or "UNKNOWN" for both. */
rondo_mount counters_mount(const rondo_info *info, const char *path);
/* Prints the lines about the job with which darshan-parser and darshan-dxt-parser begin. */
void counters_print_header(FILE *out, const rondo_info *info);
void counters_print(FILE *out, struct counters *counters, unsigned parts);
void counters_print_json(FILE *out, struct counters *counters, unsigned parts);
