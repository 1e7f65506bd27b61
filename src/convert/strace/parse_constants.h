/* Turns strace's constants into a trace's codes, from names, from the numbers of -X raw, or from both of -X verbose.
 * Numbers are taken to mean what they do on this machine. */
#pragma once

#include "format/descriptor.h"

/* Names and numbers joined by '|', in the trace's code for a kind. With no kind, in that of Linux. As in tokenizer.h,
 * returns the place after them, or NULL. */
char *scan_constants(char *at, const struct kind *kind, int64_t *code);
/* The code of the error that follows a result of -1, or 0 if none does. One with no known number gets 4095. */
int64_t scan_error(char *at);
