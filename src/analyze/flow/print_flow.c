#include "analyze/flow/print_flow.h"

#include "analyze/diagnose/finding_text.h"
#include "analyze/stats/trace_info.h"
#include "base/command/plain_text.h"

#include <inttypes.h>

enum { MOST_LINES = 40 };

const char *flow_in_words(const struct flow *flow)
{
    struct arena *arena = flow->arena;
    double files = 0, size = 0, steps = (double)flow->step_count, traces = (double)flow->set->count;
    for (size_t f = 0; f < flow->file_count; f++) {
        files += file_is_passed_on(flow, flow->files[f]);
        size += file_is_passed_on(flow, flow->files[f]) ? flow->files[f]->size : 0;
    }
    return FORMAT("%s step%s in %s trace%s ran for %s. %s.", format_count(steps).text, plural(steps),
                  format_count(traces).text, plural(traces), format_seconds(flow_seconds(flow)).text,
                  files == 0 ? "No file passed from one step to another"
                             : FORMAT("%s file%s of %s passed from one step to another", format_count(files).text,
                                      plural(files), format_bytes(size).text));
}

void flow_print_caveats(FILE *out, const struct flow *flow)
{
    enum { MOST_CAVEATS = 10 };
    for (size_t i = 0; i < smaller(flow->caveats.count, MOST_CAVEATS); i++)
        fprintf(out, "Not complete: %s.\n",
                plain_text(flow->arena, VECTOR_ITEMS(flow->arena, &flow->caveats, const char *)[i]));
    if (flow->caveats.count > MOST_CAVEATS)
        fprintf(out, "Not complete in %zu more ways; --json lists them.\n", (size_t)flow->caveats.count - MOST_CAVEATS);
}

static void print_steps(FILE *out, const struct flow *flow, const struct flow_groups *groups, bool shows_all)
{
    enum { LONGEST_COMMAND_SHOWN = 100, DEEPEST_INDENT = 8 };
    struct arena *arena = flow->arena;
    int width = groups->step_count < flow->step_count ? 2 * snprintf(NULL, 0, "%zu", flow->step_count) + 2 : 4;
    fprintf(out, "\n%*s %9s %9s %6s %10s %10s %7s  command\n", width, "step", "start", "time", "ranks", "read",
            "written", "exit");
    for (const struct step_group *group = groups->steps; group < groups->steps + groups->step_count; group++) {
        const struct flow_step *step = group->first;
        const char *status = status_in_words(flow, group);
        fprintf(out, "%*.*s %9s %9s %6" PRId64 " %10s %10s %7s  %*s%s%s%s\n", width, (int)strcspn(group->label, " "),
                group->label, format_seconds(group->start).text, format_seconds(group->seconds).text, step->ranks,
                format_bytes(group->totals.bytes[OP_READ]).text, format_bytes(group->totals.bytes[OP_WRITE]).text,
                *status != '\0' ? status : "-", 2 * (int)smaller(group->depth, DEEPEST_INDENT), "",
                step->piped_from != NULL ? "| " : "",
                group->count > 1 ? FORMAT("%s like: ", format_count((double)group->count).text) : "",
                plain_text_shortened(arena, *step->command != '\0' ? step->command : "?",
                                     shows_all ? SIZE_MAX : LONGEST_COMMAND_SHOWN));
    }
}

static const char *use_in_words(const struct flow *flow, const struct flow_groups *groups,
                                const struct file_group *files, enum io_op op)
{
    struct arena *arena = flow->arena;
    double bytes = 0;
    for (size_t i = 0; i < files->amounts[op].count; i++)
        bytes += VECTOR_ITEMS(arena, &files->amounts[op], double)[i];
    return FORMAT("%s by %s: %s, from %s to %s", op == OP_READ ? "read" : "written",
                  users_in_words(flow, groups, files, op), format_bytes(bytes).text,
                  format_seconds(files->start[op]).text, format_seconds(files->end[op]).text);
}

static void print_file_group(FILE *out, const struct flow *flow, const struct flow_groups *groups,
                             const struct file_group *files)
{
    struct arena *arena = flow->arena;
    const struct flow_file *first = *VECTOR_ITEMS(arena, &files->files, struct flow_file *);
    size_t count = files->files.count;
    fprintf(out, "  %s (%s%s%s)\n", plain_text(arena, files->label),
            count > 1 ? FORMAT("%s files, ", format_count((double)count).text) : "", format_bytes(files->size).text,
            files->gone == 0      ? ""
            : files->gone < count ? FORMAT(", %zu gone", files->gone)
            : first->is_replaced  ? ", replaced"
                                  : ", removed");
    for (size_t i = 0; count == 1 && i < smaller(first->names.count, 3); i++)
        fprintf(out, "      also named %s\n",
                plain_text(arena, relative_to(groups->directory, VECTOR_ITEMS(arena, &first->names, const char *)[i])));
    if (files->users[OP_WRITE].count > 0)
        fprintf(out, "      %s\n", plain_text(arena, use_in_words(flow, groups, files, OP_WRITE)));
    if (files->users[OP_READ].count > 0)
        fprintf(out, "      %s\n", plain_text(arena, use_in_words(flow, groups, files, OP_READ)));
}

