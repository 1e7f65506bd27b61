/* Parses and checks wrappers.def. */
#include "format/schema.h"
#include "gen/table.h"

struct parser {
    struct source source;
    struct table *table;
    const char *layer, *default_result;
};

bool is_libc(const struct entry *entry)
{
    return layer_is_libc(layer_named(entry->layer));
}

bool is_mpi(const struct entry *entry)
{
    return layer_is_mpi(layer_named(entry->layer));
}

bool is_watched(const struct entry *entry)
{
    return strcmp(entry->role, "watch") == 0;
}

static bool needs_value(const struct form *form)
{
    for (enum line line = 0; line < LINES; line++)
        if (form->lines[line] != NULL &&
            (strstr(form->lines[line], "$T") != NULL || strstr(form->lines[line], "$K") != NULL))
            return true;
    return false;
}

/* Cuts "(a, b)" off the end of the text. Returns how many items it has, or -1 if there is none. */
static int take_parenthesised(const struct parser *parser, char *text, const char **items, int most)
{
    char *open = strchr(text, '('), *end = text + strlen(text);
    if (open == NULL)
        return -1;
    if (end[-1] != ')')
        fail(&parser->source, "expected \")\" at the end of \"%s\"", text);
    *open = end[-1] = '\0';
    return split_list(&parser->source, open + 1, items, most);
}

/* FORM[.VALUE][(ARGUMENTS)], or VALUE alone. */
static void parse_kind(const struct parser *parser, char *text, struct param *param)
{
    int arguments = take_parenthesised(parser, text, param->arguments, MOST_ARGUMENTS);
    char *dot = strchr(text, '.');
    if (dot != NULL)
        *dot = '\0';
    const char *name = trim(text), *value = dot != NULL ? trim(dot + 1) : name;
    param->value = find_value(parser->table, value);
    param->form = find_form(parser->table, dot == NULL && param->value != NULL ? "in" : name);
    if (param->form == NULL || (dot != NULL && param->value == NULL))
        fail(&parser->source, "unknown kind \"%s\" for %s", param->form == NULL ? name : value, param->name);
    if (needs_value(param->form) != (param->value != NULL))
        fail(&parser->source, "the kind %s %s", name,
             param->value == NULL ? "needs a value, as in out.int" : "takes no value");
    if ((arguments < 0 ? 0 : arguments) != param->form->arity)
        fail(&parser->source, "the kind %s takes %d arguments", name, param->form->arity);
}

static const struct param *find_param(const struct entry *entry, const char *name)
{
    for (int i = 0; i < entry->param_count; i++)
        if (strcmp(entry->params[i].name, name) == 0)
            return &entry->params[i];
    return NULL;
}

static void parse_param(const struct parser *parser, char *text, struct entry *entry)
{
    struct param *param = &entry->params[entry->param_count];
    param->name = take_word(&text);
    bool is_note = param->name[0] == '.';
    param->name += is_note;
    require_identifier(&parser->source, param->name, "a parameter's name");
    if (find_param(entry, param->name) != NULL)
        fail(&parser->source, "%s has two parameters named %s", entry->name, param->name);
    parse_kind(parser, text, param);
    if (param->form->lines[LINE_OK] != NULL)
        fail(&parser->source, "the kind %s is for results", param->form->name);
    if (is_note != (param->form->lines[LINE_TYPE] == NULL))
        fail(&parser->source, "the kind %s is %sfor notes, which start with a dot", param->form->name,
             is_note ? "not " : "");
    entry->param_count++;
}

static struct target find_target(const struct parser *parser, const char *name)
{
    for (const struct entry *entry = parser->table->entries; entry != NULL; entry = entry->next) {
        if (strcmp(entry->name, name) == 0)
            return (struct target){entry, NULL};
        for (int i = 0; i < entry->alias_count; i++)
            if (strcmp(entry->aliases[i].name, name) == 0)
                return (struct target){entry, &entry->aliases[i]};
    }
    return (struct target){NULL, NULL};
}

static void require_unused(const struct parser *parser, const char *name)
{
    if (find_target(parser, name).entry != NULL)
        fail(&parser->source, "%s is defined twice", name);
}

