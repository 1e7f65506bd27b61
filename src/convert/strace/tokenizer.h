/* Scans the elements of strace's notation. Each scan_ function takes a position in a line that ends with a zero byte.
 * It returns the position after the element, or NULL if the element is not there. Strings are unescaped in place. */
#pragma once

#include "format/descriptor.h"

/* The path given to a file descriptor that is not a file, such as a pipe or a socket. */
extern const char NO_FILE[];

static inline bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static inline bool is_in_name(char letter)
{
    return is_digit(letter) || letter == '_' || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

static inline char *scan_spaces(char *at)
{
    while (*at == ' ')
        at++;
    return at;
}

static inline char *scan_past_name(char *at)
{
    while (is_in_name(*at))
        at++;
    return at;
}

static inline char *scan_literal(char *at, const char *literal)
{
    return strncmp(at, literal, strlen(literal)) == 0 ? at + strlen(literal) : NULL;
}

/* Scans a decimal, octal or hexadecimal number. */
char *scan_number(char *at, int64_t *number);
/* Scans a decimal number of seconds, and stores it as nanoseconds. */
char *scan_seconds(char *at, int64_t *time, bool *has_fraction);
char *scan_string(char *at, const char **text);
/* Scans the "<path>" that strace -y puts after a file descriptor. If there is none, it sets the path to NULL. */
char *scan_path_of_descriptor(char *at, const char **path);
/* Skips to the comma or closing bracket that ends an argument or an item of a list. */
char *scan_past_item(char *at);
