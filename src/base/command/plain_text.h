/* Prepares names from a trace for printing or for grouping. */
#pragma once

#include "base/bytes.h"

#include <stdio.h>

/* These two escape control characters and invalid UTF-8, which could break a table or drive a terminal. For example, a
 * tab becomes "\x09". */
void print_plain(FILE *out, const char *text);
const char *plain_text(struct arena *arena, const char *text);
/* The same, but a longer text ends after the character that has its byte number `most`, in "...". */
const char *plain_text_shortened(struct arena *arena, const char *text, size_t most);
/* Appends the text with each run of digits replaced by `mask`. For example, "out_12.h5" becomes "out_#.h#". */
void write_masking_numbers(struct buffer *out, const char *text, size_t size, char mask);
