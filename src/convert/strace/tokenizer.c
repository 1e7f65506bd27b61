#include "convert/strace/tokenizer.h"

const char NO_FILE[] = "";

static int digit_value(char letter)
{
    return is_digit(letter)                                   ? letter - '0'
           : (letter | 0x20) >= 'a' && (letter | 0x20) <= 'f' ? (letter | 0x20) - 87
                                                              : 16;
}

char *scan_number(char *at, int64_t *number)
{
    bool is_negative = *at == '-';
    at += is_negative;
    if (!is_digit(*at))
        return NULL;
    int base = at[0] != '0' ? 10 : at[1] == 'x' ? 16 : 8;
    uint64_t value = 0;
    for (at += base == 16 ? 2 : 0; digit_value(*at) < base; at++)
        value = value * (uint64_t)base + (uint64_t)digit_value(*at);
    *number = (int64_t)(is_negative ? -value : value);
    return at;
}

char *scan_seconds(char *at, int64_t *time, bool *has_fraction)
{
    /* Leaves room to add two such times. */
    static const int64_t MOST_SECONDS = 4000000000;
    int64_t seconds = 0, nanoseconds = 0, unit = 1000000000;
    if (!is_digit(*at))
        return NULL;
    for (; is_digit(*at); at++)
        if ((seconds = seconds * 10 + (*at - '0')) > MOST_SECONDS)
            return NULL;
    *has_fraction = at[0] == '.' && is_digit(at[1]);
    for (at += *has_fraction; is_digit(*at); at++)
        nanoseconds += (*at - '0') * (unit /= 10);
    *time = seconds * 1000000000 + nanoseconds;
    return at;
}

static const char *take_escape(const char *at, char *out)
{
    static const char LETTERS[] = "ntrfv", MEANINGS[] = "\n\t\r\f\v";
    int base = *at == 'x' ? 16 : 8, value = 0;
    const char *digits = at + (base == 16), *end = digits, *letter = strchr(LETTERS, *at);
    for (; end < digits + (base == 16 ? 2 : 3) && digit_value(*end) < base; end++)
        value = value * base + digit_value(*end);
    *out = (char)(end > digits ? value : letter != NULL ? MEANINGS[letter - LETTERS] : *at);
    return end > digits ? end : at + 1;
}

/* Unescapes a text in place, and returns its new end, where it puts a zero byte. The byte at `end` must not be a digit.
 */
static char *unescape(char *text, char *end)
{
    char *out = memchr(text, '\\', (size_t)(end - text));
    for (const char *at = out; at != NULL && at < end; out++) {
        if (*at == '\\' && at + 1 < end)
            at = take_escape(at + 1, out);
        else
            *out = *at++;
    }
    end = out != NULL ? out : end;
    *end = '\0';
    return end;
}

/* `at` is the position after the opening quote. */
static char *closing_quote(char *at)
{
    for (; *at != '"'; at++) {
        at += *at == '\\';
        if (*at == '\0')
            return NULL;
    }
    return at;
}

char *scan_string(char *at, const char **text)
{
    char *end = *at == '"' ? closing_quote(at + 1) : NULL;
    if (end == NULL)
        return NULL;
    unescape(at + 1, end);
    *text = at + 1;
    return end + 1;
}

/* Finds the '>' that ends a descriptor's path. That need not be the first: a socket's description holds "->", and older
 * releases of strace do not escape a '>' in a path. */
static char *closing_angle(char *start)
{
    for (char *at = start; (at = strchr(at + 1, '>')) != NULL;)
        if ((at[-1] != '-' || start[1] == '/') && (strchr(",) ]}", at[1]) != NULL || scan_literal(at + 1, "(deleted)")))
            return at;
    return NULL;
}

char *scan_path_of_descriptor(char *at, const char **path)
{
    static const char DELETED[] = " (deleted)";
    /* -X verbose names the number in a comment. */
    if (at[0] == ' ' && at[1] == '/' && at[2] == '*' && strstr(at, "*/<") != NULL &&
        strstr(at, "*/<") == strstr(at, "*/"))
        at = strstr(at, "*/<") + 2;
    *path = NULL;
    if (*at != '<')
        return at;
    char *close = closing_angle(at), *text = at + 1;
    if (close == NULL)
        return NULL;
    char *after = scan_literal(close + 1, DELETED + 1);
    bool is_device = close[-1] == '>' && (memmem(text, (size_t)(close - text), "<char ", strlen("<char ")) != NULL ||
                                          memmem(text, (size_t)(close - text), "<block ", strlen("<block ")) != NULL);
    char *end = unescape(text, close), *suffix = end - smaller(strlen(DELETED), (size_t)(end - text));
    if (after == NULL && *suffix == ' ' && strcmp(suffix, DELETED) == 0)
        *suffix = '\0';
    *path = *text == '/' && !is_device && scan_literal(text, "/memfd:") == NULL ? text : NO_FILE;
    return after != NULL ? after : close + 1;
}

char *scan_past_item(char *at)
{
    for (size_t depth = 0; at != NULL; at = at == NULL ? NULL : at + 1) {
        switch (*at) {
        case '\0':
            return NULL;
        case '"':
            at = closing_quote(at + 1);
            break;
        case '<':
            at = at[1] == '/' ? closing_angle(at) : at;
            break;
        case '(':
        case '[':
        case '{':
            depth++;
            break;
        case ')':
        case ']':
        case '}':
            if (depth-- == 0)
                return at;
            break;
        case ',':
            if (depth == 0)
                return at;
            break;
        default:
            break;
        }
    }
    return NULL;
}
