#include "base/command/user_regex.h"

#include <string.h>

/* Takes a category from the locale that the host program has set, as Python does, or else from the environment. */
static locale_t add_category(locale_t base, int category, int mask)
{
    const char *name = setlocale(category, NULL);
    locale_t locale = newlocale(mask, name == NULL || strcmp(name, "C") == 0 ? "" : name, base);
    return locale != NULL ? locale : base;
}

bool user_regex_compile(struct user_regex *pattern, const char *text, int flags, char cause[USER_REGEX_CAUSE_ROOM])
{
    pattern->locale = add_category(add_category(NULL, LC_CTYPE, LC_CTYPE_MASK), LC_COLLATE, LC_COLLATE_MASK);
    locale_t before = uselocale(pattern->locale);
    int code = regcomp(&pattern->regex, text, REG_EXTENDED | flags);
    uselocale(before);
    if (code == 0)
        return true;
    regerror(code, &pattern->regex, cause, USER_REGEX_CAUSE_ROOM);
    if (pattern->locale != NULL)
        freelocale(pattern->locale);
    return false;
}

bool user_regex_matches(const struct user_regex *pattern, const char *text, size_t group_count, regmatch_t *groups)
{
    locale_t before = uselocale(pattern->locale);
    int code = regexec(&pattern->regex, text, group_count, groups, 0);
    uselocale(before);
    return code == 0;
}

void user_regex_free(struct user_regex *pattern)
{
    regfree(&pattern->regex);
    if (pattern->locale != NULL)
        freelocale(pattern->locale);
}
