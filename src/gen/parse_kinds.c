/* Parses kinds.def, and fills in its forms for a parameter. */
#include "format/descriptor.h"
#include "gen/parsed_definitions.h"

#include <stdlib.h>

static const char *const LINE_NAMES[LINES] = {"type",  "ok",      "variadic", "stored",  "own",    "same",   "holds",
                                              "gives", "moves",   "enter",    "bypass",  "unseen", "before", "track",
                                              "put",   "release", "after",    "prepare", "late",   "finish"};

const struct form *find_form(const struct table *table, const char *name)
{
    const struct form *form = table->forms;
    while (form != NULL && strcmp(form->name, name) != 0)
        form = form->next;
    return form;
}

const struct value *find_value(const struct table *table, const char *name)
{
    const struct value *value = table->values;
    while (value != NULL && strcmp(value->name, name) != 0)
        value = value->next;
    return value;
}

static const char *take_new_name(const struct source *source, const struct table *table, char **text)
{
    const char *name = take_word(text);
    require_identifier(source, name, "a name");
    if (find_form(table, name) != NULL || find_value(table, name) != NULL)
        fail(source, "%s is defined twice", name);
    return name;
}

static void parse_value(const struct source *source, struct table *table, char *text)
{
    struct value *value = allocate(sizeof *value);
    value->name = take_new_name(source, table, &text);
    value->stored = take_word(&text);
    if (kind_named(slice_of_string(value->stored)) == NULL)
        fail(source, "the format has no kind \"%s\"", value->stored);
    char *bar = strchr(text, '|');
    if (bar != NULL)
        *bar = '\0';
    value->type = trim(text);
    value->large_type = bar == NULL ? value->type : trim(bar + 1);
    if (*value->type == '\0')
        fail(source, "the value %s has no type", value->name);
    value->next = table->values;
    table->values = value;
}

static void parse_form_line(const struct source *source, struct form *form, char *text)
{
    const char *name = take_word(&text);
    enum line line = 0;
    while (line < LINES && strcmp(name, LINE_NAMES[line]) != 0)
        line++;
    if (line == LINES || (line < LINE_STORED && form->lines[line] != NULL))
        fail(source, "\"%s\" is unknown here, or given twice", name);
    for (const char *at = text; (at = strchr(at, '$')) != NULL; at++)
        if (at[1] == '\0' || (strchr("NTKABCDE", at[1]) == NULL && (at[1] < '1' || at[1] > '0' + form->arity)))
            fail(source, "the form %s has no variable %.2s", form->name, at);
    form->lines[line] = form->lines[line] == NULL ? text : format("%s\n%s", form->lines[line], text);
}

static void parse_form(struct source *source, struct table *table, char *text)
{
    struct form *form = allocate(sizeof *form);
    form->name = take_new_name(source, table, &text);
    form->arity = (int)strtol(text, &text, 10);
    if (*text != '\0' || form->arity < 0 || form->arity > MOST_ARGUMENTS)
        fail(source, "a form takes from 0 to %d arguments", MOST_ARGUMENTS);
    while (source_continues(source))
        parse_form_line(source, form, source_next(source));
    form->next = table->forms;
    table->forms = form;
}

void parse_kinds(const char *path, struct table *table)
{
    struct source source = source_open(path);
    for (char *text; (text = source_next(&source)) != NULL;) {
        const char *keyword = take_word(&text);
        if (strcmp(keyword, "value") == 0)
            parse_value(&source, table, text);
        else if (strcmp(keyword, "form") == 0)
            parse_form(&source, table, text);
        else if (strcmp(keyword, "include") == 0)
            parse_kinds(source_beside(&source, text), table);
        else
            fail(&source, "expected value or form, found \"%s\"", keyword);
    }
}

static const char *variable(const struct entry *entry, const struct param *param, char letter)
{
    switch (letter) {
    case 'N':
        return param->name;
    case 'T':
        return entry->flags & CALL_LARGE_COUNT ? param->value->large_type : param->value->type;
    case 'K':
        return param->value->stored;
    case 'A':
    case 'B':
    case 'C':
    case 'D':
    case 'E':
        return format("args[%d]", param->first_stored + letter - 'A');
    default:
        return param->arguments[letter - '1'];
    }
}

char *expand(const struct entry *entry, const struct param *param, enum line line)
{
    const char *text = param->form->lines[line] != NULL ? param->form->lines[line] : "";
    char *result = format("%s", "");
    for (const char *mark; (mark = strchr(text, '$')) != NULL; text = mark + 2)
        result = format("%s%.*s%s", result, (int)(mark - text), text, variable(entry, param, mark[1]));
    return format("%s%s", result, text);
}
