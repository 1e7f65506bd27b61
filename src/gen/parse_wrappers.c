/* Parses and checks wrappers.def. */
#include "format/descriptor.h"
#include "gen/parsed_definitions.h"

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

bool has_entry_points(const struct entry *entry)
{
    return is_libc(entry) && !entry->is_noted && entry->case_of == NULL;
}

const char *recorded_name(const struct entry *entry)
{
    return entry->recorded_as != NULL ? entry->recorded_as : entry->name;
}

static bool needs_value(const struct form *form)
{
    for (enum line line = 0; line < LINES; line++)
        if (form->lines[line] != NULL &&
            (strstr(form->lines[line], "$T") != NULL || strstr(form->lines[line], "$K") != NULL))
            return true;
    return false;
}

/* FORM[.VALUE][(ARGUMENTS)], or VALUE alone. */
static void parse_kind(const struct parser *parser, char *text, struct param *param)
{
    int arguments = take_parenthesised(&parser->source, text, param->arguments, MOST_ARGUMENTS);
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

static void parse_param(const struct parser *parser, char *text, struct entry *entry)
{
    if (entry->param_count == MOST_PARAMS)
        fail(&parser->source, "%s has more than %d parameters", entry->name, MOST_PARAMS);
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

static void add_fallback(struct table *table, const struct entry *entry)
{
    struct entry *copy = allocate(sizeof *copy);
    *copy = *entry;
    copy->reissue = entry->fallback;
    copy->next = table->fallbacks;
    table->fallbacks = copy;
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

static void copy_params(const struct parser *parser, const char *name, struct entry *entry)
{
    const struct entry *model = find_target(parser->table, name).entry;
    if (model == NULL || entry->param_count > 0)
        fail(&parser->source, "like must come first and name an earlier entry, not %s", name);
    memcpy(entry->params, model->params, (size_t)model->param_count * sizeof *entry->params);
    entry->param_count = model->param_count;
}

static void parse_signature(const struct parser *parser, char *text, struct entry *entry)
{
    char *result = cut_result(text);
    const char *params[MOST_PARAMS];
    int count = split_list(&parser->source, text, params, MOST_PARAMS);
    for (int i = 0; i < count; i++) {
        if (strncmp(params[i], "like ", strlen("like ")) == 0)
            copy_params(parser, params[i] + strlen("like "), entry);
        else
            parse_param(parser, format("%s", params[i]), entry);
    }
    count = entry->param_count;
    entry->params[count].name = "result";
    parse_kind(parser, result != NULL ? result : format("%s", parser->default_result), &entry->params[count]);
    if (entry->params[count].form->lines[LINE_OK] == NULL)
        fail(&parser->source, "the kind %s is not for results", entry->params[count].form->name);
}

static unsigned flag_named(const struct parser *parser, const char *word)
{
#define AS_TEXT(name) #name,
    static const char *const NAMES[] = {CALL_FLAGS(AS_TEXT)};
    for (unsigned i = 0; i < CALL_FLAG_COUNT; i++)
        if (strcasecmp(word, NAMES[i]) == 0)
            return 1U << i;
    fail(&parser->source, "unknown flag \"%s\"; src/format/call_flags.h lists them", word);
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
    require_unused(&parser->source, parser->table, entry->name);
    bool has_large_form = false;
    entry->flags = strcmp(entry->role, "collective") == 0 ? CALL_COLLECTIVE : 0;
    while (*text != '\0') {
        const char *word = take_word(&text);
        if (strcmp(word, "+c") == 0 && is_mpi(entry))
            has_large_form = true;
        else
            entry->flags |= flag_named(parser, word);
    }
    parse_signature(parser, colon + 1, entry);
    describe(parser, entry);
    add_entry(parser, entry);
    while (source_continues(&parser->source))
        parse_option(&parser->source, parser->table, source_next(&parser->source), entry);
    if (is_mpi(entry) && (entry->fallback != NULL || entry->noreplay != NULL))
        add_fallback(parser->table, entry);
    if (!has_large_form)
        return;

    struct entry *large = allocate(sizeof *large);
    *large = *entry;
    large->name = format("%s_c", entry->name);
    large->flags |= CALL_LARGE_COUNT;
    large->stand_in = entry->name;
    large->only_if = "MPI_VERSION >= 4";
    require_unused(&parser->source, parser->table, large->name);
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
        else
            parse_entry(&parser, text);
    }
    if (table->entries == NULL)
        fail(&parser.source, "there are no entries");
}
