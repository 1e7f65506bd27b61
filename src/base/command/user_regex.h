/* An extended regular expression that a user typed. It follows the user's locale, as grep's does. The locale holds
 * only while it is compiled or matched, so numbers and the order of names stay the same everywhere. */
#pragma once

#include <locale.h>
#include <regex.h>
#include <stdbool.h>

struct pattern {
    regex_t regex;
    locale_t locale; /* NULL if the one that is asked for is not installed */
};

enum { PATTERN_CAUSE_ROOM = 256 };

/* The flags are regcomp()'s. On failure there is nothing to free. */
bool pattern_compile(struct pattern *pattern, const char *text, int flags, char cause[PATTERN_CAUSE_ROOM]);
bool pattern_matches(const struct pattern *pattern, const char *text, size_t group_count, regmatch_t *groups);
void pattern_free(struct pattern *pattern);
