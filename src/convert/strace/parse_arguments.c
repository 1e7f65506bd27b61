/* Parses a system call's arguments. Its `shape` in syscall_table.c has a letter for each argument, and LETTERS below
 * says how to read that argument and which detail of the line it fills. */
#include "convert/strace/log_line.h"
#include "convert/strace/parse_constants.h"
#include "convert/strace/tokenizer.h"
#include "format/constants.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>

/* Where an argument goes, and the kind of its constants if it has any. */
struct target {
    enum detail detail;
    const struct kind *kind;
};

typedef char *reader(struct line *line, char *at, struct target to);

static char *read_constants(struct line *line, char *at, struct target to)
{
    line_set(line, to.detail, 0);
    return scan_constants(at, to.kind, &line->values[to.detail]);
}

static char *read_descriptor(struct line *line, char *at, struct target to)
{
    line_set(line, to.detail, WORKING_DIRECTORY);
    char *end = *at == 'A' ? scan_literal(at, "AT_FDCWD") : scan_number(at, &line->values[to.detail]);
    /* Where strace does not know that it is a descriptor, it prints a negative one as unsigned. */
    line->values[to.detail] = (int32_t)line->values[to.detail];
    return end == NULL ? NULL : scan_path_of_descriptor(end, &line->texts[to.detail]);
}

/* A failed call may show an address in place of the string. */
static char *read_string(struct line *line, char *at, struct target to)
{
    line_set(line, to.detail, 0);
    return *at == '"' ? scan_string(at, &line->texts[to.detail]) : at;
}

static char *read_pointed_offset(struct line *line, char *at, struct target to)
{
    line_set(line, to.detail, -1);
    return *at == '[' && scan_number(at + 1, &line->values[to.detail]) == NULL ? NULL : at;
}

struct member {
    const char *key;
    struct target to;
};

/* Reads the listed members of a structure, in order. A key matches a name's end, so "_size" matches st_size and
 * stx_size. */
static char *read_members(struct line *line, char *start, const struct member *members, size_t count)
{
    for (char *at = start; at != NULL && (at == start ? *at == '{' : *at == ',') && count > 0;
         at = scan_past_item(at)) {
        char *name = scan_spaces(at + 1);
        at = scan_past_name(name);
        size_t length = strlen(members->key);
        if (*at == '=' && (size_t)(at - name) >= length && memcmp(at - length, members->key, length) == 0) {
            read_constants(line, at + 1, members->to);
            members++;
            count--;
        }
    }
    return start;
}

static char *read_status(struct line *line, char *at, struct target to)
{
    return read_members(line, at, (struct member[]){{"_mode", to}, {"_size", {D_FILE_SIZE, NULL}}}, 2);
}

static char *read_open_how(struct line *line, char *at, struct target to)
{
    return read_members(line, at, (struct member[]){{"flags", to}, {"mode", {D_MODE, NULL}}}, 2);
}

static char *read_pieces(struct line *line, char *start, struct target to)
{
    (void)to;
    char *at = start;
    while (*at == (at == start ? '[' : ',') && *(at = scan_spaces(at + 1)) == '{' && line->piece_count < MOST_PIECES) {
        char *comma = scan_past_item(at + 1);
        if (comma == NULL || *comma != ',')
            return NULL;
        char *length = scan_spaces(comma + 1), *named = scan_literal(length, "iov_len=");
        at = scan_number(named != NULL ? named : length, &line->pieces[line->piece_count++]);
        if (at == NULL || *at++ != '}')
            return NULL;
    }
    return start;
}

static const struct kind *kind_called(const char *name)
{
    return kind_named(slice_of_string(name));
}

/* Reads fcntl's command and the next argument, whose type depends on the command. */
static char *read_command(struct line *line, char *at, struct target to)
{
    at = read_constants(line, at, to);
    at = at == NULL ? NULL : scan_past_item(at);
    if (at == NULL || *at != ',')
        return at;
    at = scan_spaces(at + 1);
    if (*at == '{')
        return read_members(line, at,
                            (struct member[]){{"l_type", {D_LOCK, kind_called("lockkind")}},
                                              {"l_whence", {D_WHENCE, kind_called("whence")}},
                                              {"l_start", {D_OFFSET, NULL}},
                                              {"l_len", {D_LENGTH, NULL}}},
                            4);
    if (line->values[to.detail] == named_encode(CONSTANTS(COMMAND_CONSTANTS), F_SETFL))
        return read_constants(line, at, (struct target){D_FLAGS, kind_called("oflags")});
    read_constants(line, at, (struct target){D_COUNT, NULL});
    return at;
}

