#include "base/json_string.h"

#include "base/utf8.h"

static bool is_plain(uint8_t byte)
{
    return byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\';
}

/* Tests eight bytes at once. Each term sets the high bit of some byte if one is of a kind that is not plain. */
static bool are_plain(const uint8_t *bytes)
{
    static const uint64_t ONES = 0x0101010101010101U;
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    uint64_t high = word | (word + ONES), control = word - ' ' * ONES;
    uint64_t quote = (word ^ '"' * ONES) - ONES, backslash = (word ^ '\\' * ONES) - ONES;
    return ((high | control | quote | backslash) & 0x80 * ONES) == 0;
}

/* Prints the character at `at`, which is not plain ASCII, and returns its length in bytes. */
static size_t put_special(struct printer *printer, const uint8_t *at, size_t left)
{
    size_t length = utf8_sequence_length(at, left);
    if (length > 0 && utf8_printable_length(at, left) == 0) {
        put_formatted(printer, "\\u%04x", at[1]);
    } else if (length > 0) {
        put_bytes(printer, at, length);
    } else if (*at == '"' || *at == '\\' || *at == '\n' || *at == '\t') {
        put_char(printer, '\\');
        put_char(printer, (char)(*at == '\n' ? 'n' : *at == '\t' ? 't' : *at));
    } else if (printer->json) {
        put_formatted(printer, "\\u%04x", *at < 0x80 ? *at : 0xdc00U + *at);
    } else {
        put_formatted(printer, "\\x%02x", *at);
    }
    return larger(length, 1);
}

void put_escaped(struct printer *printer, struct slice text)
{
    for (size_t at = 0; at < text.size;) {
        size_t start = at;
        while (text.size - at >= sizeof(uint64_t) && are_plain(text.data + at))
            at += sizeof(uint64_t);
        while (at < text.size && is_plain(text.data[at]))
            at++;
        put_bytes(printer, text.data + start, at - start);
        if (at < text.size)
            at += put_special(printer, text.data + at, text.size - at);
    }
}

void put_string(struct printer *printer, const char *text)
{
    if (text == NULL) {
        put_text(printer, "null");
        return;
    }
    put_char(printer, '"');
    put_escaped(printer, slice_of_string(text));
    put_char(printer, '"');
}