static void print_files(FILE *out, const struct flow *flow, const struct flow_groups *groups, bool shows_all)
{
    static const char *const HEADINGS[] = {"Files that pass between steps", "Other files that were written", "Inputs"};
    size_t shown = shows_all ? groups->file_count : smaller(groups->file_count, MOST_LINES);
    if (groups->directory[0] != '\0')
        fprintf(out, "\nPaths are relative to %s.\n", plain_text(flow->arena, groups->directory));
    for (size_t i = 0; i < shown; i++) {
        if (i == 0 || file_group_kind(&groups->files[i]) != file_group_kind(&groups->files[i - 1]))
            fprintf(out, "\n%s:\n", HEADINGS[file_group_kind(&groups->files[i])]);
        print_file_group(out, flow, groups, &groups->files[i]);
    }
    if (shown < groups->file_count)
        fprintf(out, "  and %s more; --all lists them\n", format_count((double)(groups->file_count - shown)).text);
}

void flow_print(FILE *out, const struct flow *flow, bool shows_all)
{
    struct flow_groups groups =
        flow_group(flow, shows_all ? SIZE_MAX : MOST_LINES, shows_all ? SIZE_MAX : MOST_LINES / 2);
    fprintf(out, "%s\n", flow_in_words(flow));
    flow_print_caveats(out, flow);
    print_steps(out, flow, &groups, shows_all);
    print_files(out, flow, &groups, shows_all);
    for (size_t i = 0; i < flow->finding_count; i++)
        listed_print(out, flow->arena, &flow->findings[i], i + 1);
}

static json_t *step_json(const struct flow_step *step)
{
    return json_pack(
        "{s:I, s:o, s:o, s:I, s:f, s:f, s:o, s:o, s:I, s:b, s:b, s:b, s:o, s:o, s:o, s:o, s:f, s:o}", "id",
        (json_int_t)step->id, "program", json_text(step->program), "command", json_text(step->command), "ranks",
        (json_int_t)step->ranks, "start", step->start, "seconds", step->end - step->start, "parent",
        integer_or_null(step->parent != NULL, step->parent == NULL ? 0 : (json_int_t)step->parent->id), "piped_from",
        integer_or_null(step->piped_from != NULL, step->piped_from == NULL ? 0 : (json_int_t)step->piped_from->id),
        "processes", (json_int_t)step->processes, "mpi", step->is_mpi, "traced", !step->is_untraced, "ended",
        !step->is_cut_short, "exit_status", integer_or_null(step->exit_status >= 0, step->exit_status), "signal",
        integer_or_null(step->signal != 0, step->signal), "bytes_read", bytes_json(step->totals.bytes[OP_READ]),
        "bytes_written", bytes_json(step->totals.bytes[OP_WRITE]), "io_seconds", step->totals.seconds, "trace",
        json_text(step->member->name));
}

static json_t *file_json(const struct flow *flow, const struct flow_file *file)
{
    json_t *ids[DIRECTIONS], *accesses[DIRECTIONS], *names = json_array();
    for (enum io_op op = 0; (int)op < DIRECTIONS; op++) {
        ids[op] = json_array();
        accesses[op] = json_array();
        for (size_t i = 0; i < file->accesses[op].count; i++) {
            const struct flow_access *access = &accesses_of(flow, file, op)[i];
            json_array_append_new(ids[op], json_integer((json_int_t)access->step->id));
            json_array_append_new(accesses[op],
                                  json_pack("{s:I, s:o, s:f, s:f, s:f, s:b, s:b}", "step", (json_int_t)access->step->id,
                                            "bytes", bytes_json(access->bytes), "start", access->start, "end",
                                            access->end, "seconds", access->seconds, "mapped", access->is_mapped,
                                            "inferred", access->is_inferred));
        }
    }
    for (size_t i = 0; i < file->names.count; i++)
        json_array_append_new(names, json_text(VECTOR_ITEMS(flow->arena, &file->names, const char *)[i]));
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:b, s:b, s:o, s:o, s:o}", "path", json_text(file->path), "bytes",
                     bytes_json(file->size), "writers", ids[OP_WRITE], "readers", ids[OP_READ], "names", names,
                     "removed", file->is_removed, "replaced", file->is_replaced, "fs_type",
                     text_or_null(file->file_system), "writes", accesses[OP_WRITE], "reads", accesses[OP_READ]);
}

json_t *flow_traces_json(const struct trace_set *set)
{
    json_t *traces = json_array();
    for (const struct set_member *member = set->members; member < set->members + set->count; member++)
        json_array_append_new(traces, json_pack("{s:o, s:o, s:f, s:f, s:I}", "name", json_text(member->name), "path",
                                                json_text(member->path), "start", member->offset, "seconds",
                                                member->info->seconds, "ranks", (json_int_t)member->info->ranks));
    return traces;
}

json_t *flow_json(const struct flow *flow)
{
    json_t *steps = json_array(), *files = json_array(), *findings = json_array(), *caveats = json_array();
    char start[64];
    for (size_t i = 0; i < flow->step_count; i++)
        json_array_append_new(steps, step_json(flow->steps[i]));
    for (size_t i = 0; i < flow->file_count; i++)
        json_array_append_new(files, file_json(flow, flow->files[i]));
    for (size_t i = 0; i < flow->finding_count; i++)
        json_array_append(findings, flow->findings[i].json);
    for (size_t i = 0; i < flow->caveats.count; i++)
        json_array_append_new(caveats, json_text(VECTOR_ITEMS(flow->arena, &flow->caveats, const char *)[i]));
    return json_pack("{s:o, s:f, s:b, s:o, s:o, s:o, s:o, s:o}", "start",
                     json_text(time_text(flow->set->start_time, start, sizeof start)), "seconds", flow_seconds(flow),
                     "estimated", !flow->set->has_exact_times, "caveats", caveats, "traces",
                     flow_traces_json(flow->set), "steps", steps, "files", files, "findings", findings);
}
