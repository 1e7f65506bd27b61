/* An extended regular expression that a user typed. Like grep's, it follows the user's locale. That locale is in force
 * only during compiling and matching, so that the format of numbers and the order of names do not depend on it. */
#pragma once

#include <locale.h>
#include <regex.h>
#include <stdbool.h>

struct user_regex {
    regex_t regex;
    locale_t locale; /* NULL if the user's locale is not installed */
};

enum { USER_REGEX_CAUSE_ROOM = 256 };

/* The flags are regcomp()'s. On failure there is nothing to free. */
bool user_regex_compile(struct user_regex *pattern, const char *text, int flags, char cause[USER_REGEX_CAUSE_ROOM]);
bool user_regex_matches(const struct user_regex *pattern, const char *text, size_t group_count, regmatch_t *groups);
void user_regex_free(struct user_regex *pattern);
