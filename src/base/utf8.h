/* Text from a trace or a file system, on its way to a terminal. */
#pragma once

#include "base/bytes.h"

/* The length of the well-formed UTF-8 character of two or more bytes at `at`, or 0. */
size_t text_character_length(const uint8_t *at, size_t left);
/* The length of the character at `at` if a terminal would only show it, or 0. */
size_t text_printable_length(const uint8_t *at, size_t left);
/* Turns every other byte of a string into '?'. */
void text_sanitize(char *text);
