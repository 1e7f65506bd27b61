/* Parses a file of settings, as people and their editors save one. */
#pragma once

#include <stddef.h>

/* Makes the `size` bytes a UTF-8 string, whether they have a byte order mark or are UTF-16. `text` has room for twice
 * as many and one more. NULL if they are not text. */
char *config_decode(char *text, size_t size);
/* Cuts the text up, and visits each line that is not blank, a comment or a [heading]. */
void config_parse(char *text, void (*visit)(int line, const char *name, const char *value));
/* Cuts off the spaces and quotes around a value. */
char *config_unquote(char *value);
