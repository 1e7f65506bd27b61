/* rondo import: a trace from the logs of another tool. */
#include "convert/strace/import.h"
#include "base/command/units.h"
#include "cli/cli.h"

/* Returns a list such as "readlink (3), fchown (1)". */
static const char *names_in_words(struct arena *arena, const struct omitted *omitted)
{
    enum { MOST_SHOWN = 8 };
    const char *text = "";
    for (size_t i = 0; i < smaller(omitted->name_count, MOST_SHOWN); i++)
        text = arena_printf(arena, "%s%s%s (%s)", text, i > 0 ? ", " : "", omitted->by_name[i].name,
                            format_count((double)omitted->by_name[i].count).text);
    return omitted->name_count > MOST_SHOWN ? arena_printf(arena, "%s and others", text) : text;
}

static json_t *names_in_json(const struct omitted *omitted)
{
    json_t *object = json_object();
    for (size_t i = 0; i < omitted->name_count; i++)
        json_object_set_new(object, omitted->by_name[i].name, json_integer((json_int_t)omitted->by_name[i].count));
    return object;
}

static void warn_of_losses(struct arena *arena, const struct imported *result)
{
    if (result->unknown.calls > 0)
        fprintf(stderr, "rondo: left out %s call%s on files that the import does not understand: %s\n",
                format_count((double)result->unknown.calls).text, plural((double)result->unknown.calls),
                names_in_words(arena, &result->unknown));
    if (result->unnamed > 0)
        fprintf(stderr, "rondo: left out %s call%s on files that the log does not name; 'strace -y' adds the names\n",
                format_count((double)result->unnamed).text, plural((double)result->unnamed));
    if (result->unreadable > 0)
        fprintf(stderr, "rondo: %s line%s could not be read; the first is %s\n",
                format_count((double)result->unreadable).text, plural((double)result->unreadable),
                plain_text(arena, result->first_unreadable));
    if (result->unfinished > 0)
        fprintf(stderr, "rondo: left out %s call%s that never returned\n",
                format_count((double)result->unfinished).text, plural((double)result->unfinished));
    if (result->lost > 0)
        fputs("rondo: so the trace is not complete\n", stderr);
}

static void warn_of_gaps(struct arena *arena, const struct imported *result)
{
    if (result->guessed_directory != NULL)
        fprintf(stderr, "rondo: took relative paths to start in %s; --cwd changes that\n",
                plain_text(arena, result->guessed_directory));
    if (result->guessed_directory != NULL && result->has_orphans)
        fputs(
            "rondo: the log lacks the forks, so a child's paths may be wrong; use 'strace -y', or trace %process too\n",
            stderr);
    if (result->calls == 0 && result->skipped > 0 && result->unnamed == 0)
        fputs("rondo: no call names a file; 'strace -y' adds the names\n", stderr);
    else if (result->calls > 0 && !result->has_durations)
        fputs("rondo: the trace has no times; 'strace -tt -T' adds them\n", stderr);
    else if (result->calls > 0 && !result->has_times)
        fputs("rondo: a log has no timestamps, so the time between its calls counts as none; 'strace -tt' adds them\n",
              stderr);
}

static void import(struct analysis *analysis, void *data)
{
    struct request *request = data;
    const char *path = request_value(request, "output");
    if (request->operands.count == 0 || strcmp(request->operands.items[0], "strace") != 0)
        analysis_fail(analysis, "the kind of log comes first, and can only be 'strace'; see 'rondo import --help'");
    if (request->operands.count == 1)
        analysis_fail(analysis, "import needs a log; see 'rondo import --help'");
    if (path == NULL)
        analysis_fail(analysis, "say where the trace should go with -o");
    protect_inputs(analysis, request, path);
    struct imported result = strace_import(analysis, request->operands.items + 1, request->operands.count - 1,
                                           request_value(request, "cwd"), path);
    warn_of_losses(&analysis->lasting, &result);
    warn_of_gaps(&analysis->lasting, &result);
    if (request_has(request, "json")) {
        json_t *object =
            json_pack("{s:o, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:o}", "path", json_text(path), "bytes",
                      (json_int_t)result.trace_bytes, "ranks", (json_int_t)result.processes, "calls",
                      (json_int_t)result.calls, "skipped", (json_int_t)result.skipped, "unfinished",
                      (json_int_t)result.unfinished, "lines", (json_int_t)result.lines, "unreadable",
                      (json_int_t)result.unreadable, "first_unreadable", text_or_null(result.first_unreadable));
        json_object_set_new(object, "unknown", names_in_json(&result.unknown));
        json_object_set_new(object, "untraced", names_in_json(&result.untraced));
        json_object_set_new(object, "unnamed", json_integer((json_int_t)result.unnamed));
        json_object_set_new(object, "lost", json_integer((json_int_t)result.lost));
        print_result(analysis, object);
        return;
    }
    printf("Wrote %s call%s of %s process%s to %s (%s).\n", format_count((double)result.calls).text,
           plural((double)result.calls), format_count((double)result.processes).text, result.processes == 1 ? "" : "es",
           plain_text(&analysis->lasting, path), format_bytes((double)result.trace_bytes).text);
    if (result.untraced.calls > 0)
        printf("Left out %s call%s that Rondo does not trace and that moved no data: %s.\n",
               format_count((double)result.untraced.calls).text, plural((double)result.untraced.calls),
               names_in_words(&analysis->lasting, &result.untraced));
}

const struct command IMPORT_COMMAND = {
    .name = "import",
    .summary = "Make a trace from the logs of strace",
    .help = "Usage: rondo import strace [--cwd DIR] [--json] LOG... -o TRACE\n"
            "Writes the calls on files as a trace that every command reads. Each process becomes a rank. Give all the\n"
            "logs of 'strace -ff', or one of 'strace -f' for each node or rank; '-' is standard input.\n\n"
            "  -o TRACE       the trace to write\n"
            "  --cwd DIR      where the job was started, if the logs do not say; the default is here\n"
            "  --json         print what was written as one JSON object\n" PROGRESS_HELP "\n"
            "Example:\n"
            "  strace -f -tt -T -y -o app.log ./app\n"
            "  rondo import strace app.log -o app.rondo\n",
    .options = {FLAG("json"), WITH_VALUE("cwd"), FLAG("progress"), WITH_VALUE("output")},
    .takes = ANY_OPERANDS,
    .analyze = import,
};
