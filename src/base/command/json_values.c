#include "base/command/json_values.h"

#include "base/json_string.h"

json_t *json_text(const char *text)
{
    return json_string_nocheck(text == NULL ? "" : text);
}

json_t *text_or_null(const char *text)
{
    return text == NULL ? json_null() : json_text(text);
}

json_t *integer_or_null(bool is_known, int64_t number)
{
    return is_known ? json_integer(number) : json_null();
}

json_t *bytes_json(double bytes)
{
    return json_integer(bytes < 0x1p62 ? (json_int_t)bytes : (json_int_t)0x1p62);
}

void release_json(void *value)
{
    json_decref(value);
}

json_t *json_source(const rondo_source *source)
{
    return json_pack("{s:o, s:o, s:o, s:o, s:I}", "function", text_or_null(source->function), "file",
                     text_or_null(source->file), "line",
                     source->file == NULL ? json_null() : json_integer(source->line), "module",
                     text_or_null(source->module), "offset", (json_int_t)source->offset);
}

/* Prints the comma and white space that go between a container's items, or just inside its brackets. */
static void put_gap(struct printer *printer, size_t flags, int depth, bool has_comma)
{
    int indent = (int)(flags & JSON_MAX_INDENT);
    put_text(printer, !has_comma ? "" : indent > 0 || (flags & JSON_COMPACT) ? "," : ", ");
    put_text(printer, indent > 0 ? "\n" : "");
    for (int i = 0; i < indent * depth; i++)
        put_char(printer, ' ');
}

static void put_json(struct printer *printer, json_t *value, size_t flags, int depth)
{
    size_t index = 0;
    if (json_is_string(value)) {
        put_string(printer, json_string_value(value));
    } else if (json_array_size(value) > 0) {
        put_char(printer, '[');
        for (json_t *item; (item = json_array_get(value, index)) != NULL; index++) {
            put_gap(printer, flags, depth + 1, index > 0);
            put_json(printer, item, flags, depth + 1);
        }
        put_gap(printer, flags, depth, false);
        put_char(printer, ']');
    } else if (json_object_size(value) > 0) {
        put_char(printer, '{');
        for (void *member = json_object_iter(value); member != NULL; member = json_object_iter_next(value, member)) {
            put_gap(printer, flags, depth + 1, index++ > 0);
            put_string(printer, json_object_iter_key(member));
            put_text(printer, flags & JSON_COMPACT ? ":" : ": ");
            put_json(printer, json_object_iter_value(member), flags, depth + 1);
        }
        put_gap(printer, flags, depth, false);
        put_char(printer, '}');
    } else if (json_is_integer(value)) {
        put_signed(printer, json_integer_value(value));
    } else {
        char text[64];
        put_bytes(printer, text, smaller(json_dumpb(value, text, sizeof text, flags | JSON_ENCODE_ANY), sizeof text));
    }
}

void json_write(FILE *out, json_t *value, size_t flags)
{
    struct printer printer;
    printer_start(&printer, out, true);
    put_json(&printer, value, flags, 0);
    printer_flush(&printer);
}
