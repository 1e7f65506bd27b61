/* Reads a call's arguments by the letters of its shape. */
#include "convert/strace/log_line.h"
#include "convert/strace/parse_constants.h"
#include "convert/strace/tokenizer.h"
#include "format/constants.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>

typedef char *reader(struct line *line, char *at, enum detail detail, const struct kind *kind);

static char *read_constants(struct line *line, char *at, enum detail detail, const struct kind *kind)
{
    line_set(line, detail, 0);
    return scan_constants(at, kind, &line->values[detail]);
}

static char *read_descriptor(struct line *line, char *at, enum detail detail, const struct kind *kind)
{
    (void)kind;
    line_set(line, detail, WORKING_DIRECTORY);
    char *end = *at == 'A' ? scan_literal(at, "AT_FDCWD") : scan_number(at, &line->values[detail]);
    /* Where strace does not know that it is a descriptor, it prints a negative one as unsigned. */
    line->values[detail] = (int32_t)line->values[detail];
    return end == NULL ? NULL : scan_path_of_descriptor(end, &line->texts[detail]);
}

/* A failed call may show an address in its place. */
static char *read_string(struct line *line, char *at, enum detail detail, const struct kind *kind)
{
    (void)kind;
    line_set(line, detail, 0);
    return *at == '"' ? scan_string(at, &line->texts[detail]) : at;
}

static char *read_pointed_offset(struct line *line, char *at, enum detail detail, const struct kind *kind)
{
    (void)kind;
    line_set(line, detail, -1);
    return *at == '[' && scan_number(at + 1, &line->values[detail]) == NULL ? NULL : at;
}

struct member {
    const char *key;
    enum detail detail;
    const struct kind *kind;
};

/* The members are named by the ends of their names. */
static char *read_members(struct line *line, char *start, const struct member *members, size_t count)
{
    for (char *at = start; at != NULL && (at == start ? *at == '{' : *at == ',') && count > 0;
         at = scan_past_item(at)) {
        char *name = scan_spaces(at + 1);
        at = scan_past_name(name);
        size_t length = strlen(members->key);
        if (*at == '=' && (size_t)(at - name) >= length && memcmp(at - length, members->key, length) == 0) {
            read_constants(line, at + 1, members->detail, members->kind);
            members++;
            count--;
        }
    }
    return start;
}

static char *read_status(struct line *line, char *at, enum detail detail, const struct kind *kind)
{
    (void)kind;
    return read_members(line, at, (struct member[]){{"_mode", detail, NULL}, {"_size", D_FILE_SIZE, NULL}}, 2);
}

static char *read_open_how(struct line *line, char *at, enum detail detail, const struct kind *kind)
{
    return read_members(line, at, (struct member[]){{"flags", detail, kind}, {"mode", D_MODE, NULL}}, 2);
}