/* AT_EACCESS has the same value as AT_REMOVEDIR, so a raw number is first decoded as the wrong flag. */
static char *read_access_flags(struct line *line, char *at, struct target to)
{
#define AS_PLACE(name) PLACE_OF_##name,
    enum { PATH_AT_FLAGS(AS_PLACE) };
    at = read_constants(line, at, to);
    if (line->values[to.detail] & 1 << PLACE_OF_AT_REMOVEDIR)
        line->values[to.detail] ^= 1 << PLACE_OF_AT_REMOVEDIR | 1 << PLACE_OF_AT_EACCESS;
    return at;
}

/* Linux ignores the descriptor of an anonymous mapping, so programs pass 0 as well as -1. */
static bool has_map_flag(char *at, const char *end, const char *name, int flag)
{
    int64_t number = 0;
    return memmem(at, (size_t)(end - at), name, strlen(name)) != NULL ||
           (scan_number(at, &number) != NULL && (number & flag));
}

static char *read_map_flags(struct line *line, char *at, struct target to)
{
    char *end = read_constants(line, at, to);
    if (end != NULL && has_map_flag(at, end, "MAP_ANON", MAP_ANONYMOUS))
        line_set(line, D_IS_ANONYMOUS, 1);
    if (end != NULL && has_map_flag(at, end, "MAP_DENYWRITE", MAP_DENYWRITE))
        line_set(line, D_IS_LOADER, 1);
    return end;
}

/* Classifies an ioctl. Requests for terminals and generic requests for files move no data. Their type is 'T', 'f', 'v'
 * or zero. */
static char *read_request(struct line *line, char *at, struct target to)
{
    enum { CLEAR_CLOSE_ON_EXEC = 0x5450, SET_CLOSE_ON_EXEC = 0x5451 };
    static const char *const HARMLESS[] = {"TC", "TIOC", "FIO", "FS_IOC", "FIGETBSZ", "FIBMAP", "SNDCTL_TMR_"};
    int64_t number = 0;
    scan_number(at, &number);
    int64_t type = number >> 8 & 0xff;
    bool is_harmless = type == 'T' || type == 'f' || type == 'v' || (type == 0 && number != 0);
    for (size_t i = 0; i < COUNT_OF(HARMLESS); i++)
        is_harmless |= scan_literal(at, HARMLESS[i]) != NULL;
    line_set(line, to.detail,
             number == SET_CLOSE_ON_EXEC || scan_literal(at, "FIOCLEX")      ? IOCTL_SETS_CLOSE_ON_EXEC
             : number == CLEAR_CLOSE_ON_EXEC || scan_literal(at, "FIONCLEX") ? IOCTL_CLEARS_CLOSE_ON_EXEC
             : is_harmless                                                   ? IOCTL_HARMLESS
                                                                             : IOCTL_UNKNOWN);
    return at;
}

/* Reads the first argument of an unknown call. Nearly all calls on files begin with a path or a file descriptor. */
static char *read_any_first(struct line *line, char *at, struct target to)
{
    if (*at == '"')
        return read_string(line, at, (struct target){D_PATH, NULL});
    return is_digit(at[*at == '-']) || scan_literal(at, "AT_FDCWD") ? read_descriptor(line, at, to) : at;
}

/* A later argument of an unknown call counts if it is the first string, or a descriptor that -y shows to be a file's.
 */
static char *read_any_later(struct line *line, char *at, struct target to)
{
    int64_t number;
    if (*at == '"' && !line_has(line, D_PATH))
        return read_string(line, at, (struct target){D_PATH, NULL});
    char *end = scan_number(at, &number);
    bool is_file = end != NULL && end[0] == '<' && end[1] == '/';
    return is_file && !line_has(line, to.detail) ? read_descriptor(line, at, to) : at;
}

/* Reads execve's argument list, and joins its strings with spaces in place. */
static char *read_words(struct line *line, char *at, struct target to)
{
    char *end = scan_past_item(at), *out = at;
    if (end == NULL || *at != '[')
        return end;
    line->texts[to.detail] = out;
    for (const char *word; at != NULL && at < end && (at = scan_string(scan_spaces(at + 1), &word)) != NULL;) {
        size_t length = strlen(word);
        out = (char *)memmove(out, word, length) + length;
        if (*at == '.' && scan_literal(at, "...") != NULL) {
            out = mempcpy(out, "...", 3);
            at += 3;
        }
        *out++ = ' ';
        at = scan_past_item(at);
        at = at != NULL && *at == ',' ? at : NULL;
    }
    out[out == line->texts[to.detail] ? 0 : -1] = '\0';
    return end;
}

