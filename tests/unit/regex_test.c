/* The tracer's regular expressions match what the C library's do. */
#include "harness.h"
#include "wrap/core/regex.h"

#include <locale.h>
#include <regex.h>
#include <stdio.h>

enum { ROOM = 256 };

static void append_random(char text[ROOM], const char *const *pieces, size_t count, size_t most)
{
    for (size_t length = random_between(0, most); length > 0; length--)
        (void)snprintf(text + strlen(text), ROOM - strlen(text), "%s", pieces[random_between(0, count - 1)]);
}

static bool compiles(struct regex *pattern, const char *text, bool is_utf8)
{
    jmp_buf jump, *outer = plain_arena.escape;
    volatile bool is_compiled = false;
    if (ARENA_TRY(&plain_arena, jump)) {
        *pattern = regex_compile(&plain_arena, slice_of_string(text), is_utf8);
        is_compiled = true;
    }
    plain_arena.escape = outer;
    plain_arena.error = NULL;
    return is_compiled;
}

static void compare_matches(const char *expression, const struct regex *pattern, const regex_t *regex)
{
    static const char *const LETTERS[] = {"a", "b", "ab", "/", ".", "1", "_", " ", "-", "ü", "ö", "]"};
    for (int i = 0; i < 20; i++) {
        char text[ROOM] = "";
        regmatch_t match;
        append_random(text, LETTERS, COUNT_OF(LETTERS), 5);
        bool in_part = regexec(regex, text, 1, &match, 0) == 0;
        bool in_whole = in_part && match.rm_so == 0 && text[match.rm_eo] == '\0';
        if (regex_matches(pattern, text, false) == in_part && regex_matches(pattern, text, true) == in_whole)
            continue;
        printf("# '%s' on '%s'\n", expression, text);
        CU_FAIL("it matches differently");
    }
}

/* The C library errs on assertions that are repeated or follow a repetition, so those stand only at the ends. */
static void compare_in(const char *locale)
{
    static const char *const EDGES[] = {"^", "$", "\\<", "\\>", "\\b"};
    static const char *const PIECES[] = {
        "a",      "b",     "ü",    "/",     ".",    "\\.",          "*",    "+",    "?",
        "|",      "(",     ")",    "(a|b)", "{2}",  "{1,2}",        "{,2}", "{2,}", "[ab]",
        "[^a]",   "[a-c]", "[]a]", "[öü]",  "[a-]", "[[:digit:]_]", "\\w",  "\\S",  "[^[:alpha:]]",
        "[[.-.]]"};
    CU_ASSERT_FATAL(setlocale(LC_ALL, locale) != NULL);
    int compared = 0;
    for (int trial = 0; trial < trials(4000); trial++) {
        char expression[ROOM] = "";
        regex_t regex;
        struct regex pattern;
        append_random(expression, EDGES, COUNT_OF(EDGES), 1);
        append_random(expression, PIECES, COUNT_OF(PIECES), 5);
        append_random(expression, EDGES, 2, 1);
        arena_reset(&plain_arena);
        bool is_valid = regcomp(&regex, expression, REG_EXTENDED) == 0;
        if (compiles(&pattern, expression, strcmp(locale, "C") != 0) != is_valid) {
            printf("# '%s'\n", expression);
            CU_FAIL("only one of them takes it");
        } else if (is_valid) {
            compare_matches(expression, &pattern, &regex);
            compared++;
        }
        if (is_valid)
            regfree(&regex);
    }
    CU_ASSERT(compared > trials(4000) / 2);
}

static void bytes_match_as_in_the_c_locale(void)
{
    compare_in("C");
}

static void characters_match_as_under_utf8(void)
{
    compare_in("C.UTF-8");
}

static void what_is_broken_or_too_large_is_refused(void)
{
    static const char *const REFUSED[] = {"[a",     "[[:nothing:]]", "[z-a]", "a\\",
                                          "(a)\\1", "a{2,1}",        "a{",    "(a{999}){999}"};
    struct regex pattern;
    for (size_t i = 0; i < COUNT_OF(REFUSED); i++)
        CU_ASSERT_FALSE(compiles(&pattern, REFUSED[i], false));
}

int main(int argc, char **argv)
{
    static const struct test TESTS[] = {TEST(bytes_match_as_in_the_c_locale), TEST(characters_match_as_under_utf8),
                                        TEST(what_is_broken_or_too_large_is_refused)};
    return run_tests(TESTS, COUNT_OF(TESTS), argc, argv);
}
