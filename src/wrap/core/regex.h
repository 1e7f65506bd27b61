/* POSIX extended regular expressions, with GNU's \w, \s, \b, \< and \> but no back references. regexec() allocates and
 * locks, which a stub must not, and knows no locale before the program has set one. */
#pragma once

#include "base/bytes.h"

struct expression {
    const struct step *steps;
    size_t count;
    bool is_utf8;
};

/* Fails the arena with the cause if the text is no expression. The text must outlast the expression. */
struct expression expression_compile(struct arena *arena, struct slice text, bool is_utf8);
/* Whether it matches any part of the text, or with `is_whole` all of it. Takes about 100 KB of stack at most. */
bool expression_matches(const struct expression *expression, const char *text, bool is_whole);
