/* Names from a trace, for output in which a tab, a newline or an escape would do harm. Those become "\x09". */
#ifndef RONDO_ANALYZE_TEXT_H
#define RONDO_ANALYZE_TEXT_H

#include "compress/arena.h"

#include <stdio.h>

void print_plain(FILE *out, const char *text);
const char *plain_text(struct arena *arena, const char *text);

#endif
