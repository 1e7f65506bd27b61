/* rondo export: a trace in the format of another tool. */
#include "convert/export/export.h"
#include "analyze/source/source_lines.h"
#include "cli/cli.h"

#include <unistd.h>

struct text_format {
    const char *name;
    void (*write)(struct analysis *, FILE *);
};

static void write_text_format(struct analysis *analysis, FILE *out, void *data)
{
    ((const struct text_format *)data)->write(analysis, out);
}

static void write_darshan_log(struct analysis *analysis, FILE *out, void *request)
{
    bool has_dxt = request_has(request, "dxt");
    if (isatty(fileno(out)))
        analysis_fail(analysis, "a Darshan log is binary; name a file with -o");
    if (has_dxt && !analysis->info->timed)
        analysis_fail(analysis, "the trace has no times, which --dxt needs; --format dxt lists the calls without them");
    export_darshan(analysis, out, has_dxt);
}

static void write_perfetto(struct analysis *analysis, FILE *out, void *set)
{
    export_perfetto(analysis, set, out);
}

static void export_trace(struct analysis *analysis, void *data)
{
    struct text_format formats[] = {{"csv", export_csv}, {"dxt", export_dxt}};
    struct request *request = data;
    const char *name = request_value(request, "format"), *path = request_value(request, "output");
    if (name == NULL)
        analysis_fail(analysis, "say which format with --format csv, darshan, dxt, perfetto or otf2");
    if (!is_among(name, "csv,darshan,dxt,perfetto,otf2"))
        analysis_fail(analysis, "--format '%s' is none of csv, darshan, dxt, perfetto and otf2", name);
    const struct trace_set *set = &request->set;
    if (set->count > 1 && strcmp(name, "perfetto") != 0)
        analysis_fail(analysis, "--format %s holds one trace, and %zu were given; perfetto holds several", name,
                      set->count);
    for (const struct set_member *member = set->members; member < set->members + set->count; member++)
        if (!member->info->timed && is_among(name, "perfetto,otf2"))
            analysis_fail(analysis, "%s has no times, which %s needs; record it without RONDO_TIMING=none",
                          set->count > 1 ? member->path : "the trace", name);
    if (strcmp(name, "darshan") == 0) {
        write_output(analysis, request, write_darshan_log, request);
        return;
    }
    if (request_has(request, "dxt"))
        analysis_fail(analysis, "--dxt goes only with --format darshan");
    if (strcmp(name, "perfetto") == 0) {
        write_output(analysis, request, write_perfetto, &request->set);
        return;
    }
    source_lines_prepare(analysis);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (strcmp(name, formats[i].name) == 0) {
            write_output(analysis, request, write_text_format, &formats[i]);
            return;
        }
    }
    if (path == NULL || strcmp(path, "-") == 0)
        analysis_fail(analysis, "an OTF2 archive is several files; name their directory with -o");
    export_otf2(analysis, path, request->operands.items);
}

const struct command EXPORT_COMMAND = {
    .name = "export",
    .summary = "Write the calls as CSV, a Darshan log, DXT text, Perfetto JSON or OTF2",
    .help = "Usage: rondo export --format FORMAT [--dxt] [--exe PATH]... [--rank LIST] [--layer LIST] [--file REGEX]\n"
            "                    TRACE... [-o OUT]\n"
            "Writes every call, so the result can be very much larger than the trace. Unless the trace has exact\n"
            "times, they are estimates from histograms, and are marked so. Only perfetto takes several traces, or a\n"
            "directory of them.\n\n"
            "  --format F     csv, dxt (as darshan-dxt-parser prints), perfetto (Trace Event JSON), otf2, or\n"
            "                 darshan (a binary log, which has counters and heat maps in place of the calls)\n"
            "  --dxt          add each POSIX and MPI-IO read and write to a Darshan log\n"
            "  -o OUT         the file to write; for otf2 a directory, or a name that ends in .otf2\n" EXE_HELP
                PROGRESS_HELP FILTER_HELP "\n"
            "Examples:\n"
            "  rondo export --format csv --layer posix job.rondo -o calls.csv\n"
            "  rondo export --format darshan job.rondo -o job.darshan && darshan-parser job.darshan\n"
            "  rondo export --format otf2 job.rondo -o archive && otf2-print archive/traces.otf2\n",
    .options = {FILTER_OPTIONS, WITH_VALUE("format"), FLAG("dxt"), WITH_VALUE("exe"), FLAG("progress"),
                WITH_VALUE("output")},
    .trace_count = 1,
    .takes = MORE_TRACES,
    .analyze = export_trace,
};
