#include "convert/strace/log_line.h"

#include "convert/strace/parse_constants.h"
#include "convert/strace/tokenizer.h"
#include "format/process_table.h"

static const int64_t SECOND = 1000000000;
/* The start of strace's message that a process "runs in 32 bit mode". */
static const char PERSONALITY[] = "[ Process PID=";

void line_clear(struct line *line)
{
    memset(line->values, 0, sizeof line->values);
    memset((void *)line->texts, 0, sizeof line->texts);
    line->given = 0;
    line->piece_count = 0;
    line->duration = 0;
    line->has_duration = false;
}

/* -Y puts the program's name after a pid. */
static char *take_pid(struct line *line, char *at)
{
    enum { MOST_PID_DIGITS = 8 };
    char *inner = *at == '[' ? scan_literal(at, "[pid ") : NULL, *digits = inner != NULL ? scan_spaces(inner) : at;
    char *end = digits;
    int64_t pid = 0;
    for (; is_digit(*end) && end < digits + MOST_PID_DIGITS; end++)
        pid = pid * 10 + (*end - '0');
    if (end > digits && *end == '<' && strchr(end, '>') != NULL)
        end = strchr(end, '>') + 1;
    if (end == digits || *end != (inner != NULL ? ']' : ' '))
        return at;
    line->pid = pid;
    return scan_spaces(end + 1);
}

static int64_t two_digits(const char *at)
{
    return (at[0] - '0') * 10 + (at[1] - '0');
}

static char *take_time(struct line *line, char *at)
{
    static const int64_t SHORTEST_SINCE_1970 = 100000000;
    if (!is_digit(*at))
        return at;
    bool is_of_day = is_digit(at[1]) && at[2] == ':' && is_digit(at[3]) && is_digit(at[4]) && at[5] == ':';
    int64_t minutes = is_of_day ? two_digits(at) * 60 + two_digits(at + 3) : 0;
    at = scan_seconds(at + (is_of_day ? strlen("00:00:") : 0), &line->time, &line->has_fraction);
    if (at == NULL || *at != ' ' || (is_of_day && line->time > 61 * SECOND))
        return NULL;
    line->clock = is_of_day                                   ? CLOCK_OF_DAY
                  : line->time < SHORTEST_SINCE_1970 * SECOND ? CLOCK_RELATIVE
                                                              : CLOCK_SINCE_1970;
    line->time += minutes * 60 * SECOND;
    return scan_spaces(at);
}

/* Skips the fields that strace adds for -n, for -i, and for -r together with -t. */
static char *skip_notes(char *at)
{
    while (at != NULL && ((*at == '[' && scan_literal(at, PERSONALITY) == NULL) || (at[0] == '(' && at[1] == '+'))) {
        at = strchr(at, *at == '[' ? ']' : ')');
        at = at == NULL ? NULL : scan_spaces(at + 1);
    }
    return at;
}

static void take_duration(struct line *line, char *rest, const char *end)
{
    bool has_fraction;
    char *angle = end > rest && end[-1] == '>' ? memrchr(rest, '<', (size_t)(end - rest)) : NULL;
    line->has_duration = angle != NULL && scan_seconds(angle + 1, &line->duration, &has_fraction) == end - 1;
    line->duration = line->has_duration ? line->duration : 0;
}

/* Returns one of the ENDING_ values. */
static int64_t ending_of_status(char *digits)
{
    int64_t status;
    return scan_number(digits, &status) != NULL ? ENDING_EXIT + (uint8_t)status : ENDING_UNSEEN_STATUS;
}

enum line_kind line_parse_call(struct line *line, char *text, char *end)
{
    char *at = line_parse_arguments(line, text);
    at = at == NULL ? NULL : scan_literal(scan_spaces(at), "= ");
    if (at == NULL)
        return LINE_UNREADABLE;
    if (*at == '?' && line->syscall->sort == S_EXIT) {
        line_set(line, D_RESULT, ending_of_status(text));
        return LINE_EXIT;
    }
    if (*at == '?')
        return scan_literal(at, "? ERESTART") ? LINE_IDLE : LINE_NO_RETURN;
    line_set(line, D_RESULT, 0);
    at = scan_number(at, &line->values[D_RESULT]);
    /* After a fork's result, the angle brackets hold a program's name instead of a path. */
    at = at == NULL ? NULL : scan_path_of_descriptor(at, &line->texts[D_RESULT]);
    if (at == NULL || (*at != ' ' && *at != '\0'))
        return LINE_UNREADABLE;
    if (line->values[D_RESULT] == -1) {
        line_set(line, D_ERROR, scan_error(scan_spaces(at)));
        if (line->values[D_ERROR] == 0)
            return LINE_UNREADABLE;
    } else if (line->syscall->sort == S_SEEK && line_has(line, D_OUT_OFFSET)) {
        /* _llseek returns 0, and the new position through a pointer. */
        line->values[D_RESULT] = line->values[D_OUT_OFFSET];
        if (line->values[D_RESULT] < 0)
            return LINE_UNREADABLE;
    }
    take_duration(line, at, end);
    return LINE_CALL;
}

