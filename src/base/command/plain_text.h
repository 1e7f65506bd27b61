/* Names from a trace, made fit to show or to group. */
#pragma once

#include "base/bytes.h"

#include <stdio.h>

/* For output in which a tab, a newline or an escape would do harm. Those become "\x09". */
void print_plain(FILE *out, const char *text);
const char *plain_text(struct arena *arena, const char *text);
/* Appends the text with one `mask` for each run of digits. */
void write_masking_numbers(struct buffer *out, const char *text, size_t size, char mask);
