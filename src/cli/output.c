/* Writes a subcommand's results, to standard output or to the file that -o names. */
#include "analyze/graph/graphviz.h"
#include "base/command/output_permissions.h"
#include "cli/cli.h"

#include <errno.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool print_json(FILE *out, json_t *value, rondo_error *error)
{
    if (value == NULL)
        return set_error(error, "out of memory");
    json_write(out, value, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    json_decref(value);
    putc('\n', out);
    return true;
}

void print_result(struct analysis *analysis, json_t *value)
{
    if (!print_json(stdout, value, analysis->error))
        analysis_fail(analysis, "%s", analysis->error->message);
}

void protect_inputs(struct analysis *analysis, const struct request *request, const char *path)
{
    struct stat output, input;
    for (size_t i = 0; i < request->operands.count && stat(path, &output) == 0; i++)
        if (stat(request->operands.items[i], &input) == 0 && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino)
            analysis_fail(analysis, "-o %s would replace the input", path);
}

struct output {
    FILE *file;
    const char *path, *temporary;
};

static void discard(void *data)
{
    struct output *output = data;
    if (output->file != NULL)
        fclose(output->file);
    if (output->temporary != NULL)
        unlink(output->temporary);
}

/* Opens a temporary file beside the output. A device or a pipe is written directly. A symbolic link is followed, so
 * that the rename replaces its target and not the link. */
static void open_output(struct analysis *analysis, struct output *output, const char *const *traces)
{
    struct stat status;
    char real[PATH_MAX];
    if (stat(output->path, &status) == 0 && !S_ISREG(status.st_mode)) {
        output->file = fopen(output->path, "we");
        return;
    }
    bool exists = realpath(output->path, real) != NULL;
    output->path = exists ? arena_string(&analysis->lasting, real, strlen(real)) : output->path;
    const char *slash = strrchr(output->path, '/');
    char *name = arena_printf(&analysis->lasting, "%.*s.rondo.XXXXXX",
                              slash == NULL ? 0 : (int)(slash - output->path) + 1, output->path);
    int fd = mkstemp(name);
    output->temporary = fd < 0 ? NULL : name;
    if (fd >= 0 && permissions_follow(fd, exists ? status.st_mode & ACCESSPERMS : permissions_default(false), traces))
        output->file = fdopen(fd, "w");
}

static bool finish_output(struct output *output)
{
    bool is_written = !ferror(output->file) && fflush(output->file) == 0;
    is_written &= fclose(output->file) == 0;
    output->file = NULL;
    if (!is_written || (output->temporary != NULL && rename(output->temporary, output->path) != 0))
        return false;
    output->temporary = NULL;
    return true;
}

void write_output(struct analysis *analysis, struct request *request, void (*write)(struct analysis *, FILE *, void *),
                  void *data)
{
    static char buffer[1 << 16];
    const char *path = request_value(request, "output");
    struct output *output = ARENA_NEW(&analysis->lasting, struct output, 1);
    if (path != NULL && strcmp(path, "-") != 0) {
        protect_inputs(analysis, request, path);
        output->path = path;
        analysis_defer(analysis, discard, output);
        open_output(analysis, output, request->operands.items);
        if (output->file == NULL)
            analysis_fail(analysis, "cannot write %s: %s", path, strerror(errno));
    }
    FILE *out = output->file != NULL ? output->file : stdout;
    if (isatty(fileno(out)))
        analysis->shows_progress = false;
    else
        setvbuf(out, buffer, _IOFBF, sizeof buffer);
    __fsetlocking(out, FSETLOCKING_BYCALLER);
    write(analysis, out, data);
    if (output->file != NULL && !finish_output(output))
        analysis_fail(analysis, "cannot write %s: %s", path, strerror(errno));
}

const char *request_format(struct analysis *analysis, const struct request *request, bool has_text)
{
    const char *format = request_value(request, "format"), *path = request_value(request, "output");
    const char *suffix = path == NULL || strrchr(path, '.') == NULL ? "" : strrchr(path, '.');
    if (format != NULL && !is_among(format, has_text ? "text,dot,svg,json" : "dot,svg,json"))
        analysis_fail(analysis, "--format '%s' is none of %sdot, svg and json", format, has_text ? "text, " : "");
    if (format != NULL && strcmp(format, "json") != 0 && request_has(request, "json"))
        analysis_fail(analysis, "--json and --format %s ask for different things", format);
    if (format != NULL || request_has(request, "json"))
        return format != NULL ? format : "json";
    if (strcasecmp(suffix, ".png") == 0 || strcasecmp(suffix, ".pdf") == 0)
        analysis_fail(analysis, "-o '%s' must be DOT, SVG or JSON; 'dot -T%s' converts the first", path, suffix + 1);
    bool is_dot = !has_text || strcasecmp(suffix, ".dot") == 0 || strcasecmp(suffix, ".gv") == 0;
    return strcasecmp(suffix, ".svg") == 0    ? "svg"
           : strcasecmp(suffix, ".json") == 0 ? "json"
           : is_dot                           ? "dot"
                                              : "text";
}

void write_graph_as(struct analysis *analysis, FILE *out, const char *format, void (*print)(FILE *, const void *),
                    const void *graph)
{
    if (strcmp(format, "dot") == 0) {
        print(out, graph);
        return;
    }
    const char *svg = dot_to_svg(&analysis->lasting, print, graph, analysis->error);
    if (svg == NULL)
        analysis_fail(analysis, "%s; --format dot and --json work without it", analysis->error->message);
    fputs(svg, out);
}
