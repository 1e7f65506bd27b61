/* Checks untrusted text, from a trace or a file system, before it goes to a terminal or into JSON. In both length
 * functions, `left` is the number of bytes from `at` on, and is at least 1. */
#pragma once

#include "base/bytes.h"

/* Returns the length of the well-formed multi-byte UTF-8 character at `at`, or 0 for ASCII or an invalid sequence. */
size_t utf8_sequence_length(const uint8_t *at, size_t left);
/* Returns the length of the character at `at`, or 0 if it is a control character or is not valid UTF-8. */
size_t utf8_printable_length(const uint8_t *at, size_t left);
/* Replaces each byte of a string that is not part of a printable character with '?'. */
void utf8_sanitize(char *text);
