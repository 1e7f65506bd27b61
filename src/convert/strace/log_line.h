/* Parses one line of a strace log into a `struct line`, and packs that into bytes for a temporary file. */
#pragma once

#include "convert/strace/syscall_table.h"

enum { NO_PID = -1, MOST_PIECES = 1024, WORKING_DIRECTORY = -100 };

enum line_kind {
    LINE_UNREADABLE,
    LINE_IDLE,    /* says nothing about files or processes */
    LINE_SUMMARY, /* belongs to the table that strace -C adds */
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
    size_t piece_count;                   /* the buffers of an iovec that the log shows */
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

/* Old versions of glibc do fstat as a stat of an empty path relative to the descriptor. Newer ones pass no path at all.
 */
static inline bool line_is_fstat(const struct line *line)
{
    const char *path = line->texts[D_PATH];
    return line->syscall->sort == S_STAT && line_has(line, D_FD) && line->values[D_FD] >= 0 &&
           (path != NULL ? path[0] == '\0' : !line_has(line, D_ERROR));
}

void line_clear(struct line *line);
/* Parses a text that has a zero byte at `end`. It modifies the text, and the line's strings point into it. A line that
 * lacks its newline may have been cut short, so it is unreadable unless it is certainly whole. */
void line_parse(struct line *line, char *text, char *end, bool lacks_newline);
/* Returns whether a text is the rest of an unfinished call, with no pid, time or name before it. */
bool line_is_bare_rest(char *text, const char *end);
/* Parses arguments and result, from after the call's opening bracket. line->syscall must be set. */
enum line_kind line_parse_call(struct line *line, char *text, char *end);
/* Parses only the arguments. Returns the position after the closing bracket, or NULL. */
char *line_parse_arguments(struct line *line, char *at);
/* Returns the flags of a clone call, whose arguments may be incomplete. */
int64_t clone_flags(char *arguments);

void line_pack(const struct line *line, struct buffer *out);
int64_t line_packed_time(struct input *in);
/* The line's strings point into the input. */
void line_unpack(struct line *line, struct input *in);
