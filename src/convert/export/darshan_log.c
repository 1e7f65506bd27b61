#include "convert/export/darshan_log.h"

#include "analyze/counters/darshan_record.h"
#include "base/command/plain_text.h"
#include "convert/export/darshan_job.h"

enum { MAGIC_NUMBER = 6567223, COMPRESSED_BY_ZLIB = 0 };

/* The layouts of the modules' records. Darshan 3.4.1 to 3.5.0 all write these. */
static const uint32_t MODULE_VERSIONS[LOG_MODULES] = {
    [LOG_POSIX] = 4,       [LOG_MPIIO] = 3, [LOG_H5F] = 3,       [LOG_H5D] = 2,       [LOG_PNETCDF_FILE] = 3,
    [LOG_PNETCDF_VAR] = 1, [LOG_STDIO] = 2, [LOG_DXT_POSIX] = 1, [LOG_DXT_MPIIO] = 2, [LOG_HEATMAP] = 1};

struct log_header {
    char version[8];
    int64_t magic_number;
    uint8_t compression, padding[7];
    uint64_t partial_modules; /* a bit for each module that lacks some of the job's calls */
    struct log_region names, modules[LOG_MODULES];
    uint32_t module_versions[LOG_MODULES];
};

struct darshan_log darshan_log_open(struct analysis *analysis)
{
    struct darshan_log log = {analysis, zlib_file_open(analysis), .records = zlib_file_open(analysis)};
    struct slice job = darshan_job_describe(analysis);
    zlib_file_write(log.job_and_names, job.data, job.size);
    log.job_size = zlib_file_end_stream(log.job_and_names);
    return log;
}

void darshan_log_begin_record(struct darshan_log *log, const char *name, int64_t rank)
{
    struct analysis *analysis = log->analysis;
    uint64_t id = record_id(name);
    darshan_log_write(log, &id, sizeof id);
    darshan_log_write(log, &rank, sizeof rank);
    if (table_get(&analysis->lasting, &log->named_ids, id) != 0)
        return;
    table_put(&analysis->lasting, &log->named_ids, id, 1);
    /* PyDarshan fails on a name that is not UTF-8, and darshan-parser would print tabs and line ends as they are. */
    const char *plain = plain_text(&analysis->arena, name);
    zlib_file_write(log->job_and_names, &id, sizeof id);
    zlib_file_write(log->job_and_names, plain, strlen(plain) + 1);
}

void darshan_log_write(struct darshan_log *log, const void *data, size_t size)
{
    zlib_file_write(log->records, data, size);
}

void darshan_log_end_module(struct darshan_log *log, enum log_module module)
{
    uint64_t start = log->records_size;
    log->records_size = zlib_file_end_stream(log->records);
    log->modules[module] = (struct log_region){start, log->records_size - start};
}

/* Darshan's own log would not have a child's calls, a mapping's pages or raw system calls either. */
static bool lacks_calls(const rondo_info *info)
{
    bool lacks = info->is_partial || info->lost_calls > 0;
    for (size_t i = 0; i < info->unseen_count; i++)
        lacks |= !is_among(info->unseen[i].kind, "children,mmap,system_calls,io_uring,mpi_functions");
    return lacks;
}

void darshan_log_finish(struct darshan_log *log, FILE *out)
{
    struct log_header header = {DARSHAN_LOG_VERSION, MAGIC_NUMBER, .compression = COMPRESSED_BY_ZLIB};
    uint64_t names_start = sizeof header + log->job_size;
    uint64_t records_start = sizeof header + zlib_file_end_stream(log->job_and_names);
    header.names = (struct log_region){names_start, records_start - names_start};
    for (size_t i = 0; i < LOG_MODULES; i++) {
        if (log->modules[i].size == 0)
            continue;
        header.modules[i] = (struct log_region){records_start + log->modules[i].offset, log->modules[i].size};
        header.module_versions[i] = MODULE_VERSIONS[i];
        header.partial_modules |= (uint64_t)1 << i;
    }
    /* POSIX is marked even without records, or such a log would pass for that of a job without I/O. */
    header.partial_modules = lacks_calls(log->analysis->info) ? header.partial_modules | 1 << LOG_POSIX : 0;
    fwrite(&header, sizeof header, 1, out);
    zlib_file_copy(log->job_and_names, out);
    zlib_file_copy(log->records, out);
}