/* Returns where "<unfinished ...>", "<detached ...>" or "<pid changed to 1 ...>" begins, or NULL. */
static char *interruption(char *text, const char *end)
{
    static const char DOTS[] = " ...>";
    bool has_dots = (size_t)(end - text) >= strlen(DOTS) && end[-2] == '.' && strcmp(end - strlen(DOTS), DOTS) == 0;
    char *angle = has_dots ? memrchr(text, '<', (size_t)(end - text)) : NULL;
    return angle == NULL ? NULL : angle - (angle > text && angle[-1] == ' ');
}

static bool has_result(const char *text, const char *end)
{
    for (const char *at = end; (at = memrchr(text, '=', (size_t)(at - text))) != NULL;)
        if (at > text && at[-1] == ' ' && at[1] == ' ')
            return true;
    return false;
}

/* The names are those of the signals that commonly end a process, by number. */
static int64_t ending_in(char *at)
{
    static const char *const SIGNALS[] = {"HUP",  "INT",  "QUIT", "ILL",  "TRAP", "ABRT", "BUS", "FPE",
                                          "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM", "TERM"};
    char *status = scan_literal(at, "+++ exited with "), *signal = scan_literal(at, "+++ killed by SIG");
    if (status != NULL)
        return ending_of_status(status);
    for (size_t i = 0; signal != NULL && i < COUNT_OF(SIGNALS); i++)
        if (strncmp(signal, SIGNALS[i], strlen(SIGNALS[i])) == 0)
            return ENDING_SIGNAL + 1 + (int64_t)i;
    return ENDING_UNSEEN_STATUS;
}

static enum line_kind parse_ending(struct line *line, char *at)
{
    char *successor = scan_literal(at, "+++ superseded by execve in pid ");
    line_set(line, D_RESULT, ending_in(at));
    if (successor == NULL)
        return scan_literal(at, "+++ ") ? LINE_EXIT : LINE_UNREADABLE;
    return scan_number(successor, &line->values[D_RESULT]) != NULL ? LINE_SUPERSEDED : LINE_UNREADABLE;
}

static enum line_kind parse_event(struct line *line, char *at, char *end)
{
    if (*at == '+')
        return parse_ending(line, at);
    if (*at == '-' || *at == '[')
        return scan_literal(at, "--- ") || scan_literal(at, PERSONALITY) ? LINE_IDLE : LINE_UNREADABLE;
    char *resumed = *at == '<' ? scan_literal(at, "<... ") : NULL, *name = resumed != NULL ? resumed : at;
    for (at = name; is_in_name(*at) || *at == '?';)
        at++;
    char *text = resumed != NULL ? scan_literal(at, " resumed>") : *at == '(' ? at + 1 : NULL;
    if (at == name || text == NULL)
        return LINE_UNREADABLE;
    line->syscall = syscall_named(name, (size_t)(at - name));
    char *cut = resumed != NULL ? NULL : interruption(text, end);
    if (line->syscall == NULL)
        return cut != NULL || has_result(text, end) ? LINE_IDLE : LINE_UNREADABLE;
    if (line->syscall->name == NULL) {
        *at = '\0';
        line->texts[D_NAME] = name;
    }
    if (resumed == NULL && cut == NULL)
        return line_parse_call(line, text, end);
    if (cut != NULL)
        *cut = '\0';
    line->texts[D_TEXT] = text;
    return cut != NULL ? LINE_UNFINISHED : has_result(text, end) ? LINE_RESUMED : LINE_UNREADABLE;
}

/* Recognises strace's own messages, and the stack traces and data dumps that -k and -e read= add. */
static bool is_aside(char *text)
{
    return scan_literal(text, "strace: ") || scan_literal(text, "Process ") || scan_literal(text, " > ") ||
           scan_literal(text, " | ") || scan_literal(text, " * ");
}

/* Recognises the table of strace -C. Its rows have columns of numbers, and then a call's name. */
static bool is_summary(char *text)
{
    enum { FEWEST_COLUMNS = 3 };
    if (scan_literal(text, "% time ") || scan_literal(text, "------") ||
        scan_literal(text, "System call usage summary"))
        return true;
    size_t columns = 0;
    for (text = scan_spaces(text); is_digit(*text); columns++)
        text = scan_spaces(text + strspn(text, "0123456789."));
    return columns >= FEWEST_COLUMNS && *scan_past_name(text) == '\0';
}

/* Removes colour codes and returns the new end. strace escapes any ESC in data, so a bare one starts a colour code. */
static char *remove_colours(char *text, char *end)
{
    char *out = memchr(text, '\033', (size_t)(end - text));
    if (out == NULL)
        return end;
    for (const char *at = out; at < end;) {
        const char *last = at[0] == '\033' && at[1] == '[' ? at + 2 + strspn(at + 2, "0123456789;") : NULL;
        if (last != NULL && *last == 'm')
            at = last + 1;
        else
            *out++ = *at++;
    }
    *out = '\0';
    return out;
}

