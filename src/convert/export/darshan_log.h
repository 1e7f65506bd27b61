/* Writes the container of a Darshan log. That is a header with the places of the other regions, then the job's
 * description, the names of the records, and a region of records for each module. Each region is a zlib stream.
 * Numbers have this machine's byte order, which readers learn from the header.
 *
 * The header and the names are complete only after the last record, so the regions wait in temporary files. */
#pragma once

#include "base/hash_table.h"
#include "convert/export/zlib_file.h"

/* The numbers of Darshan's modules. */
enum log_module {
    LOG_POSIX = 1,
    LOG_MPIIO,
    LOG_H5F,
    LOG_H5D,
    LOG_PNETCDF_FILE,
    LOG_PNETCDF_VAR,
    LOG_STDIO = 9,
    LOG_DXT_POSIX,
    LOG_DXT_MPIIO,
    LOG_HEATMAP = 15,
    LOG_MODULES = 64 /* that the header has room for */
};

struct log_region {
    uint64_t offset, size;
};

struct darshan_log {
    struct analysis *analysis;
    struct zlib_file *job_and_names, *records;
    uint64_t job_size, records_size;
    struct log_region modules[LOG_MODULES]; /* within `records` */
    struct table named_ids;
};

/* Begins a log with the description of the analysis's job. */
struct darshan_log darshan_log_open(struct analysis *analysis);
/* Begins a record with what those of all modules have: the id of a name, and a rank. */
void darshan_log_begin_record(struct darshan_log *log, const char *name, int64_t rank);
/* Adds to the current record. */
void darshan_log_write(struct darshan_log *log, const void *data, size_t size);
/* Gives the records since the last call to a module. A module without records stays out of the log. */
void darshan_log_end_module(struct darshan_log *log, enum log_module module);
void darshan_log_finish(struct darshan_log *log, FILE *out);
