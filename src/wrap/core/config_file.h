/* Parses the file that RONDO_CONFIG names. It accepts UTF-8 text with any line endings and a byte order mark. */
#pragma once

#include <stdbool.h>

/* Splits the text in place, and visits each line that is not blank, a comment or a [heading]. */
void config_parse(char *text, void (*visit)(int line, const char *name, const char *value));
/* Removes the spaces and straight quotes around a value, in place. */
char *config_unquote(char *value);
/* Returns whether the value starts or ends with a curly quote, as a word processor would insert. An absolute
 * path may end with one. */
bool config_has_typographic_quotes(const char *value);
