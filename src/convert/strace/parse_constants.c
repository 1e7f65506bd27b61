#include "convert/strace/parse_constants.h"

#include "convert/strace/tokenizer.h"
#include "format/constants.h"

#include <aio.h>
#include <fcntl.h>
#include <linux/falloc.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

static bool is_word(const char *name, const char *word, size_t length)
{
    size_t same = 0;
    while (same < length && name[same] == word[same])
        same++;
    return same == length && name[length] == '\0';
}

/* Looks up a constant of a parameter that a trace stores as a plain number. These values are the same on every Linux.
 */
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
        {"STATX_ATIME", 0x20}, {"STATX_MTIME", 0x40}, {"STATX_CTIME", 0x80}, {"STATX_INO", 0x100},
        {"STATX_BLOCKS", 0x400}, {"STATX_BASIC_STATS", 0x7ff}, {"STATX_BTIME", 0x800}, {"STATX_ALL", 0xfff},
        {"STATX_MNT_ID", 0x1000}, {"SYNC_FILE_RANGE_WAIT_BEFORE", 1}, {"SYNC_FILE_RANGE_WRITE", 2},
        {"SYNC_FILE_RANGE_WAIT_AFTER", 4}, {"SPLICE_F_MOVE", 1}, {"SPLICE_F_NONBLOCK", 2}, {"SPLICE_F_MORE", 4},
        {"SPLICE_F_GIFT", 8}, {"STATX_DIOALIGN", 0x2000}, {"STATX_MNT_ID_UNIQUE", 0x4000}, {"STATX_SUBVOL", 0x8000},
        {"STATX_SIZE", 0x200}, {"F_WRLCK", 1}, {"F_UNLCK", 2}, {"CLOSE_RANGE_UNSHARE", 2},
        /* clang-format on */
    };
    for (size_t i = 0; i < COUNT_OF(VALUES); i++)
        if (is_word(VALUES[i].name, word, length))
            return VALUES[i].value;
    return 0;
}

static bool find_name(const struct kind *kind, const char *word, size_t length, int64_t *code)
{
    for (size_t i = 0; i < kind->constant_count; i++) {
        if (is_word(kind->constants[i], word, length)) {
            *code = kind->coding == CODING_FLAGS ? (int64_t)1 << i : -1 - (int64_t)i;
            return true;
        }
    }
    return false;
}

static int64_t code_of_word(const struct kind *kind, const char *word, size_t length)
{
    static const struct {
        const char *in_log, *in_trace;
    } SYNONYMS[] = {{"F_GETLK64", "F_GETLK"}, {"F_SETLK64", "F_SETLK"},    {"F_SETLKW64", "F_SETLKW"},
                    {"FASYNC", "O_ASYNC"},    {"O_NDELAY", "O_NONBLOCK"},  {"MAP_SHARED_VALIDATE", "MAP_SHARED"},
                    {"__O_SYNC", "O_SYNC"},   {"__O_TMPFILE", "O_TMPFILE"}};
    int64_t code = 0;
    if (kind == NULL)
        return plain_value(word, length);
    if (find_name(kind, word, length, &code))
        return code;
    for (size_t i = 0; i < COUNT_OF(SYNONYMS); i++)
        if (is_word(SYNONYMS[i].in_log, word, length))
            find_name(kind, SYNONYMS[i].in_trace, strlen(SYNONYMS[i].in_trace), &code);
    return code;
}

/* Maps F_GETLK64 and its like, which a 64-bit C library has no names for, and MAP_SHARED_VALIDATE, which looks like two
 * flags, to their usual equivalents. */
static int64_t usual_number(const struct kind *kind, int64_t number)
{
    enum { FIRST_LOCK_64 = 12, LAST_LOCK_64 = 14, MAPPING_TYPES = MAP_SHARED | MAP_PRIVATE };
    if (number >= FIRST_LOCK_64 && number <= LAST_LOCK_64 && strcmp(kind->name, "command") == 0)
        return (int[]){F_GETLK, F_SETLK, F_SETLKW}[number - FIRST_LOCK_64];
    if ((number & MAPPING_TYPES) == MAPPING_TYPES && strcmp(kind->name, "mapflags") == 0)
        return number & ~MAP_PRIVATE;
    return number;
}

/* Flags that a trace has no name for are dropped, as they are when the log names them. */
static int64_t code_of_number(const struct kind *kind, int64_t number)
{
    static const int64_t NAMED_FLAGS = ((int64_t)1 << UNNAMED_FLAG_SHIFT) - 1;
    if (kind == NULL)
        return number;
    number = usual_number(kind, number & INT32_MAX);
#define AS_FLAGS(id, list)            \
    if (strcmp(kind->name, #id) == 0) \
        return flags_encode(CONSTANTS(list), (int)number) & NAMED_FLAGS;
#define AS_CHOICE(id, list)           \
    if (strcmp(kind->name, #id) == 0) \
        return named_encode(CONSTANTS(list), number);
    POSIX_FLAG_KINDS(AS_FLAGS)
    POSIX_NAMED_KINDS(AS_CHOICE)
    return number;
}

static char *scan_term(char *at, const struct kind *kind, int64_t *code)
{
    int64_t number;
    char *end = scan_number(at, &number);
    if (end != NULL && end[0] == '<' && end[1] == '<')
        return scan_past_name(end + 2); /* a field such as 21<<MAP_HUGE_SHIFT */
    if (end != NULL) {
        *code |= code_of_number(kind, number);
        return end;
    }
    end = scan_past_name(at);
    *code |= code_of_word(kind, at, (size_t)(end - at));
    return end == at ? NULL : end;
}

/* -X verbose puts the names in a comment after the number. Names mean the same on every processor, so they take
 * precedence. */
static char *scan_comment(char *at, const struct kind *kind, int64_t *code)
{
    char *inside = at[0] == ' ' ? scan_literal(at, " /* ") : NULL, *end = inside == NULL ? NULL : strstr(inside, " */");
    if (end == NULL)
        return at;
    int64_t named = 0;
    do
        inside = scan_term(inside + (*inside == '|'), kind, &named);
    while (inside != NULL && *inside == '|');
    if (inside == end && kind != NULL)
        *code = named;
    return end + strlen(" */");
}

char *scan_constants(char *at, const struct kind *kind, int64_t *code)
{
    *code = 0;
    /* With -X raw, some releases leave out a first term that is 0, but not the bar after it. */
    do {
        int64_t term = 0;
        at = scan_term(at + (*at == '|'), kind, &term);
        if (at == NULL)
            return NULL;
        at = scan_comment(at, kind, &term);
        *code |= term;
    } while (*at == '|');
    return at;
}

/* This is new in glibc 2.32. */
__attribute__((weak, visibility("default"))) const char *strerrorname_np(int error); /* NOLINT: may be redundant */

int64_t scan_error(char *at)
{
    enum { MOST_NAMED = 160, LARGEST = 4095 };
    int64_t code = 0;
    char *number = scan_literal(at, "(errno ");
    if (number != NULL)
        return scan_number(number, &code) != NULL && code > 0 && code <= LARGEST ? code : 0;
    size_t length = (size_t)(scan_past_name(at) - at);
    if (*at != 'E' || find_name(kind_named(slice_of_string("errno")), at, length, &code))
        return code;
    for (int error = 1; strerrorname_np != NULL && error < MOST_NAMED; error++)
        if (strerrorname_np(error) != NULL && is_word(strerrorname_np(error), at, length))
            return error;
    return LARGEST;
}
