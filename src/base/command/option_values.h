/* Catches an option whose value was forgotten, as in "--dir --dry-run", where getopt_long() takes the next option as
 * the value. A value that really starts with two dashes can be written after an equals sign. */
#pragma once

#include <getopt.h>
#include <stdbool.h>
#include <string.h>

/* Call this after getopt_long() has returned the option in `word`. */
static inline bool took_next_option(const char *word)
{
    return optarg != NULL && strchr(word, '=') == NULL && strncmp(optarg, "--", 2) == 0;
}
