/* Prints counters in the text format of darshan-parser. */
#include "analyze/counters/counters.h"

#include "base/command/plain_text.h"
#include "model/rank_programs.h"

#include <inttypes.h>
#include <time.h>

static void print_line(FILE *out, const char *label, const char *text)
{
    fprintf(out, "# %s: ", label);
    print_plain(out, text);
    putc('\n', out);
}

static void print_time(FILE *out, const char *label, time_t seconds)
{
    char text[64] = "";
    struct tm parts;
    if (localtime_r(&seconds, &parts) != NULL)
        strftime(text, sizeof text, "%a %b %e %T %Y", &parts);
    fprintf(out, "# %s: %" PRId64 "\n# %s_asci: %s\n", label, (int64_t)seconds, label, text);
}

/* Darshan's rows have no place for the program of a process. */
static void print_programs(FILE *out, const rondo_trace *trace)
{
    const rondo_info *info = rondo_trace_info(trace);
    for (int64_t rank = 0; info->is_process_tree && rank < info->ranks; rank++) {
        if (program_of_rank(trace, rank) == NULL)
            continue;
        fprintf(out, "%s# program of rank %" PRId64 ": ", rank == 0 ? "\n" : "", rank);
        print_plain(out, program_of_rank(trace, rank));
        putc('\n', out);
    }
}

void counters_print_header(FILE *out, const rondo_info *info)
{
    time_t start = info->start_time / 1000000000;
    double run = counters_run_time(info);
    fputs("# darshan log version: " DARSHAN_LOG_VERSION "\n", out);
    print_line(out, "exe", info->command);
    fprintf(out, "# uid: %" PRId64 "\n", info->uid);
    print_line(out, "jobid", info->job_id[0] != '\0' ? info->job_id : "0");
    print_time(out, "start_time", start);
    print_time(out, "end_time", start + (time_t)run);
    fprintf(out, "# nprocs: %" PRId64 "\n# run time: %.4f\n", info->ranks, run);
    fprintf(out, "# metadata: source = Rondo\n# metadata: times = %s\n", times_in_words(info));
    if (!info->complete || info->is_filtered)
        fputs("# *WARNING*: the trace does not hold every call of the job; see rondo info.\n", out);
    if (info->lossy_percent > 0)
        fprintf(out, "# *WARNING*: counts and sizes may be rounded by %g%%.\n", info->lossy_percent);
    fputs("\n# mounted file systems (mount point and fs type)\n", out);
    for (size_t i = 0; i < info->mount_count; i++) {
        fputs("# mount entry:\t", out);
        print_plain(out, info->mounts[i].path);
        putc('\t', out);
        print_plain(out, info->mounts[i].type);
        putc('\n', out);
    }
}

static void print_value(FILE *out, const rondo_info *info, const struct record *record, size_t i)
{
    const struct column *column = &record->module->columns[i];
    /* Most values are zero, and printf() would take most of the time for a job with many files. */
    if (record->values[i] == 0 && column->counter != C_VARIANCES && info->timed)
        fputs(column->is_time ? "0.000000" : "0", out);
    else if (column->is_time)
        fprintf(out, "%f", is_unknown(info, column) ? -1 : record_seconds(record, i));
    else if (is_id(column))
        fprintf(out, "%" PRIu64, (uint64_t)record->values[i]);
    else
        fprintf(out, "%" PRId64, is_unknown(info, column) ? -1 : record->values[i]);
}

struct output {
    FILE *out;
    struct analysis *analysis;
};

static void print_record(const struct record *record, void *data)
{
    const struct output *output = data;
    const rondo_info *info = output->analysis->info;
    struct arena *arena = &output->analysis->arena;
    rondo_mount mount = counters_mount(info, record->name);
    arena_reset(arena);
    const char *start = arena_printf(arena, "%s\t%" PRId64 "\t%" PRIu64 "\t", record->module->name, record->rank,
                                     record_id(record->name));
    const char *end = arena_printf(arena, "\t%s\t%s\t%s\n", plain_text(arena, record->name),
                                   plain_text(arena, mount.path), plain_text(arena, mount.type));
    for (size_t i = 0; i < record->module->column_count; i++) {
        fputs(start, output->out);
        fputs(record->module->columns[i].name, output->out);
        putc('\t', output->out);
        print_value(output->out, info, record, i);
        fputs(end, output->out);
    }
}

static void print_total(FILE *out, const rondo_info *info, struct record total)
{
    putc('\n', out);
    for (size_t i = 0; i < total.module->column_count; i++) {
        if (is_id(&total.module->columns[i]))
            total.values[i] = 0;
        fprintf(out, "total_%s: ", total.module->columns[i].name);
        print_value(out, info, &total, i);
        putc('\n', out);
    }
}

static void print_performance(FILE *out, const rondo_info *info, struct performance performance)
{
    fprintf(out, "\n# performance\n# -----------\n# total_bytes: %" PRId64 "\n", performance.bytes);
    if (!info->timed)
        return;
    fprintf(out,
            "# unique files: slowest_rank_io_time: %f\n# unique files: slowest_rank_meta_only_time: %f\n"
            "# unique files: slowest_rank_rw_only_time: %f\n# unique files: slowest_rank: %" PRId64 "\n"
            "# shared files: time_by_slowest: %f\n# agg_time_by_slowest: %f # seconds\n"
            "# agg_perf_by_slowest: %f # MiB/s\n",
            performance.slowest_seconds, performance.slowest_meta_seconds,
            performance.slowest_seconds - performance.slowest_meta_seconds, performance.slowest_rank,
            performance.shared_seconds, performance.seconds, performance.mib_per_second);
}

void counters_print(FILE *out, struct counters *counters, unsigned parts)
{
    const rondo_info *info = counters->analysis->info;
    counters_print_header(out, info);
    print_programs(out, counters->analysis->trace);
    for (enum module_id id = 0; id < MODULES; id++) {
        if (counters->stores[id].count == 0)
            continue;
        fprintf(out, "\n# %s module data\n", counters->modules[id].name);
        if (parts & PART_RECORDS) {
            fputs("\n#<module>\t<rank>\t<record id>\t<counter>\t<value>\t<file name>\t<mount pt>\t<fs type>\n", out);
            counters_visit(counters, id, print_record, &(struct output){out, counters->analysis});
        }
        if (parts & PART_TOTALS)
            print_total(out, info, counters_total(counters, id));
        if ((parts & PART_PERFORMANCE) && has_performance(&counters->modules[id]))
            print_performance(out, info, counters_performance(counters, id));
    }
}
