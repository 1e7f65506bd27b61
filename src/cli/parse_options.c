/* Turns a subcommand's words into options and open traces. */
#include "cli/cli.h"
#include "format/spool/journal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const struct option {
    const char *name;
    enum option_bit bit;
} OPTIONS[] = {
    {"--help", OPTION_HELP},       {"-h", OPTION_HELP},           {"--json", OPTION_JSON},
    {"--loops", OPTION_LOOPS},     {"--rank", OPTION_RANK},       {"--layer", OPTION_LAYER},
    {"--file", OPTION_FILE},       {"--map", OPTION_MAP},         {"--libs", OPTION_LIBS},
    {"--cflags", OPTION_CFLAGS},   {"--prefix", OPTION_PREFIX},   {"--reader-libs", OPTION_READER_LIBS},
    {"--version", OPTION_VERSION}, {"--preload", OPTION_PRELOAD}, {"--serial-libs", OPTION_SERIAL_LIBS},
};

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

static bool take_value(struct request *request, enum option_bit bit, const char *value)
{
    if (bit == OPTION_RANK)
        return filter_add_ranks(&request->filter, value, &request->error);
    if (bit == OPTION_LAYER)
        return filter_add_layers(&request->filter, value, &request->error);
    if (bit == OPTION_FILE)
        return filter_set_pattern(&request->filter, value, &request->error);
    return add_map(request, value);
}

static const struct option *find_option(const struct command *command, const char *word, size_t length)
{
    for (const struct option *option = OPTIONS; option < OPTIONS + sizeof OPTIONS / sizeof *OPTIONS; option++)
        if ((option->bit & (command->options | OPTION_HELP)) != 0 && strncmp(option->name, word, length) == 0 &&
            option->name[length] == '\0')
            return option;
    return NULL;
}

/* The index of a setting, or -1. */
static int find_setting(const struct request *request, const char *name, size_t length)
{
    for (int i = 0; i < MOST_OWN_OPTIONS && request->settings[i].name != NULL; i++)
        if (strcspn(request->settings[i].name, "=,") == length && strncmp(request->settings[i].name, name, length) == 0)
            return i;
    return -1;
}

static bool append(struct request *request, const char ***list, size_t *count, const char *text)
{
    const char **longer = (const char **)reallocarray((void *)*list, *count + 2, sizeof *longer);
    if (longer == NULL)
        return set_error(&request->error, "out of memory");
    longer[(*count)++] = text;
    longer[*count] = NULL;
    *list = longer;
    return true;
}

const char *const *request_values(const struct request *request, const char *name)
{
    static const char *const NONE[] = {NULL};
    int index = find_setting(request, name, strlen(name));
    return index < 0 || request->settings[index].count == 0 ? NONE : request->settings[index].values;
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

/* Leaves `*at` on the option's last word. */
static bool take_option(const struct command *command, struct request *request, char ***at)
{
    const char *word = **at, *equals = strchrnul(word, '=');
    int length = (int)(equals - word);
    int own = strcmp(word, "-o") == 0 ? find_setting(request, "output", strlen("output"))
              : word[1] == '-'        ? find_setting(request, word + 2, (size_t)length - 2)
                                      : -1;
    struct setting *setting = own < 0 ? NULL : &request->settings[own];
    const struct option *option = find_option(command, word, (size_t)length);
    if (option == NULL && setting == NULL)
        return set_error(&request->error, "unknown option '%s'; see 'rondo %s --help'", word, command->name);
    bool has_value = setting != NULL ? setting->name[strcspn(setting->name, "=,")] == '='
                                     : (option->bit & (OPTION_FILTERS | OPTION_MAP)) != 0;
    if (!has_value && *equals != '\0')
        return set_error(&request->error, "%.*s takes no value", length, word);
    const char *value = !has_value ? "" : *equals == '=' ? equals + 1 : *++*at;
    if (value == NULL || (has_value && setting != NULL && *value == '\0'))
        return set_error(&request->error, "%.*s needs a value", length, word);
    if (setting != NULL)
        return append(request, &setting->values, &setting->count, value);
    request->options |= option->bit;
    return !has_value || take_value(request, option->bit, value);
}

bool parse_request(const struct command *command, struct request *request)
{
    struct setting *setting = request->settings;
    for (const char *name = command->own_options; name != NULL;
         name = strchr(name, ',') == NULL ? NULL : strchr(name, ',') + 1)
        setting++->name = name;
    bool options_end = false;
    for (char **at = request->words + 1; *at != NULL && (request->options & OPTION_HELP) == 0; at++) {
        if (!options_end && strcmp(*at, "--") == 0) {
            options_end = true;
        } else if (!options_end && (*at)[0] == '-' && (*at)[1] != '\0') {
            if (!take_option(command, request, &at))
                return false;
        } else if (command->takes != ANY_OPERANDS &&
                   request->operand_count == command->trace_count + (command->takes == ANOTHER_TRACE)) {
            return set_error(&request->error, "unexpected argument '%s'; see 'rondo %s --help'", *at, command->name);
        } else if (!append(request, &request->paths, &request->operand_count, *at)) {
            return false;
        }
    }
    return request->operand_count >= command->trace_count || (request->options & OPTION_HELP) != 0 ||
           set_error(&request->error, "%s needs %s; see 'rondo %s --help'", command->name,
                     command->trace_count == 1 ? "a trace" : "two traces", command->name);
}

bool open_traces(const struct command *command, struct request *request)
{
    for (size_t i = 0; i < (command->takes == ANY_OPERANDS ? command->trace_count : request->operand_count); i++) {
        request->traces[i] = rondo_open(request->paths[i], &request->error);
        if (request->traces[i] == NULL || !filter_fits(&request->filter, request->traces[i], &request->error))
            return false;
        if (request->parallel.rank != 0)
            continue;
        rondo_error warning;
        if (rondo_warning(request->traces[i], request->paths[i], &warning))
            (void)fprintf(stderr, "rondo: %s\n", warning.message);
        if (rondo_trace_info(request->traces[i])->is_partial && command != &INFO_COMMAND)
            fputs("rondo: this trace is partial; 'rondo info' says where its ranks stopped\n", stderr);
        double lossy = rondo_trace_info(request->traces[i])->lossy_percent;
        if (lossy > 0 && command != &INFO_COMMAND)
            (void)fprintf(stderr, "rondo: this trace's trip counts and sizes may be rounded by up to %g%%\n", lossy);
    }
    return true;
}

void free_request(struct request *request)
{
    for (size_t i = 0; i < MOST_TRACES; i++)
        if (request->traces[i] != NULL)
            rondo_close(request->traces[i]);
    filter_free(&request->filter);
    free(request->maps);
    free((void *)request->paths);
    for (size_t i = 0; i < MOST_OWN_OPTIONS; i++)
        free((void *)request->settings[i].values);
}
