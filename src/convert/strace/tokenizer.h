/* The pieces of strace's notation. Each function takes a place in a line that ends with a zero byte, and returns the
 * place after the piece, or NULL if it is not there. Texts are unescaped where they lie. */
#pragma once

#include "format/descriptor.h"

/* The name of a descriptor that is no file. */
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

/* Decimal, octal or hexadecimal. */
char *scan_number(char *at, int64_t *number);
/* Decimal seconds, as nanoseconds. */
char *scan_seconds(char *at, int64_t *time, bool *has_fraction);
char *scan_string(char *at, const char **text);
/* What -y puts after a descriptor. If there is nothing, the path is NULL. */
char *scan_path_of_descriptor(char *at, const char **path);
/* To the comma or the closing bracket that ends the argument or item. */
char *scan_past_item(char *at);
