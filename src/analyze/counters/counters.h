/* Darshan's records for a whole trace, and what darshan-parser derives from them. docs/counters.md has the terms. */
#pragma once

#include "analyze/counters/record.h"
#include "base/command/json_values.h"
#include "base/command/string_table.h"
#include "model/events/spill_file.h"

struct counters {
    struct analysis *analysis;
    const struct module *modules;
    const struct rule *rules;
    bool is_per_rank;
    struct shelf {
        uint64_t count;           /* of records, before any are joined */
        struct spill spill;       /* those records */
        struct string_table sums; /* over all ranks, for each name that rank 0 has */
        struct record scratch;
    } shelves[MODULES];
};

struct performance {
    int64_t bytes;
    int64_t slowest_rank; /* on files that are not shared */
    double slowest_seconds, slowest_meta_seconds;
    double shared_seconds; /* the sum of each shared file's slowest rank */
    double seconds, mib_per_second;
};

/* What to print. */
enum counter_part { PART_RECORDS = 1, PART_TOTALS = 2, PART_PERFORMANCE = 4 };

/* NULL in all but the first process of a crew. */
struct counters *counters_collect(struct analysis *analysis, bool is_per_rank);
/* In order of rank. Shared records are among those of rank 0. */
void counters_visit(struct counters *counters, enum module_id module, void (*visit)(const struct record *, void *),
                    void *context);
struct record counters_total(struct counters *counters, enum module_id module);
struct performance counters_performance(struct counters *counters, enum module_id module);

/* Whether a module has what counters_performance() needs. */
static inline bool has_performance(const struct module *module)
{
    return module_has(module, C_SLOWEST_TIME);
}

/* Whether a column needs times that the trace does not have. */
static inline bool is_unknown(const rondo_info *info, const struct column *column)
{
    return !info->timed && (column->is_time || (column->counter >= C_LONGEST && column->counter < C_COMMON_SIZES) ||
                            column->counter >= C_FASTEST);
}

/* Whether a column holds a record's id, which has no sign. */
static inline bool is_id(const struct column *column)
{
    return column->counter == C_RENAMED_FROM || column->counter == C_FILE_ID;
}

/* The mount point and type of a path, or "UNKNOWN" for both. */
rondo_mount counters_mount(const rondo_info *info, const char *path);
/* The lines about the job with which darshan-parser and darshan-dxt-parser begin. */
void counters_print_header(FILE *out, const rondo_info *info);
void counters_print(FILE *out, struct counters *counters, unsigned parts);
void counters_print_json(FILE *out, struct counters *counters, unsigned parts);