static struct target parse_real(const struct parser *parser, const char *name)
{
    struct target target = find_target(parser, name);
    if (target.entry == NULL || !is_libc(target.entry))
        fail(&parser->source, "%s is not an earlier call of the C library", name);
    return target;
}

static void parse_alias(const struct parser *parser, char *text, bool is_old, struct entry *entry)
{
    if (entry->alias_count == MOST_ALIASES || !is_libc(entry))
        fail(&parser->source, "only POSIX calls have aliases, at most %d each", MOST_ALIASES);
    struct alias *alias = &entry->aliases[entry->alias_count];
    alias->is_old = is_old;
    char *equals = strchr(text, '=');
    if (equals != NULL) {
        *equals = '\0';
        alias->real = parse_real(parser, trim(equals + 1));
        text = trim(text);
    }
    alias->param_count = take_parenthesised(parser, text, alias->params, MOST_PARAMS);
    alias->name = trim(text);
    require_identifier(&parser->source, alias->name, "an alias");
    require_unused(parser, alias->name);
    for (int i = 0; i < alias->param_count; i++)
        if (strchr(alias->params[i], ' ') == NULL && find_param(entry, alias->params[i]) == NULL)
            fail(&parser->source, "%s has no parameter %s", entry->name, alias->params[i]);
    entry->alias_count++;
}

static bool is_option(const char *text)
{
    static const char *const OPTIONS[] = {"alias",   "old_alias", "hooked_if", "only_if",
                                          "through", "real",      "reissue",   "noreplay"};
    text += strspn(text, " \t");
    for (size_t i = 0; i < COUNT_OF(OPTIONS); i++)
        if (strcspn(text, " \t\r\n") == strlen(OPTIONS[i]) && strncmp(text, OPTIONS[i], strlen(OPTIONS[i])) == 0)
            return true;
    return false;
}

static void parse_option(const struct parser *parser, char *text, struct entry *entry)
{
    if (!is_option(text))
        fail(&parser->source, "parameters must come before the lines that follow them");
    const char *option = take_word(&text);
    if (*text == '\0' || (strpbrk(text, "\"\\") != NULL && strcmp(option, "reissue") != 0))
        fail(&parser->source, "%s needs a value, without quotes or backslashes", option);
    if (strstr(option, "alias") != NULL)
        parse_alias(parser, text, option[0] == 'o', entry);
    else if (strcmp(option, "hooked_if") == 0)
        entry->hooked_if = text;
    else if (strcmp(option, "only_if") == 0)
        entry->only_if = text;
    else if (strcmp(option, "through") == 0)
        entry->through = text;
    else if (strcmp(option, "real") == 0)
        entry->real = parse_real(parser, text);
    else if (strcmp(option, "reissue") == 0)
        entry->reissue = text;
    else
        entry->noreplay = text;
}

/* A note's kind may decide by itself that the call is recorded. */
static bool has_note(const struct entry *entry)
{
    for (int i = 0; i < entry->param_count; i++)
        if (entry->params[i].form->lines[LINE_TYPE] == NULL)
            return true;
    return false;
}

static void describe(const struct parser *parser, struct entry *entry)
{
    int stored = 0;
    entry->descriptor = format("%s %s %s", entry->layer, entry->name, entry->role);
    for (int i = 0; i <= entry->param_count; i++) {
        entry->params[i].first_stored = stored;
        for (char *words = expand(entry, &entry->params[i], LINE_STORED); *words != '\0'; stored++)
            entry->descriptor = format("%s %s", entry->descriptor, take_word(&words));
    }
    struct layout layout;
    if (!layout_parse(slice_of_string(entry->descriptor), &layout))
        fail(&parser->source, "the format cannot store \"%s\": too many parameters or paths", entry->descriptor);
    if (layout_find(&layout, CODING_PEER) >= 0 && layout_find(&layout, CODING_PLACE) < 0)
        fail(&parser->source, "%s has a peer, so its communicator must be of the kind placed", entry->name);
    if (layout_find(&layout, CODING_OFFSET) >= 0 && layout_find(&layout, CODING_OPEN_FILE) < 0)
        fail(&parser->source, "%s has an offset but no file", entry->name);
    if (is_libc(entry) && !is_watched(entry) && layout.name_count == 0 && !has_note(entry))
        fail(&parser->source, "%s has no path or descriptor, so it would never be recorded", entry->name);
}

