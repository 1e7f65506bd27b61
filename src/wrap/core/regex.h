/* POSIX extended regular expressions, with GNU's \w, \s, \b, \< and \>, but no back references. The tracer cannot use
 * regexec(), which allocates and locks, and which does not know the locale until the program has set it. */
#pragma once

#include "base/bytes.h"

struct regex {
    const struct step *steps;
    size_t count;
    bool is_utf8;
};

/* If the text is not a valid expression, this calls arena_fail() with the cause. The text must outlast the result. */
struct regex regex_compile(struct arena *arena, struct slice text, bool is_utf8);
/* Returns whether any part of the text matches, or all of it with `is_whole`. It needs up to about 100 KB of stack. */
bool regex_matches(const struct regex *expression, const char *text, bool is_whole);
