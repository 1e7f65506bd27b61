/* Prints JSON, and text that came from a trace or a user. */
#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>

bool print_json(json_t *value, rondo_error *error)
{
    char *text = value == NULL ? NULL : json_dumps(value, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
    json_decref(value);
    if (text == NULL)
        return set_error(error, "out of memory");
    puts(text);
    free(text);
    return true;
}

json_t *json_text(const char *text)
{
    json_t *string = json_string(text == NULL ? "" : text);
    char *copy = string == NULL && text != NULL ? strdup(text) : NULL;
    if (copy == NULL)
        return string;
    for (char *at = copy; *at != '\0'; at++)
        if ((unsigned char)*at >= 0x80)
            *at = '?';
    string = json_string(copy);
    free(copy);
    return string;
}

void print_plain(FILE *out, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at != '\0'; at++) {
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0)
            fprintf(out, "\\u%04x", *++at);
        else if (*at < ' ' || *at == 0x7f)
            fprintf(out, "\\x%02x", *at);
        else
            fputc(*at, out);
    }
}
