#include "base/utf8.h"

size_t utf8_sequence_length(const uint8_t *at, size_t left)
{
    size_t length = at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : 2;
    if (at[0] < 0xc2 || at[0] > 0xf4 || length > left)
        return 0;
    uint8_t low = at[0] == 0xe0 ? 0xa0 : at[0] == 0xf0 ? 0x90 : 0x80;
    uint8_t high = at[0] == 0xed ? 0x9f : at[0] == 0xf4 ? 0x8f : 0xbf;
    for (size_t i = 1; i < length; i++, low = 0x80, high = 0xbf)
        if (at[i] < low || at[i] > high)
            return 0;
    return length;
}

/* Terminals obey the C1 controls too, as characters or as single bytes. */
size_t utf8_printable_length(const uint8_t *at, size_t left)
{
    if (at[0] < 0x80)
        return at[0] >= ' ' && at[0] != 0x7f;
    size_t length = utf8_sequence_length(at, left);
    return length == 2 && at[0] == 0xc2 && at[1] < 0xa0 ? 0 : length;
}

void utf8_sanitize(char *text)
{
    for (size_t left = strlen(text), length; left > 0; text += length, left -= length) {
        length = utf8_printable_length((const uint8_t *)text, left);
        if (length == 0)
            text[length++] = '?';
    }
}
