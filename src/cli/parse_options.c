/* Parses a subcommand's options and operands with getopt_long(), and looks their values up by name. */
#include "base/command/option_values.h"
#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>

/* Codes from getopt_long(): for an operand, and for the first long option. The latter is above any letter. */
enum { OPERAND = 1, FIRST_LONG = 256 };

static bool append(struct request *request, struct string_list *list, const char *text)
{
    const char **items = (const char **)reallocarray((void *)list->items, list->count + 2, sizeof *items);
    if (items == NULL)
        return set_error(&request->error, "out of memory");
    items[list->count++] = text;
    items[list->count] = NULL;
    list->items = items;
    return true;
}

/* Returns the option's index, or -1 if the subcommand does not have it. */
static int find_option(const struct command *command, const char *name)
{
    for (int i = 0; i < MOST_OPTIONS && command->options[i].name != NULL; i++)
        if (strcmp(command->options[i].name, name) == 0)
            return i;
    return -1;
}

static bool add_map(struct request *request, const char *text)
{
    const char *equals = strchr(text, '=');
    if (equals == NULL || text[1] == '\0')
        return set_error(&request->error, "--map '%s' is not of the form OLD=NEW", text);
    struct path_map *maps = reallocarray(request->maps, request->map_count + 1, sizeof *maps);
    if (maps == NULL)
        return set_error(&request->error, "out of memory");
    maps[request->map_count++] = (struct path_map){text, equals + 1, (size_t)(equals - text)};
    request->maps = maps;
    return true;
}

/* `word` is the option as the user typed it. The value is NULL if it is missing. */
static bool take_option(struct request *request, int index, const char *word, const char *value)
{
    const struct option *option = &request->command->options[index];
    __typeof__(filter_add_ranks) *add_to_filter = strcmp(option->name, "rank") == 0    ? filter_add_ranks
                                                  : strcmp(option->name, "layer") == 0 ? filter_add_layers
                                                  : strcmp(option->name, "file") == 0  ? filter_set_pattern
                                                                                       : NULL;
    if (option->has_arg == no_argument)
        return append(request, &request->values[index], "");
    if (value == NULL || (*value == '\0' && add_to_filter == NULL))
        return set_error(&request->error, "%.*s needs a value", (int)strcspn(word, "="), word);
    if (add_to_filter != NULL)
        return add_to_filter(&request->filter, value, &request->error) &&
               append(request, &request->filter_words, option->name) && append(request, &request->filter_words, value);
    return strcmp(option->name, "map") == 0 ? add_map(request, value) : append(request, &request->values[index], value);
}

static bool take_operand(struct request *request, const char *word)
{
    const struct command *command = request->command;
    if (command->takes == NO_MORE && request->operands.count == command->trace_count)
        return set_error(&request->error, "unexpected argument '%s'; see 'rondo %s --help'", word, command->name);
    return append(request, &request->operands, word);
}

/* Acts on one result of getopt_long(). */
static bool take_code(struct request *request, int code, const char *word)
{
    const struct command *command = request->command;
    bool lacks_value = code == ':';
    code = lacks_value ? optopt : code;
    bool is_output = code == 'o' && (word[2] == '\0' || command->allows_attached_output);
    int index = is_output ? find_option(command, "output") : code - FIRST_LONG;
    request->wants_help = code == 'h';
    if (code == OPERAND)
        return take_operand(request, optarg);
    if (index >= 0)
        return take_option(request, index, word, lacks_value || took_next_option(word) ? NULL : optarg);
    if (code == '?' && (optopt >= FIRST_LONG || optopt == 'h'))
        return set_error(&request->error, "%.*s takes no value", (int)strcspn(word, "="), word);
    return request->wants_help ||
           set_error(&request->error, "unknown option '%s'; see 'rondo %s --help'", word, command->name);
}

bool parse_request(struct request *request)
{
    const struct command *command = request->command;
    struct option options[1 + MOST_OPTIONS + 1] = {{"help", no_argument, NULL, 'h'}};
    for (int i = 0; i < MOST_OPTIONS; i++)
        options[1 + i] = (struct option){command->options[i].name, command->options[i].has_arg, NULL, FIRST_LONG + i};
    /* "+" stops at the first operand. "-" returns each operand in its place, so that options may follow operands. */
    const char *letters = command->takes == COMMAND_LINE ? "+:ho:" : "-:ho:";
    int count = 0;
    while (request->words[count] != NULL)
        count++;
    for (int at = 1, code; (code = getopt_long(count, request->words, letters, options, NULL)) != -1; at = optind) {
        if (!take_code(request, code, request->words[at]))
            return false;
        if (request->wants_help)
            return true;
    }
    for (int at = optind; at < count; at++)
        if (!take_operand(request, request->words[at]))
            return false;
    return request->operands.count >= command->trace_count ||
           set_error(&request->error, "%s needs %s; see 'rondo %s --help'", command->name,
                     command->trace_count == 1 ? "a trace" : "two traces", command->name);
}

const char *const *request_values(const struct request *request, const char *name)
{
    static const char *const NONE[] = {NULL};
    int index = find_option(request->command, name);
    return index < 0 || request->values[index].count == 0 ? NONE : request->values[index].items;
}

const char *request_value(const struct request *request, const char *name)
{
    const char *last = NULL;
    for (const char *const *value = request_values(request, name); *value != NULL; value++)
        last = *value;
    return last;
}

bool request_has(const struct request *request, const char *name)
{
    return request_value(request, name) != NULL;
}

size_t request_number(struct analysis *analysis, const struct request *request, const char *name, size_t otherwise)
{
    const char *text = request_value(request, name);
    char *end;
    if (text == NULL)
        return otherwise;
    long number = strtol(text, &end, 10);
    if (*end != '\0' || number < 1 || number > INT32_MAX)
        analysis_fail(analysis, "--%s '%s' is not a whole number from 1 on", name, text);
    return (size_t)number;
}

void free_request(struct request *request)
{
    for (size_t i = 0; i < MOST_TRACES && request->set.count == 0; i++)
        if (request->traces[i] != NULL)
            rondo_close(request->traces[i]);
    trace_set_close(&request->set);
    filter_free(&request->filter);
    free(request->maps);
    free((void *)request->operands.items);
    free((void *)request->filter_words.items);
    for (size_t i = 0; i < MOST_OPTIONS; i++)
        free((void *)request->values[i].items);
}
