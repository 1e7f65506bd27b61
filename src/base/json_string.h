/* Quotes and escapes strings, for every JSON output and for the text form of a call.
 *
 * A file name may hold any bytes. Valid UTF-8 is printed as it is, apart from control characters. In JSON, a byte that
 * is not part of valid UTF-8 becomes the lone surrogate \udcXX, which Python's "surrogateescape" turns back into that
 * byte. In text it becomes \xXX. */
#pragma once

#include "base/buffered_printer.h"

/* Prints the escaped text without quotes around it. */
void put_escaped(struct printer *printer, struct slice text);
/* Prints a string in quotes, or `null` for NULL. */
void put_string(struct printer *printer, const char *text);
