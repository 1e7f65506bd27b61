#include "wrap/core/config_file.h"

#include "base/bytes.h"

#include <strings.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static char *skip_spaces(char *text)
{
    for (;;) {
        if (starts_with(text, NO_BREAK_SPACE) || starts_with(text, BYTE_ORDER_MARK))
            text += strlen(*text == *NO_BREAK_SPACE ? NO_BREAK_SPACE : BYTE_ORDER_MARK);
        else if (*text != '\0' && (unsigned char)*text <= ' ')
            text++;
        else
            return text;
    }
}

static char *trim(char *text)
{
    text = skip_spaces(text);
    char *end = text;
    while (*skip_spaces(end) != '\0')
        end = skip_spaces(end) + 1;
    *end = '\0';
    return text;
}

/* If quotes enclose the whole value, up to any comment, cuts the value at the closing quote and returns what lies
 * between them. Otherwise returns NULL. */
static char *quoted(char *value)
{
    char *end = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    if (end == NULL || strchr("#;", *skip_spaces(end + 1)) == NULL)
        return NULL;
    *end = '\0';
    return value + 1;
}

/* In UTF-8, these are the three bytes of a character from U+2018 to U+201F. */
static bool is_typographic_quote(const char *text)
{
    return starts_with(text, "\xe2\x80") && (uint8_t)text[2] >= 0x98 && (uint8_t)text[2] <= 0x9f;
}

bool config_has_typographic_quotes(const char *value)
{
    return *value != '/' && strlen(value) >= 3 &&
           (is_typographic_quote(value) || is_typographic_quote(value + strlen(value) - 3));
}

char *config_unquote(char *value)
{
    value = trim(value);
    char *inside = quoted(value);
    return inside != NULL ? inside : value;
}

static char *without_comment(char *value)
{
    char *inside = quoted(value);
    if (inside != NULL)
        return inside;
    for (char *at = value; *at != '\0'; at++)
        if ((*at == '#' || *at == ';') && at > value && (at[-1] == ' ' || at[-1] == '\t'))
            *at-- = '\0';
    return trim(value);
}

static void parse_line(char *line, int number, void (*visit)(int, const char *, const char *))
{
    line = trim(line);
    if (*line == '\0' || strchr("#;[", *line) != NULL)
        return;
    if (strncasecmp(line, "export ", strlen("export ")) == 0)
        line = skip_spaces(line + strlen("export "));
    char *end = line;
    while (*end != '\0' && *end != '=' && *end != ':' && skip_spaces(end) == end)
        end++;
    char *value = skip_spaces(end);
    value = *value == '=' || *value == ':' ? skip_spaces(value + 1) : value;
    value = without_comment(value);
    *end = '\0';
    visit(number, config_unquote(line), value);
}

void config_parse(char *text, void (*visit)(int line, const char *name, const char *value))
{
    for (int number = 1; *text != '\0'; number++) {
        char *end = text + strcspn(text, "\r\n"), *next = end + (*end != '\0') + starts_with(end, "\r\n");
        *end = '\0';
        parse_line(text, number, visit);
        text = next;
    }
}
