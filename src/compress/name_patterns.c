#include "compress/name_patterns.h"

static bool is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

/* Returns how many bytes from `at` go into one column, or 0 if the byte there belongs to the pattern. */
static size_t span_at(struct slice name, size_t at, bool as_text)
{
    if (as_text)
        return smaller(name.size - at, 8);
    size_t digits = 0;
    while (digits < NAME_DIGITS && at + digits < name.size && is_digit(name.data[at + digits]))
        digits++;
    return digits;
}

void name_pattern(struct slice name, bool as_text, struct buffer *pattern)
{
    uint8_t *out = buffer_room(pattern, 2 * name.size);
    for (size_t at = 0; at < name.size;) {
        size_t span = span_at(name, at, as_text);
        *out++ = span == 0 ? name.data[at] : NAME_MARK;
        if (span > 0)
            *out++ = as_text ? NAME_TEXT : NAME_NUMBER;
        at += larger(span, 1);
    }
    pattern->size = (size_t)(out - pattern->data);
}

void name_values(struct slice name, bool as_text, void (*take)(void *context, int64_t value), void *context)
{
    for (size_t at = 0; at < name.size;) {
        size_t span = span_at(name, at, as_text);
        const uint8_t *bytes = &name.data[at];
        uint64_t value = 0;
        for (size_t i = 0; i < span; i++)
            value = as_text ? value | (uint64_t)bytes[i] << 8 * i : value * 10 + (bytes[i] - '0');
        if (span > 0)
            take(context, (int64_t)value);
        if (span > 0 && !as_text)
            take(context, span > 1 && bytes[0] == '0' ? (int64_t)span : 0);
        at += larger(span, 1);
    }
}

size_t name_column_count(struct slice pattern)
{
    size_t count = 0;
    for (size_t at = 0; at < pattern.size; at++) {
        if (pattern.data[at] != NAME_MARK)
            continue;
        if (++at == pattern.size || (pattern.data[at] != NAME_NUMBER && pattern.data[at] != NAME_TEXT))
            return SIZE_MAX;
        count += pattern.data[at] == NAME_NUMBER ? 2 : 1;
    }
    return count;
}

size_t name_room(struct slice pattern)
{
    /* A mark of two bytes becomes at most the 20 digits of a 64-bit number. */
    return pattern.size * 10 + 1;
}

static char *expand_number(char *out, uint64_t number, uint64_t width)
{
    char digits[20];
    size_t count = 0;
    do {
        digits[count++] = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0 || count < smaller(width, NAME_DIGITS));
    while (count > 0)
        *out++ = digits[--count];
    return out;
}

void name_expand(struct slice pattern, const int64_t *values, char *name)
{
    for (size_t at = 0; at < pattern.size; at++) {
        if (pattern.data[at] != NAME_MARK) {
            *name++ = (char)pattern.data[at];
        } else if (pattern.data[++at] == NAME_NUMBER) {
            name = expand_number(name, (uint64_t)values[0], (uint64_t)values[1]);
            values += 2;
        } else {
            for (uint64_t bytes = (uint64_t)*values++; bytes != 0; bytes >>= 8)
                *name++ = (char)(bytes & 0xff);
        }
    }
    *name = '\0';
}

bool name_has_text_columns(struct slice pattern)
{
    return memmem(pattern.data, pattern.size, (const char[]){NAME_MARK, NAME_TEXT}, 2) != NULL;
}
