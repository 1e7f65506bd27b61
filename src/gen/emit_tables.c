/* Writes the lists of functions and replay's dispatch. It also has helpers for all the writers. */
#include "gen/parsed_definitions.h"

#include <stdlib.h>
#include <string.h>

const char *each_line(const struct entry *entry, enum line line, const char *before, const char *after, int *words)
{
    const char *all = "";
    for (int i = 0; i <= entry->param_count; i++) {
        for (const char *text = expand(entry, &entry->params[i], line); *text != '\0';) {
            int length = (int)strcspn(text, "\n");
            all = format("%s%s%s%.*s%s", all, before, words == NULL ? "" : format("%d, ", (*words)++), length, text,
                         after);
            text += length + (text[length] != '\0');
        }
    }
    return all;
}

void emit_step(FILE *out, const struct entry *entry, enum line line, int indent)
{
    (void)fputs(each_line(entry, line, format("%*s", indent, ""), "\n", NULL), out);
}

const char *joined(const char *list, const char *item)
{
    return *list == '\0' ? item : format("%s, %s", list, item);
}

const char *argument_list(const struct entry *entry)
{
    const char *list = "";
    for (int i = 0; i < entry->param_count; i++)
        if (entry->params[i].form->lines[LINE_TYPE] != NULL)
            list = joined(list, entry->params[i].name);
    return list;
}

bool returns_value(const struct entry *entry)
{
    return strcmp(expand(entry, &entry->params[entry->param_count], LINE_TYPE), "void") != 0;
}

const char *result_assignment(const struct entry *entry)
{
    return returns_value(entry) ? format("%s result = ", expand(entry, &entry->params[entry->param_count], LINE_TYPE))
                                : "";
}

void emit_guard(FILE *out, const char *condition, bool opening)
{
    if (condition != NULL)
        (void)fputs(opening ? format("#if %s\n", condition) : "#endif\n", out);
}

static bool is_first_of_its_name(const struct table *table, const struct entry *entry)
{
    const struct entry *first = table->entries;
    while (entry->recorded_as != NULL && first != entry && first != NULL &&
           (is_watched(first) || strcmp(recorded_name(first), entry->recorded_as) != 0))
        first = first->next;
    return entry->recorded_as == NULL || first == entry;
}

static void emit_function_row(FILE *out, const struct entry *entry, const char *name)
{
    (void)fprintf(out, " \\\n    X(%s, \"%s\", %s)", name, entry->descriptor,
                  entry->noreplay == NULL ? "NULL" : format("\"%s\"", entry->noreplay));
}

void emit_functions(FILE *out, const struct table *table)
{
    (void)fputs("/* X(name, descriptor, why it is not replayed or NULL) */\n#define RONDO_FUNCTIONS(X)", out);
    for (const struct entry *entry = table->entries; entry != NULL; entry = entry->next)
        if (!is_watched(entry))
            emit_function_row(out, entry, entry->name);
    (void)fputs("\n\n/* The same, with one row for each name that a trace shows. */\n#define RONDO_FUNCTION_NAMES(X)",
                out);
    for (const struct entry *entry = table->entries; entry != NULL; entry = entry->next)
        if (!is_watched(entry) && is_first_of_its_name(table, entry))
            emit_function_row(out, entry, recorded_name(entry));
    (void)fputc('\n', out);
}

static int by_text(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Writes the rows of struct call_meaning. Sorting rows sorts them by name, as a quote precedes any letter. */
void emit_meanings(FILE *out, const struct table *table)
{
    size_t count = 0;
    for (const struct entry *entry = table->entries; entry != NULL; entry = entry->next)
        count++;
    char **rows = allocate(count * sizeof *rows);
    count = 0;
    for (const struct entry *entry = table->entries; entry != NULL; entry = entry->next)
        if (entry->flags != 0 || entry->stand_in != NULL)
            rows[count++] = format("{\"%s\", %#x, %s},\n", recorded_name(entry), entry->flags,
                                   entry->stand_in == NULL ? "NULL" : format("\"%s\"", entry->stand_in));
    qsort(rows, count, sizeof *rows, by_text);
    for (size_t i = 0; i < count; i++)
        (void)fputs(rows[i], out);
}

static void emit_replayer(FILE *out, const struct entry *entry, const char *prefix)
{
    (void)fprintf(out, "static void %s_%s(struct replay *replay, const rondo_arg *args)\n{\n    (void)args;\n", prefix,
                  entry->name);
    emit_step(out, entry, LINE_PREPARE, 4);
    emit_step(out, entry, LINE_LATE, 4);
    for (int i = 0; entry->fallback != NULL && i < entry->param_count; i++)
        if (entry->params[i].form->lines[LINE_TYPE] != NULL)
            (void)fprintf(out, "    (void)%s;\n", entry->params[i].name);
    const char *callee =
        is_libc(entry) ? recorded_name(entry) : format("(replay->unseen ? P%s : %s)", entry->name, entry->name);
    (void)fprintf(out, "    replay_unlock(replay);\n    %s%s;\n    replay_lock(replay);\n", result_assignment(entry),
                  entry->reissue != NULL ? entry->reissue : format("%s(%s)", callee, argument_list(entry)));
    emit_step(out, entry, LINE_FINISH, 4);
    (void)fputs("}\n", out);
}

/* The calls of HDF5 and PnetCDF are replayed through the calls nested in them. */
static bool has_replayer(const struct entry *entry)
{
    return !is_watched(entry) && !layer_is_library(layer_named(entry->layer));
}

static void emit_replayers(FILE *out, const struct entry *entries, const char *prefix)
{
    for (const struct entry *entry = entries; entry != NULL; entry = entry->next) {
        if (!has_replayer(entry) || entry->noreplay != NULL)
            continue;
        emit_guard(out, entry->only_if, true);
        emit_replayer(out, entry, prefix);
        emit_guard(out, entry->only_if, false);
    }
}

static void emit_replayer_rows(FILE *out, const struct entry *entries, const char *prefix)
{
    for (const struct entry *entry = entries; entry != NULL; entry = entry->next) {
        if (!has_replayer(entry))
            continue;
        emit_guard(out, entry->only_if, true);
        (void)fprintf(out, "    {\"%s\", \"%s\", %s},\n", recorded_name(entry), entry->descriptor,
                      entry->noreplay != NULL ? "NULL" : format("%s_%s", prefix, entry->name));
        emit_guard(out, entry->only_if, false);
    }
}

/* Replay takes the first row that fits, so it reaches a fallback only if this MPI lacks the function. */
void emit_dispatch(FILE *out, const struct table *table)
{
    (void)fputs("#include \"replay/posix/posix_argument_kinds.h\"\n#include \"replay/mpi/mpi_argument_kinds.h\"\n\n",
                out);
    emit_replayers(out, table->entries, "reissue");
    emit_replayers(out, table->fallbacks, "fallback");
    (void)fputs("\nconst struct replayer REPLAYERS[] = {\n", out);
    emit_replayer_rows(out, table->entries, "reissue");
    emit_replayer_rows(out, table->fallbacks, "fallback");
    (void)fputs("    {NULL, NULL, NULL},\n};\n", out);
}
