#include "base/command/plain_text.h"

#include "base/utf8.h"

#include <ctype.h>

/* Removes the first character from `text` and returns it, or its escape, which is built in `room`. */
static struct slice take_plain(struct slice *text, char room[5])
{
    struct slice piece = {text->data, utf8_printable_length(text->data, text->size)};
    size_t taken = larger(piece.size, 1);
    if (piece.size == 0)
        piece = (struct slice){(const uint8_t *)room, (size_t)snprintf(room, 5, "\\x%02x", *text->data)};
    *text = (struct slice){text->data + taken, text->size - taken};
    return piece;
}

void print_plain(FILE *out, const char *text)
{
    char room[5];
    for (struct slice left = slice_of_string(text); left.size > 0;) {
        struct slice piece = take_plain(&left, room);
        fwrite(piece.data, 1, piece.size, out);
    }
}

const char *plain_text(struct arena *arena, const char *text)
{
    size_t ascii = 0;
    while (text[ascii] >= ' ' && text[ascii] <= '~')
        ascii++;
    if (text[ascii] == '\0')
        return arena_string(arena, text, ascii);
    char room[5];
    struct buffer out = {.arena = arena};
    for (struct slice left = slice_of_string(text); left.size > 0;) {
        struct slice piece = take_plain(&left, room);
        write_bytes(&out, piece.data, piece.size);
    }
    write_bytes(&out, "", 1);
    return (const char *)out.data;
}

const char *plain_text_shortened(struct arena *arena, const char *text, size_t most)
{
    const char *plain = plain_text(arena, text);
    size_t shown = smaller(strlen(plain), most);
    while (((unsigned char)plain[shown] & 0xc0) == 0x80)
        shown++;
    if (plain[shown] == '\0')
        return plain;
    struct buffer out = {.arena = arena};
    write_bytes(&out, plain, shown);
    write_bytes(&out, "...", sizeof "...");
    return (const char *)out.data;
}

void write_masking_numbers(struct buffer *out, const char *text, size_t size, char mask)
{
    for (size_t i = 0; i < size; i++)
        if (!isdigit((unsigned char)text[i]))
            write_bytes(out, &text[i], 1);
        else if (i == 0 || !isdigit((unsigned char)text[i - 1]))
            write_bytes(out, &mask, 1);
}
