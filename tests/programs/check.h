/* CHECK(condition) ends a test program with a message if the condition is false. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)

static inline void check(int holds, const char *text, const char *file, int line)
{
    if (!holds) {
        fprintf(stderr, "%s:%d: %s does not hold (errno: %m)\n", file, line, text);
        exit(EXIT_FAILURE);
    }
}
