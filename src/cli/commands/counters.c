/* rondo counters: what Darshan would have counted. */
#include "analyze/counters/counters.h"
#include "cli/cli.h"

struct listing {
    struct counters *counters;
    unsigned parts;
    bool is_json;
};

static void write_listing(struct analysis *analysis, FILE *out, void *data)
{
    (void)analysis;
    const struct listing *listing = data;
    (listing->is_json ? counters_print_json : counters_print)(out, listing->counters, listing->parts);
}

static void show_counters(struct analysis *analysis, void *data)
{
    struct request *request = data;
    bool is_json = request_has(request, "json");
    unsigned all = PART_RECORDS | PART_TOTALS | PART_PERFORMANCE;
    unsigned parts = (request_has(request, "base") ? PART_RECORDS : 0) |
                     (request_has(request, "total") ? PART_TOTALS : 0) |
                     (request_has(request, "perf") ? PART_PERFORMANCE : 0) | (request_has(request, "all") ? all : 0);
    if (parts == 0)
        parts = is_json ? all : PART_RECORDS;
    struct listing listing = {counters_collect(analysis, counter_detail_for(parts, request_has(request, "per-rank"))),
                              parts, is_json};
    if (listing.counters != NULL)
        write_output(analysis, request, write_listing, &listing);
}

const struct command COUNTERS_COMMAND = {
    .name = "counters",
    .summary = "Print Darshan's counters, as darshan-parser does",
    .help = "Usage: [mpiexec -n K] rondo counters [--per-rank] [--base] [--total] [--perf] [--all] [--json] [-o FILE]\n"
            "                                     [--rank LIST] [--layer LIST] [--file REGEX] TRACE\n"
            "Prints the POSIX, MPI-IO, H5F, H5D, PnetCDF and STDIO counters of each file, in rows of module, rank,\n"
            "record id, counter, value, file name, mount point and file system type. A file that every rank opened is\n"
            "one record, with the rank -1.\n\n"
            "  --per-rank     keep a record for each rank of such a file\n"
            "  --base         print the records; this is the default\n"
            "  --total        print each counter over all files\n"
            "  --perf         print the estimate of I/O performance\n"
            "  --all          print all three; this is the default with --json\n"
            "  --json         print one JSON object\n"
            "  -o FILE        write to this file\n" EACH_CALL_HELP PROGRESS_HELP FILTER_HELP "\n"
            "Examples:\n"
            "  rondo counters job.rondo | grep POSIX_BYTES_WRITTEN\n"
            "  mpiexec -n 16 rondo counters --total --perf wide.rondo\n",
    .options = {FLAG("json"), FILTER_OPTIONS, FLAG("per-rank"), FLAG("base"), FLAG("total"), FLAG("perf"), FLAG("all"),
                FLAG("each-call"), FLAG("progress"), WITH_VALUE("output")},
    .trace_count = 1,
    .parallel_use = PARALLEL,
    .analyze = show_counters,
};