bool line_is_bare_rest(char *text, const char *end)
{
    struct line prefix;
    char *at = skip_notes(take_time(&prefix, take_pid(&prefix, scan_spaces(text))));
    bool is_event = at != NULL && (scan_literal(at, "<... ") || scan_literal(at, "+++ ") || scan_literal(at, "--- ") ||
                                   scan_literal(at, "???") || (is_in_name(*at) && *scan_past_name(at) == '('));
    return !is_event && !is_aside(text) && has_result(text, end);
}

void line_parse(struct line *line, char *text, char *end, bool lacks_newline)
{
    line_clear(line);
    line->syscall = NULL;
    line->pid = NO_PID;
    line->time = 0;
    line->clock = CLOCK_NONE;
    line->has_fraction = false;
    end = remove_colours(text, end);
    bool is_closed = end > text && strchr(">)+-?", end[-1]) != NULL, ends_in_digit = end > text && is_digit(end[-1]);
    bool ends_in_result = lacks_newline && ends_in_digit && strrchr(text, ' ') > text && strrchr(text, ' ')[-1] == '=';
    /* strace escapes a carriage return in data, so a bare one means that several lines were joined. */
    bool is_joined = memchr(text, '\r', (size_t)(end - text)) != NULL;
    if (is_joined || (!is_digit(*text) && is_aside(text))) {
        line->kind = is_joined ? LINE_UNREADABLE : LINE_IDLE;
        return;
    }
    if (is_summary(text)) {
        line->kind = LINE_SUMMARY;
        return;
    }
    char *at = skip_notes(take_time(line, take_pid(line, scan_spaces(text))));
    line->kind = at == NULL ? LINE_UNREADABLE : parse_event(line, at, end);
    /* A result that has lost its last digits would be taken for a smaller one. */
    bool is_whole = is_closed || line->kind == LINE_IDLE ||
                    (ends_in_result && line->kind == LINE_CALL &&
                     (line->values[D_RESULT] == 0 || line->values[D_RESULT] == line->values[D_COUNT]));
    if (lacks_newline && !is_whole)
        line->kind = LINE_UNREADABLE;
}

void line_pack(const struct line *line, struct buffer *out)
{
    uint32_t texts = 0;
    for (size_t i = 0; i < DETAILS_WITH_TEXT; i++)
        texts |= (uint32_t)(line->texts[i] != NULL) << i;
    uint8_t *start = buffer_room(out, (DETAILS + 8 + line->piece_count) * VARINT_MAX), *at = start;
    *at++ = (uint8_t)(line->kind << 1 | line->has_duration);
    *at++ = line->syscall == NULL ? 0 : (uint8_t)syscall_index(line->syscall);
    *at++ = (uint8_t)texts;
    at = mempcpy(at, &line->time, sizeof line->time);
    at = store_varint(at, zigzag(line->pid));
    at = store_varint(at, (uint64_t)line->duration);
    at = store_varint(at, line->given);
    for (uint32_t left = line->given; left != 0; left &= left - 1)
        at = store_varint(at, zigzag(line->values[__builtin_ctz(left)]));
    at = store_varint(at, line->piece_count);
    for (size_t i = 0; i < line->piece_count; i++)
        at = store_varint(at, zigzag(line->pieces[i]));
    out->size += (size_t)(at - start);
    for (; texts != 0; texts &= texts - 1) {
        const char *text = line->texts[__builtin_ctz(texts)];
        write_slice(out, (struct slice){(const uint8_t *)text, strlen(text) + 1});
    }
}

int64_t line_packed_time(struct input *in)
{
    int64_t time;
    memcpy(&time, read_bytes(in, 3 + sizeof time).data + 3, sizeof time);
    return time;
}

void line_unpack(struct line *line, struct input *in)
{
    const uint8_t *head = read_bytes(in, 3 + sizeof line->time).data;
    line_clear(line);
    line->kind = head[0] >> 1;
    line->has_duration = head[0] & 1;
    line->syscall = syscall_at(head[1]);
    memcpy(&line->time, head + 3, sizeof line->time);
    line->pid = read_signed(in);
    line->duration = (int64_t)read_unsigned(in);
    line->given = (uint32_t)read_unsigned(in);
    for (uint32_t left = line->given; left != 0; left &= left - 1)
        line->values[__builtin_ctz(left)] = read_signed(in);
    line->piece_count = read_unsigned(in);
    for (size_t i = 0; i < line->piece_count; i++)
        line->pieces[i] = read_signed(in);
    for (uint32_t texts = head[2]; texts != 0; texts &= texts - 1)
        line->texts[__builtin_ctz(texts)] = (const char *)read_slice(in).data;
}
