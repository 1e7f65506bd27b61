/* Prints one value of a parameter: a number, a named constant, a handle or a set of flags. */
#include "format/constants.h"
#include "model/call_printer.h"

#include <inttypes.h>

static const char *constant_name(const struct kind *kind, int64_t value)
{
    if (kind->coding != CODING_FLAGS)
        return value < 0 && (uint64_t)(-1 - value) < kind->constant_count ? kind->constants[-1 - value] : NULL;
    for (size_t i = 0; i < kind->constant_count; i++)
        if (value == (int64_t)1 << i)
            return kind->constants[i];
    return NULL;
}

const char *rondo_constant_name(const rondo_param *param, int64_t value)
{
    const struct kind *kind = kind_named(slice_of_string(param->kind));
    return kind == NULL ? NULL : constant_name(kind, value);
}

static void put_json_quote(struct printer *printer)
{
    if (printer->json)
        put_char(printer, '"');
}

static void put_word(struct printer *printer, const char *word)
{
    put_json_quote(printer);
    put_text(printer, word);
    put_json_quote(printer);
}

static void put_flags(struct printer *printer, const struct kind *kind, uint64_t flags)
{
    enum { ACCESS_MODES = 3 }; /* the first two of OPEN_FLAGS */
    bool any = (flags & ACCESS_MODES) == 0 && strcmp(kind->name, "oflags") == 0;
    put_json_quote(printer);
    if (any)
        put_text(printer, "O_RDONLY");
    for (size_t i = 0; i < kind->constant_count; i++) {
        if ((flags >> i & 1) == 0)
            continue;
        if (any)
            put_char(printer, '|');
        put_text(printer, kind->constants[i]);
        any = true;
    }
    if (flags >> UNNAMED_FLAG_SHIFT != 0)
        put_formatted(printer, any ? "|%#" PRIx64 : "%#" PRIx64, flags >> UNNAMED_FLAG_SHIFT);
    else if (!any)
        put_char(printer, '0');
    put_json_quote(printer);
}

static void put_code(struct printer *printer, const struct kind *kind, int64_t value)
{
    const char *name = constant_name(kind, value);
    if (name != NULL) {
        put_word(printer, name);
    } else if (value == CODE_UNKNOWN) {
        put_word(printer, "unknown");
    } else if (value >= 0 && kind->slot_prefix != NULL) {
        put_json_quote(printer);
        put_text(printer, kind->slot_prefix);
        put_signed(printer, value);
        put_json_quote(printer);
    } else {
        put_signed(printer, value < -NAMED_CODES ? value + NAMED_CODES : value);
    }
}

void put_value(struct printer *printer, const struct kind *kind, int64_t value)
{
    enum coding coding = kind->coding;
    if (coding == CODING_FLAGS)
        put_flags(printer, kind, (uint64_t)value);
    else if (coding == CODING_NAMED || coding == CODING_HANDLE || coding == CODING_PEER || coding == CODING_OPEN_FILE)
        put_code(printer, kind, value);
    else if (coding == CODING_OCTAL && !printer->json)
        put_formatted(printer, "%#" PRIo64, (uint64_t)value);
    else
        put_signed(printer, value);
}
