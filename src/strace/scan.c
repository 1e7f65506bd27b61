#include "strace/scan.h"

#include "format/constants.h"

#include <fcntl.h>
#include <unistd.h>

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

/* The byte at `end` is no digit. Returns the new end, which it makes a zero byte. */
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

/* From after the opening quote. */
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

/* A socket's description holds "->", and older releases leave a '>' in a path as it is. */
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

static bool is_word(const char *name, const char *word, size_t length)
{
    size_t same = 0;
    while (same < length && name[same] == word[same])
        same++;
    return same == length && name[length] == '\0';
}

/* For parameters that a trace keeps as plain numbers. These are the same on every Linux. */
static int64_t plain_value(const char *word, size_t length)
{
    static const struct {
        const char *name;
        int64_t value;
    } VALUES[] = {
        /* clang-format off */
        {"X_OK", 1}, {"W_OK", 2}, {"R_OK", 4}, {"FD_CLOEXEC", 1}, {"CLOSE_RANGE_CLOEXEC", 4}, {"CLONE_THREAD", 0x10000},
        {"S_IFIFO", 0010000}, {"S_IFCHR", 0020000}, {"S_IFDIR", 0040000}, {"S_IFBLK", 0060000}, {"S_IFREG", 0100000},
        {"S_IFLNK", 0120000}, {"S_IFSOCK", 0140000}, {"S_ISUID", 04000}, {"S_ISGID", 02000}, {"S_ISVTX", 01000},
        {"STATX_TYPE", 1}, {"STATX_MODE", 2}, {"STATX_NLINK", 4}, {"STATX_UID", 8}, {"STATX_GID", 0x10},
        {"STATX_ATIME", 0x20}, {"STATX_MTIME", 0x40}, {"STATX_CTIME", 0x80}, {"STATX_INO", 0x100}, {"STATX_SIZE", 0x200},
        {"STATX_BLOCKS", 0x400}, {"STATX_BASIC_STATS", 0x7ff}, {"STATX_BTIME", 0x800}, {"STATX_ALL", 0xfff},
        {"STATX_MNT_ID", 0x1000}, {"SYNC_FILE_RANGE_WAIT_BEFORE", 1}, {"SYNC_FILE_RANGE_WRITE", 2},
        {"SYNC_FILE_RANGE_WAIT_AFTER", 4}, {"SPLICE_F_MOVE", 1}, {"SPLICE_F_NONBLOCK", 2}, {"SPLICE_F_MORE", 4},
        /* clang-format on */
    };
    for (size_t i = 0; i < COUNT_OF(VALUES); i++)
        if (is_word(VALUES[i].name, word, length))
            return VALUES[i].value;
    return 0;
}

static int64_t code_of_word(const struct kind *kind, const char *word, size_t length)
{
    if (kind == NULL)
        return plain_value(word, length);
    for (size_t i = 0; i < kind->constant_count; i++)
        if (is_word(kind->constants[i], word, length))
            return kind->coding == CODING_FLAGS ? (int64_t)1 << i : -1 - (int64_t)i;
    return 0;
}

static int64_t code_of_number(const struct kind *kind, int64_t number)
{
    if (kind == NULL)
        return number;
    if (strcmp(kind->name, "oflags") == 0)
        return flags_encode(CONSTANTS(OPEN_FLAGS), (int)number);
    if (strcmp(kind->name, "whence") == 0)
        return named_encode(CONSTANTS(WHENCE_CONSTANTS), number);
    if (strcmp(kind->name, "command") == 0)
        return named_encode(CONSTANTS(COMMAND_CONSTANTS), number);
    return kind->coding == CODING_FLAGS ? (int64_t)((uint64_t)number << UNNAMED_FLAG_SHIFT) : number & INT32_MAX;
}

char *scan_constants(char *at, const struct kind *kind, int64_t *code)
{
    for (*code = 0;; at++) {
        int64_t number;
        char *end = scan_number(at, &number);
        if (end != NULL) {
            *code |= code_of_number(kind, number);
        } else {
            for (end = at; is_in_name(*end);)
                end++;
            if (end == at)
                return NULL;
            *code |= code_of_word(kind, at, (size_t)(end - at));
        }
        at = end;
        if (*at != '|')
            return at;
    }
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