int64_t clone_flags(char *arguments)
{
    int64_t flags = 0;
    char *at = strstr(arguments, "flags=");
    if (at != NULL)
        scan_constants(at + strlen("flags="), NULL, &flags);
    return flags;
}

static char *read_clone_flags(struct line *line, char *at, struct target to)
{
    line_set(line, to.detail, clone_flags(at));
    return at;
}

static const struct letter {
    reader *read;
    enum detail detail;
    const char *kind;
} LETTERS[128] = {
    ['f'] = {read_descriptor, D_FD, NULL},
    ['g'] = {read_descriptor, D_OTHER_FD, NULL},
    ['p'] = {read_string, D_PATH, NULL},
    ['q'] = {read_string, D_OTHER_PATH, NULL},
    ['t'] = {read_string, D_TEXT, NULL},
    ['c'] = {read_constants, D_COUNT, NULL},
    ['o'] = {read_constants, D_OFFSET, NULL},
    ['l'] = {read_constants, D_LENGTH, NULL},
    ['m'] = {read_constants, D_MODE, NULL},
    ['i'] = {read_constants, D_FLAGS, NULL},
    ['k'] = {read_constants, D_CHOICE, NULL},
    ['n'] = {read_constants, D_PIECES, NULL},
    ['O'] = {read_constants, D_FLAGS, "oflags"},
    ['A'] = {read_constants, D_FLAGS, "atflags"},
    ['R'] = {read_constants, D_FLAGS, "renameflags"},
    ['W'] = {read_constants, D_FLAGS, "rwflags"},
    ['M'] = {read_map_flags, D_FLAGS, "mapflags"},
    ['E'] = {read_access_flags, D_FLAGS, "atflags"},
    ['L'] = {read_constants, D_FLAGS, "flockflags"},
    ['F'] = {read_constants, D_MODE, "fallocateflags"},
    ['P'] = {read_constants, D_CHOICE, "protection"},
    ['a'] = {read_constants, D_CHOICE, "advice"},
    ['w'] = {read_constants, D_WHENCE, "whence"},
    ['<'] = {read_pointed_offset, D_IN_OFFSET, NULL},
    ['>'] = {read_pointed_offset, D_OUT_OFFSET, NULL},
    ['s'] = {read_status, D_FILE_TYPE, NULL},
    ['h'] = {read_open_how, D_FLAGS, "oflags"},
    ['v'] = {read_pieces, D_PIECES, NULL},
    ['C'] = {read_command, D_CHOICE, "command"},
    ['x'] = {read_words, D_TEXT, NULL},
    ['I'] = {read_request, D_CHOICE, NULL},
    ['?'] = {read_any_first, D_FD, NULL},
    ['*'] = {read_any_later, D_OTHER_FD, NULL}, /* for all the rest, if there are any */
    ['K'] = {read_clone_flags, D_FLAGS, NULL},
};

static struct target targets[COUNT_OF(LETTERS)];

static void find_targets(void)
{
    for (size_t i = 0; i < COUNT_OF(LETTERS); i++)
        targets[i] = (struct target){LETTERS[i].detail, LETTERS[i].kind == NULL ? NULL : kind_called(LETTERS[i].kind)};
}

/* -N puts a name and '=' before each argument. */
static char *skip_argument_name(char *at)
{
    char *end = is_digit(*at) ? at : scan_past_name(at);
    return end > at && *end == '=' ? end + 1 : at;
}

char *line_parse_arguments(struct line *line, char *at)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_targets);
    const char *shape = line->syscall->shape;
    for (at = scan_spaces(at); *at != ')'; at = scan_spaces(at + (*at == ','))) {
        size_t letter = (size_t)*shape;
        /* A clone's flags are found by their name. */
        at = letter == 'K' ? at : skip_argument_name(at);
        /* A call that never returned shows "<unfinished ...>" in place of its remaining arguments. */
        if (LETTERS[letter].read != NULL && *at != '<')
            at = LETTERS[letter].read(line, at, targets[letter]);
        shape += letter != 0 && letter != '*';
        at = at == NULL || *at == ',' || *at == ')' ? at : scan_past_item(at);
        if (at == NULL || (*at != ',' && *at != ')'))
            return NULL;
    }
    /* Of a known call, only the mode of an open may be left out. */
    return *shape == '\0' || strcmp(shape, "m") == 0 || line->syscall->name == NULL ||
                   scan_literal(scan_spaces(at + 1), "= ?")
               ? at + 1
               : NULL;
}