static char *read_pieces(struct line *line, char *start, enum detail detail, const struct kind *kind)
{
    (void)detail, (void)kind;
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

/* The command says what the next argument is. */
static char *read_command(struct line *line, char *at, enum detail detail, const struct kind *kind)
{
    at = read_constants(line, at, detail, kind);
    at = at == NULL ? NULL : scan_past_item(at);
    if (at == NULL || *at != ',')
        return at;
    at = scan_spaces(at + 1);
    if (*at == '{')
        return read_members(line, at,
                            (struct member[]){{"l_type", D_LOCK, kind_called("lockkind")},
                                              {"l_whence", D_WHENCE, kind_called("whence")},
                                              {"l_start", D_OFFSET, NULL},
                                              {"l_len", D_LENGTH, NULL}},
                            4);
    if (line->values[detail] == named_encode(CONSTANTS(COMMAND_CONSTANTS), F_SETFL))
        return read_constants(line, at, D_FLAGS, kind_called("oflags"));
    read_constants(line, at, D_COUNT, NULL);
    return at;
}

/* AT_EACCESS has the number of AT_REMOVEDIR. */
static char *read_access_flags(struct line *line, char *at, enum detail detail, const struct kind *kind)
{
#define AS_PLACE(name) PLACE_OF_##name,
    enum { PATH_AT_FLAGS(AS_PLACE) };
    at = read_constants(line, at, detail, kind);
    if (line->values[detail] & 1 << PLACE_OF_AT_REMOVEDIR)
        line->values[detail] ^= 1 << PLACE_OF_AT_REMOVEDIR | 1 << PLACE_OF_AT_EACCESS;
    return at;
}

/* Linux ignores the descriptor of an anonymous mapping, so programs pass 0 as well as -1. */
static bool has_map_flag(char *at, const char *end, const char *name, int flag)
{
    int64_t number = 0;
    return memmem(at, (size_t)(end - at), name, strlen(name)) != NULL ||
           (scan_number(at, &number) != NULL && (number & flag));
}

static char *read_map_flags(struct line *line, char *at, enum detail detail, const struct kind *kind)
{
    char *end = read_constants(line, at, detail, kind);
    if (end != NULL && has_map_flag(at, end, "MAP_ANON", MAP_ANONYMOUS))
        line_set(line, D_IS_ANONYMOUS, 1);
    if (end != NULL && has_map_flag(at, end, "MAP_DENYWRITE", MAP_DENYWRITE))
        line_set(line, D_IS_LOADER, 1);
    return end;
}

/* The requests of terminals and of files in general move no data. They have the types 'T', 'f' and 'v', or none. */
static char *read_request(struct line *line, char *at, enum detail detail, const struct kind *kind)
{
    enum { CLEAR_CLOSE_ON_EXEC = 0x5450, SET_CLOSE_ON_EXEC = 0x5451 };
    static const char *const HARMLESS[] = {"TC", "TIOC", "FIO", "FS_IOC", "FIGETBSZ", "FIBMAP", "SNDCTL_TMR_"};
    int64_t number = 0;
    (void)kind;
    scan_number(at, &number);
    int64_t type = number >> 8 & 0xff;
    bool is_harmless = type == 'T' || type == 'f' || type == 'v' || (type == 0 && number != 0);
    for (size_t i = 0; i < COUNT_OF(HARMLESS); i++)
        is_harmless |= scan_literal(at, HARMLESS[i]) != NULL;
    line_set(line, detail,
             number == SET_CLOSE_ON_EXEC || scan_literal(at, "FIOCLEX")      ? IOCTL_SETS_CLOSE_ON_EXEC
             : number == CLEAR_CLOSE_ON_EXEC || scan_literal(at, "FIONCLEX") ? IOCTL_CLEARS_CLOSE_ON_EXEC
             : is_harmless                                                   ? IOCTL_HARMLESS
                                                                             : IOCTL_UNKNOWN);
    return at;
}

/* Of a call whose arguments are not known. Nearly all calls on files begin with a path or a descriptor. */
static char *read_any_first(struct line *line, char *at, enum detail detail, const struct kind *kind)
{
    if (*at == '"')
        return read_string(line, at, D_PATH, kind);
    return is_digit(at[*at == '-']) || scan_literal(at, "AT_FDCWD") ? read_descriptor(line, at, detail, kind) : at;
}

/* A later argument counts if it is the first string, or a descriptor that -y shows to be a file's. */
static char *read_any_later(struct line *line, char *at, enum detail detail, const struct kind *kind)
{
    int64_t number;
    if (*at == '"' && !line_has(line, D_PATH))
        return read_string(line, at, D_PATH, kind);
    char *end = scan_number(at, &number);
    bool is_file = end != NULL && end[0] == '<' && end[1] == '/';
    return is_file && !line_has(line, detail) ? read_descriptor(line, at, detail, kind) : at;
}

/* Joins the words where the first of them lay. */
static char *read_words(struct line *line, char *at, enum detail detail, const struct kind *kind)
{
    (void)kind;
    char *end = scan_past_item(at), *out = at;
    if (end == NULL || *at != '[')
        return end;
    line->texts[detail] = out;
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
    out[out == line->texts[detail] ? 0 : -1] = '\0';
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

static char *read_clone_flags(struct line *line, char *at, enum detail detail, const struct kind *kind)
{
    (void)kind;
    line_set(line, detail, clone_flags(at));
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

static const struct kind *kinds_of_letters[COUNT_OF(LETTERS)];

static void find_kinds(void)
{
    for (size_t i = 0; i < COUNT_OF(LETTERS); i++)
        kinds_of_letters[i] = LETTERS[i].kind == NULL ? NULL : kind_called(LETTERS[i].kind);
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
    pthread_once(&once, find_kinds);
    const char *shape = line->syscall->shape;
    for (at = scan_spaces(at); *at != ')'; at = scan_spaces(at + (*at == ','))) {
        size_t letter = (size_t)*shape;
        /* A clone's flags are found by their name. */
        at = letter == 'K' ? at : skip_argument_name(at);
        /* A call that never returned has this for the rest. */
        if (LETTERS[letter].read != NULL && *at != '<')
            at = LETTERS[letter].read(line, at, LETTERS[letter].detail, kinds_of_letters[letter]);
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
