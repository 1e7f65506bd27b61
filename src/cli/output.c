/* Prints JSON, and text that came from a trace or a user. */
#include "cli/cli.h"

bool write_json(FILE *out, json_t *value, rondo_error *error)
{
    if (value == NULL)
        return set_error(error, "out of memory");
    json_write(out, value, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    json_decref(value);
    putc('\n', out);
    return true;
}

bool print_json(json_t *value, rondo_error *error)
{
    return write_json(stdout, value, error);
}
