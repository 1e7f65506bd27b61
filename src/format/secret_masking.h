/* Keeps passwords, tokens and keys out of a recorded command line. The traced process runs this code, so it allocates
 * nothing, uses no locale and needs little stack. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The arguments are separated by zero bytes, as in /proc/self/cmdline, and one may hold a whole shell command. Each
 * secret becomes "***", or fewer stars if it was shorter. Returns the new size, which is never larger. `is_cut` says
 * that the last argument went on past the end. */
size_t secrets_mask(char *arguments, size_t size, bool is_cut);
