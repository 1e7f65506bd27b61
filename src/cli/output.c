/* Prints JSON, and text that came from a trace or a user. */
#include "cli/cli.h"
#include "format/text.h"

#include <stdlib.h>
#include <string.h>

bool write_json(FILE *out, json_t *value, rondo_error *error)
{
    char *text = value == NULL ? NULL : json_dumps(value, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
    json_decref(value);
    if (text == NULL)
        return set_error(error, "out of memory");
    /* Jansson leaves this one control character as it is. */
    for (const char *at = text; *at != '\0'; at++)
        *at == 0x7f ? fputs("\\u007f", out) : putc(*at, out);
    putc('\n', out);
    free(text);
    return true;
}

bool print_json(json_t *value, rondo_error *error)
{
    return write_json(stdout, value, error);
}
