/* Parses the lines that follow an entry of wrappers.def: its aliases and options. */
#include "base/bytes.h"
#include "gen/parsed_definitions.h"

#include <stdlib.h>

const struct param *find_param(const struct entry *entry, const char *name)
{
    for (int i = 0; i < entry->param_count; i++)
        if (strcmp(entry->params[i].name, name) == 0)
            return &entry->params[i];
    return NULL;
}

struct target find_target(const struct table *table, const char *name)
{
    for (const struct entry *entry = table->entries; entry != NULL; entry = entry->next) {
        if (strcmp(entry->name, name) == 0)
            return (struct target){entry, NULL};
        for (int i = 0; i < entry->alias_count; i++)
            if (strcmp(entry->aliases[i].name, name) == 0)
                return (struct target){entry, &entry->aliases[i]};
    }
    return (struct target){NULL, NULL};
}

void require_unused(const struct source *source, const struct table *table, const char *name)
{
    if (find_target(table, name).entry != NULL)
        fail(source, "%s is defined twice", name);
}

static struct target earlier_call(const struct source *source, const struct table *table, const char *name)
{
    struct target target = find_target(table, name);
    if (target.entry == NULL || !is_libc(target.entry))
        fail(source, "%s is not an earlier call of the C library", name);
    return target;
}

/* Cuts the text at the mark and returns what followed it, or NULL if the mark is not there. */
static char *cut_at(char *text, const char *mark)
{
    char *at = strstr(text, mark);
    if (at == NULL)
        return NULL;
    *at = '\0';
    return trim(at + strlen(mark));
}

static int parse_glibc_version(const struct source *source, const char *text)
{
    size_t length = strlen(text);
    if (length != strlen("2.28") || strncmp(text, "2.", 2) != 0 || strspn(text + 2, "0123456789") != length - 2)
        fail(source, "%s is not a version of glibc, such as 2.34", text);
    return (int)strtol(text + 2, NULL, 10);
}

/* NAME [(PARAMETER, ...)] [= REAL] [since VERSION] */
static struct alias *parse_alias(const struct source *source, const struct table *table, char *text,
                                 struct entry *entry)
{
    if (entry->alias_count == MOST_ALIASES || !is_libc(entry))
        fail(source, "only POSIX calls have aliases, at most %d each", MOST_ALIASES);
    struct alias *alias = &entry->aliases[entry->alias_count];
    const char *since = cut_at(text, " since ");
    alias->since = since == NULL ? 0 : parse_glibc_version(source, since);
    const char *real = cut_at(text, "=");
    if (real != NULL)
        alias->real = earlier_call(source, table, real);
    text = trim(text);
    alias->param_count = take_parenthesised(source, text, alias->params, MOST_PARAMS);
    alias->name = trim(text);
    require_identifier(source, alias->name, "an alias");
    require_unused(source, table, alias->name);
    for (int i = 0; i < alias->param_count; i++)
        if (strchr(alias->params[i], ' ') == NULL && find_param(entry, alias->params[i]) == NULL)
            fail(source, "%s has no parameter %s", entry->name, alias->params[i]);
    entry->alias_count++;
    return alias;
}

bool is_option(const char *text)
{
    text += strspn(text, " \t");
    return is_among(format("%.*s", (int)strcspn(text, " \t\r\n"), text),
                    " alias old_alias since only_if unwrapped through real case_of noted_as reissue "
                    "noreplay recorded_as stand_in fallback ");
}

static void record_as(const struct source *source, struct entry *entry, const char *name)
{
    require_identifier(source, name, "a function's name");
    const char *rest = entry->descriptor + strlen(entry->layer) + 1 + strlen(recorded_name(entry));
    entry->descriptor = format("%s %s%s", entry->layer, name, rest);
    entry->recorded_as = name;
}

void parse_option(const struct source *source, const struct table *table, char *text, struct entry *entry)
{
    if (!is_option(text))
        fail(source, "parameters must come before the lines that follow them");
    const char *option = take_word(&text);
    if (*text == '\0' || (strpbrk(text, "\"\\") != NULL && strcmp(option, "reissue") != 0))
        fail(source, "%s needs a value, without quotes or backslashes", option);
    if (strcmp(option, "alias") == 0) {
        parse_alias(source, table, text, entry);
    } else if (strcmp(option, "old_alias") == 0) {
        parse_alias(source, table, text, entry)->is_old = true;
    } else if (strcmp(option, "since") == 0) {
        entry->since = parse_glibc_version(source, text);
    } else if (strcmp(option, "only_if") == 0) {
        entry->only_if = text;
    } else if (strcmp(option, "unwrapped") == 0) {
        entry->is_unwrapped = true;
    } else if (strcmp(option, "through") == 0) {
        entry->through = text;
    } else if (strcmp(option, "real") == 0) {
        entry->real = earlier_call(source, table, text);
    } else if (strcmp(option, "case_of") == 0) {
        entry->case_of = earlier_call(source, table, take_word(&text)).entry;
        entry->real = (struct target){entry->case_of, NULL};
        entry->case_if = text;
        record_as(source, entry, entry->case_of->name);
    } else if (strcmp(option, "recorded_as") == 0) {
        record_as(source, entry, text);
    } else if (strcmp(option, "noted_as") == 0) {
        entry->is_noted = true;
        record_as(source, entry, text);
    } else if (strcmp(option, "stand_in") == 0) {
        if (find_target(table, text).entry == NULL)
            fail(source, "%s is not an earlier call", text);
        entry->stand_in = text;
    } else if (strcmp(option, "fallback") == 0) {
        entry->fallback = text;
    } else if (strcmp(option, "reissue") == 0) {
        entry->reissue = text;
    } else {
        entry->noreplay = text;
    }
}