static void add_entry(struct parser *parser, struct entry *entry)
{
    struct entry **last = &parser->table->entries;
    while (*last != NULL)
        last = &(*last)->next;
    *last = entry;
}

/* The arrow before the result is the one outside parentheses. */
static char *cut_result(char *text)
{
    for (int depth = 0; *text != '\0'; text++) {
        depth += (*text == '(') - (*text == ')');
        if (depth == 0 && text[0] == '-' && text[1] == '>') {
            *text = '\0';
            return trim(text + 2);
        }
    }
    return NULL;
}

static void parse_signature(const struct parser *parser, char *text, struct entry *entry)
{
    char *result = cut_result(text);
    const char *params[MOST_PARAMS];
    int count = split_list(&parser->source, text, params, MOST_PARAMS);
    for (int i = 0; i < count; i++)
        parse_param(parser, format("%s", params[i]), entry);
    entry->params[count].name = "result";
    parse_kind(parser, result != NULL ? result : format("%s", parser->default_result), &entry->params[count]);
    if (entry->params[count].form->lines[LINE_OK] == NULL)
        fail(&parser->source, "the kind %s is not for results", entry->params[count].form->name);
}

static void parse_entry(struct parser *parser, char *text)
{
    int first_line = parser->source.line;
    while (source_continues(&parser->source) && !is_option(parser->source.rest))
        text = format("%s %s", text, trim(source_next(&parser->source)));
    parser->source.blamed = first_line;
    char *colon = strchr(text, ':');
    if (colon == NULL || parser->layer == NULL)
        fail(&parser->source, colon == NULL ? "expected NAME ROLE: PARAMETERS" : "an entry comes before any layer");
    *colon = '\0';

    struct entry *entry = allocate(sizeof *entry);
    *entry = (struct entry){.name = take_word(&text), .layer = parser->layer};
    entry->role = take_word(&text);
    require_identifier(&parser->source, entry->name, "a function's name");
    require_identifier(&parser->source, entry->role, "a role");
    require_unused(parser, entry->name);
    bool has_large_form = strcmp(text, "+c") == 0 && is_mpi(entry);
    if (*text != '\0' && !has_large_form)
        fail(&parser->source, "unexpected \"%s\" after the role", text);
    parse_signature(parser, colon + 1, entry);
    describe(parser, entry);
    add_entry(parser, entry);
    while (source_continues(&parser->source))
        parse_option(parser, source_next(&parser->source), entry);
    if (!has_large_form)
        return;

    struct entry *large = allocate(sizeof *large);
    *large = *entry;
    large->name = format("%s_c", entry->name);
    large->is_large = true;
    large->only_if = "MPI_VERSION >= 4";
    require_unused(parser, large->name);
    describe(parser, large);
    add_entry(parser, large);
}

static void parse_layer(struct parser *parser, char *text)
{
    parser->default_result = cut_result(text);
    parser->layer = trim(text);
    if (parser->default_result == NULL)
        fail(&parser->source, "expected layer NAME -> RESULT");
    if (layer_named(parser->layer) == LAYERS)
        fail(&parser->source, "unknown layer \"%s\"", parser->layer);
}

void parse_wrappers(const char *path, struct table *table)
{
    struct parser parser = {source_open(path), table, NULL, NULL};
    for (char *text; (text = source_next(&parser.source)) != NULL;) {
        if (strncmp(text, "layer ", strlen("layer ")) == 0)
            parse_layer(&parser, text + strlen("layer "));
        else if (strncmp(text, "include ", strlen("include ")) == 0)
            parse_wrappers(source_beside(&parser.source, trim(text + strlen("include "))), table);
        else
            parse_entry(&parser, text);
    }
    if (table->entries == NULL)
        fail(&parser.source, "there are no entries");
}
