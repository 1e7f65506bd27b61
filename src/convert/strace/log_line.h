/* One line of a log: parsed, and packed to wait in a temporary file. */
#pragma once

#include "convert/strace/syscall_table.h"

enum { NO_PID = -1, MOST_PIECES = 1024, WORKING_DIRECTORY = -100 };

enum line_kind {
    LINE_UNREADABLE,
    LINE_IDLE,    /* it says nothing about files or processes */
    LINE_SUMMARY, /* of the table that -C adds */
    LINE_CALL,
    LINE_UNFINISHED, /* D_TEXT is the start of the arguments */
    LINE_RESUMED,    /* D_TEXT is the rest */
    LINE_NO_RETURN,
    LINE_EXIT,
    LINE_SUPERSEDED, /* the thread D_RESULT has called execve, and takes over this line's pid */
};

/* The D_CHOICE of an ioctl. */
enum { IOCTL_UNKNOWN, IOCTL_HARMLESS, IOCTL_SETS_CLOSE_ON_EXEC, IOCTL_CLEARS_CLOSE_ON_EXEC };

enum log_clock { CLOCK_NONE, CLOCK_RELATIVE, CLOCK_OF_DAY, CLOCK_SINCE_1970, LOG_CLOCKS };

struct line {
    enum line_kind kind;
    const struct syscall *syscall;
    int64_t pid, time, duration; /* in nanoseconds */
    enum log_clock clock;
    bool has_fraction, has_duration;
    uint32_t given;                       /* a bit for each detail */
    int64_t values[DETAILS];              /* in the trace's codes; 0 unless given */
    const char *texts[DETAILS_WITH_TEXT]; /* or NULL; a descriptor's is its path */
    size_t piece_count;                   /* that the log shows */
    int64_t pieces[MOST_PIECES];
};

static inline void line_set(struct line *line, enum detail detail, int64_t value)
{
    line->given |= 1U << detail;
    line->values[detail] = value;
}

static inline bool line_has(const struct line *line, enum detail detail)
{
    return line->given >> detail & 1;
}

static inline const char *line_call_name(const struct line *line)
{
    return line->syscall->name != NULL ? line->syscall->name : line->texts[D_NAME];
}

/* The C library does fstat as a stat of an empty path from the descriptor, and newer ones pass no path at all. */
static inline bool line_is_fstat(const struct line *line)
{
    const char *path = line->texts[D_PATH];
    return line->syscall->sort == S_STAT && line_has(line, D_FD) && line->values[D_FD] >= 0 &&
           (path != NULL ? path[0] == '\0' : !line_has(line, D_ERROR));
}

void line_clear(struct line *line);
/* Changes the text, which ends with a zero byte at `end`, and leaves the line's texts in it. A line that lacks its
 * newline is unreadable unless it is sure to be whole. */
void line_parse(struct line *line, char *text, char *end, bool lacks_newline);
/* Whether a text, which ends as above, is the rest of a call with no pid, time or name before it. */
bool line_is_bare_rest(char *text, const char *end);
/* Parses from after a call's opening bracket, for a line that has its syscall. */
enum line_kind line_parse_call(struct line *line, char *text, char *end);
/* From after the opening bracket to after the closing one, or NULL. */
char *line_parse_arguments(struct line *line, char *at);
/* The flags of a clone, from as much of its arguments as there is. */
int64_t clone_flags(char *arguments);

void line_pack(const struct line *line, struct buffer *out);
int64_t line_packed_time(struct input *in);
/* The texts stay in the input. */
void line_unpack(struct line *line, struct input *in);
