#include "wrap/core/config_file.h"

#include "base/bytes.h"

#include <strings.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

static const char *const QUOTES[][2] = {{"\"", "\""}, {"'", "'"}, {"\u201c", "\u201d"}, {"\u2018", "\u2019"}};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static uint8_t *store_character(uint8_t *out, uint32_t code)
{
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (uint8_t)(more == 0 ? code : 0xff80U >> more | code >> 6 * more);
    while (more-- > 0)
        *out++ = (uint8_t)(0x80 | (code >> 6 * more & 0x3f));
    return out;
}

/* The input is moved out of the way first, since a character may grow by half. */
static size_t from_utf16(uint8_t *text, size_t size, bool is_big_endian)
{
    const uint8_t *in = memmove(text + size, text, size);
    uint8_t *out = text;
    for (uint32_t at = 0, high = 0; at + 1 < size; at += 2) {
        uint32_t unit = (uint32_t)in[at + !is_big_endian] << 8 | in[at + is_big_endian];
        if (unit >> 10 == 0xd800 >> 10)
            high = unit & 0x3ff;
        else
            out = store_character(out, unit >> 10 == 0xdc00 >> 10 ? 0x10000 + (high << 10 | (unit & 0x3ff)) : unit);
    }
    return (size_t)(out - text);
}

char *config_decode(char *text, size_t size)
{
    text[size] = '\0';
    bool is_big_endian = size > 1 && (starts_with(text, "\xfe\xff") || (text[0] == '\0' && text[1] != '\0'));
    if (is_big_endian || (size > 1 && (starts_with(text, "\xff\xfe") || text[1] == '\0')))
        size = from_utf16((uint8_t *)text, size, is_big_endian);
    text[size] = '\0';
    return strlen(text) == size ? text : NULL;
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

/* What lies between quotes that enclose the whole value, up to a comment; else NULL. */
static char *quoted(char *value)
{
    for (size_t i = 0; i < COUNT_OF(QUOTES); i++) {
        char *inside = value + strlen(QUOTES[i][0]);
        char *end = starts_with(value, QUOTES[i][0]) ? strstr(inside, QUOTES[i][1]) : NULL;
        if (end != NULL && strchr("#;", *skip_spaces(end + strlen(QUOTES[i][1]))) != NULL) {
            *end = '\0';
            return inside;
        }
    }
    return NULL;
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
