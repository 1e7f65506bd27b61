/* Byte strings, and the integer coding that traces use.
 *
 * A `slice` points to bytes that it does not own. A `buffer` grows in an arena: start with `{.arena = arena}` and call
 * write_*(). An `input` reads a slice with read_*(), which fail the arena and never run past the end.
 *
 * Unsigned numbers are LEB128 "varints", with seven bits to a byte. Signed numbers are zigzag coded first. */
#pragma once

#include "base/arena.h"

#include <string.h>

enum { VARINT_MAX = 10 };

struct slice {
    const uint8_t *data;
    size_t size;
};

struct buffer {
    struct arena *arena;
    uint8_t *data;
    size_t size, capacity;
};

struct input {
    struct arena *arena;
    const uint8_t *at, *end;
};

/* Maps 0, -1, 1, -2, ... to 0, 1, 2, 3, ..., so that small negative numbers take few bytes. */
static inline uint64_t zigzag(int64_t value)
{
    return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}

static inline int64_t unzigzag(uint64_t code)
{
    return (int64_t)(code >> 1 ^ -(code & 1));
}

/* Arithmetic modulo 2^64, so that any two values have a difference and overflow is defined. */
static inline int64_t wrapping_add(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

static inline int64_t wrapping_sub(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a - (uint64_t)b);
}

static inline int64_t wrapping_mul(int64_t a, uint64_t b)
{
    return (int64_t)((uint64_t)a * b);
}

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline unsigned bit_length(uint64_t value)
{
    return value == 0 ? 0 : 64 - (unsigned)__builtin_clzll(value);
}

static inline uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b != 0) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Stores at most VARINT_MAX bytes, and returns the address after them. */
static inline uint8_t *store_varint(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out = (uint8_t)value;
    return out + 1;
}

static inline bool slice_equal(struct slice a, struct slice b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline struct slice slice_copy(struct arena *arena, struct slice slice)
{
    return (struct slice){arena_copy(arena, slice.data, slice.size), slice.size};
}

static inline struct slice slice_of_string(const char *text)
{
    return (struct slice){(const uint8_t *)text, strlen(text)};
}

static inline bool slice_equals_string(struct slice slice, const char *text)
{
    return slice_equal(slice, slice_of_string(text));
}

/* Returns the bytes before the first separator, or all of them, and removes them and the separator from `text`. */
static inline struct slice slice_take_until(struct slice *text, char separator)
{
    const uint8_t *end = text->size == 0 ? NULL : memchr(text->data, separator, text->size);
    struct slice word = {text->data, end == NULL ? text->size : (size_t)(end - text->data)};
    *text = end == NULL ? (struct slice){text->data, 0} : (struct slice){end + 1, text->size - word.size - 1};
    return word;
}

static inline struct slice buffer_slice(const struct buffer *buffer)
{
    return (struct slice){buffer->data, buffer->size};
}

static inline struct input input_of(struct arena *arena, struct slice slice)
{
    return (struct input){arena, slice.data, slice.size == 0 ? slice.data : slice.data + slice.size};
}

/* Returns room for `size` more bytes. After writing there, the caller adds the number written to buffer->size. */
uint8_t *buffer_room(struct buffer *buffer, size_t size);
void write_bytes(struct buffer *buffer, const void *data, size_t size);
void write_unsigned(struct buffer *buffer, uint64_t value);
void write_signed(struct buffer *buffer, int64_t value);
/* Writes the slice's size and then its bytes. read_slice() reads them back. */
void write_slice(struct buffer *buffer, struct slice slice);

_Noreturn void input_damaged(const struct input *input);
uint64_t read_unsigned(struct input *input);
int64_t read_signed(struct input *input);
/* Reads an unsigned number, and fails the arena unless it is below `limit`. */
uint64_t read_below(struct input *input, uint64_t limit);
/* Reads the number of items that follow, and fails the arena unless at least one byte is left for each. */
size_t read_count(struct input *input);
struct slice read_bytes(struct input *input, uint64_t size);
struct slice read_slice(struct input *input);
