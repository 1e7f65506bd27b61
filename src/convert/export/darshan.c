/* Exports a trace as a binary Darshan log. This file lays out the records of each module; darshan_log.h holds them. */
#include "analyze/counters/counters.h"
#include "analyze/counters/heatmap.h"
#include "convert/export/darshan_log.h"
#include "convert/export/dxt_records.h"
#include "convert/export/export.h"

/* A record of counters has 64-bit integers and then doubles, in the order of the columns. Only the id of a dataset's
 * file, which is the last column, comes before them all. */
static void write_counters(const struct record *record, void *data)
{
    struct darshan_log *log = data;
    const struct module *module = record->module;
    union {
        int64_t integer;
        double seconds;
    } values[UINT8_MAX];
    size_t shift = module_has(module, C_FILE_ID);
    for (size_t i = 0; i < module->column_count; i++) {
        bool is_known = !is_unknown(log->analysis->info, &module->columns[i]);
        size_t place = (i + shift) % module->column_count;
        if (module->columns[i].is_time)
            values[place].seconds = is_known ? record_seconds(record, i) : -1;
        else
            values[place].integer = is_known ? record->values[i] : -1;
    }
    arena_reset(&log->analysis->arena);
    darshan_log_begin_record(log, record->name, record->rank);
    darshan_log_write(log, values, module->column_count * sizeof *values);
}

static void write_counter_modules(struct darshan_log *log)
{
    static const enum log_module NUMBERS[MODULES] = {
        [MOD_POSIX] = LOG_POSIX,          [MOD_MPIIO] = LOG_MPIIO,        [MOD_H5F] = LOG_H5F,    [MOD_H5D] = LOG_H5D,
        [MOD_NC_FILE] = LOG_PNETCDF_FILE, [MOD_NC_VAR] = LOG_PNETCDF_VAR, [MOD_STDIO] = LOG_STDIO};
    struct counters *counters = counters_collect(log->analysis, DETAIL_OF_FILES);
    for (enum module_id id = 0; id < MODULES; id++) {
        counters_visit(counters, id, write_counters, log);
        darshan_log_end_module(log, NUMBERS[id]);
    }
}

static void write_heatmap(const struct heatmap *heatmap, void *log)
{
    struct {
        double bin_seconds;
        uint64_t bin_count, pointers[2]; /* readers fill in the pointers */
    } head = {heatmap->bin_seconds, heatmap->bin_count, {0}};
    darshan_log_begin_record(log, heatmap->name, heatmap->rank);
    darshan_log_write(log, &head, sizeof head);
    darshan_log_write(log, heatmap->written, heatmap->bin_count * sizeof *heatmap->written);
    darshan_log_write(log, heatmap->read, heatmap->bin_count * sizeof *heatmap->read);
}

/* Readers keep the size of a DXT record in an int, so a file with more segments than this gets several records. */
enum { MOST_SEGMENTS = 1 << 25 };

/* The segments of one rank and file that are being written. */
struct dxt_writer {
    struct darshan_log *log;
    const struct dxt_module *module;
    const char *file;
    uint64_t writes, reads; /* that no record has announced yet */
    uint64_t announced;     /* that the current record still lacks */
};

static void begin_dxt_record(struct dxt_writer *writer)
{
    struct {
        int64_t is_shared;
        char host[64];
        uint64_t writes, reads;
    } head = {.writes = smaller(writer->writes, MOST_SEGMENTS)};
    head.reads = smaller(writer->reads, MOST_SEGMENTS - head.writes);
    memcpy(head.host, writer->module->host, strnlen(writer->module->host, sizeof head.host - 1));
    writer->writes -= head.writes;
    writer->reads -= head.reads;
    writer->announced = head.writes + head.reads;
    darshan_log_begin_record(writer->log, writer->file, writer->module->rank);
    darshan_log_write(writer->log, &head, sizeof head);
}

static void write_segments(struct slice block, uint32_t count, void *data)
{
    struct dxt_writer *writer = data;
    struct log_segment {
        int64_t offset, length;
        double start, end;
    } segments[DXT_BLOCK_BYTES / SEGMENT_VALUES];
    while (count > 0) {
        if (writer->announced == 0)
            begin_dxt_record(writer);
        uint32_t taken = (uint32_t)smaller(count, writer->announced);
        for (uint32_t i = 0; i < taken; i++) {
            struct segment segment = segment_load(&block.data);
            segments[i] = (struct log_segment){segment.offset, segment.length, (double)segment.start / 1e9,
                                               (double)segment.end / 1e9};
        }
        darshan_log_write(writer->log, segments, taken * sizeof *segments);
        writer->announced -= taken;
        count -= taken;
    }
}

static void write_dxt_record(const struct dxt_module *module, const struct dxt_record *record, void *log)
{
    struct dxt_writer writer = {log, module, record->file, record->writes.count, record->reads.count, 0};
    dxt_visit_blocks(module, &record->writes, write_segments, &writer);
    dxt_visit_blocks(module, &record->reads, write_segments, &writer);
}

static void write_dxt_modules(struct darshan_log *log)
{
    struct dxt_module modules[DXT_MODULES];
    size_t count = dxt_open_modules(log->analysis, false, modules);
    for (struct dxt_module *module = modules; module < modules + count; module++) {
        dxt_visit_records(module, write_dxt_record, log);
        darshan_log_end_module(log, module->layer == LAYER_POSIX ? LOG_DXT_POSIX : LOG_DXT_MPIIO);
    }
}

void export_darshan(struct analysis *analysis, FILE *out, bool has_dxt)
{
    struct darshan_log log = darshan_log_open(analysis);
    write_counter_modules(&log);
    heatmaps_visit(analysis, write_heatmap, &log);
    darshan_log_end_module(&log, LOG_HEATMAP);
    if (has_dxt)
        write_dxt_modules(&log);
    darshan_log_finish(&log, out);
}
