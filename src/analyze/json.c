#include "analyze/json.h"

#include <stdlib.h>
#include <string.h>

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

json_t *text_or_null(const char *text)
{
    return text == NULL ? json_null() : json_text(text);
}

json_t *json_source(const rondo_source *source)
{
    return json_pack("{s:o, s:o, s:o, s:o, s:I}", "function", text_or_null(source->function), "file",
                     text_or_null(source->file), "line",
                     source->file == NULL ? json_null() : json_integer(source->line), "module",
                     text_or_null(source->module), "offset", (json_int_t)source->offset);
}
