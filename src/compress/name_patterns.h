/* Splits file names into a pattern and integers, so that restart_000120.r7 and restart_000130.r7 differ by a stride.
 *
 * In a pattern, the bytes NAME_MARK NAME_NUMBER stand for two columns: a number, and the width that zeros pad it to (0
 * if it has no leading zero). NAME_MARK NAME_TEXT stands for one column of up to eight bytes, lowest first. */
#pragma once

#include "base/bytes.h"

enum { NAME_MARK = 0, NAME_NUMBER = 'd', NAME_TEXT = 's', NAME_DIGITS = 18, NAME_LONGEST = 8192 };

/* Writes a name's pattern. With `as_text` all bytes go to columns, so names of similar length share a pattern. */
void name_pattern(struct slice name, bool as_text, struct buffer *pattern);
/* Calls `take` with the value of each column in turn. */
void name_values(struct slice name, bool as_text, void (*take)(void *context, int64_t value), void *context);
/* Returns SIZE_MAX if the pattern is malformed. */
size_t name_column_count(struct slice pattern);
bool name_has_text_columns(struct slice pattern);
/* Returns the most bytes that name_expand() may write, including the terminating zero. */
size_t name_room(struct slice pattern);
void name_expand(struct slice pattern, const int64_t *values, char *name);
