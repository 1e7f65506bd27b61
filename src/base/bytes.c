#include "base/bytes.h"

uint8_t *buffer_room(struct buffer *buffer, size_t size)
{
    if (buffer->data == NULL || size > buffer->capacity - buffer->size) {
        /* With a multiple of eight, a buffer that was allocated last ends where the arena does, and grows in place. */
        size_t capacity = (larger(buffer->size + size, larger(32, buffer->capacity * 2)) + 7) / 8 * 8;
        if (buffer->data != NULL &&
            (char *)buffer->data + buffer->capacity == buffer->arena->base + buffer->arena->used) {
            arena_lengthen(buffer->arena, capacity - buffer->capacity);
            buffer->capacity = capacity;
            return buffer->data + buffer->size;
        }
        uint8_t *data = arena_array(buffer->arena, capacity, 1);
        if (buffer->data != NULL)
            memcpy(data, buffer->data, buffer->size);
        buffer->data = data;
        buffer->capacity = capacity;
    }
    return buffer->data + buffer->size;
}

void write_bytes(struct buffer *buffer, const void *data, size_t size)
{
    if (size > 0)
        memcpy(buffer_room(buffer, size), data, size);
    buffer->size += size;
}

void write_unsigned(struct buffer *buffer, uint64_t value)
{
    bool has_room = buffer->capacity - buffer->size >= VARINT_MAX;
    uint8_t *start = LIKELY(has_room) ? buffer->data + buffer->size : buffer_room(buffer, VARINT_MAX);
    buffer->size += (size_t)(store_varint(start, value) - start);
}

void write_signed(struct buffer *buffer, int64_t value)
{
    write_unsigned(buffer, zigzag(value));
}

void write_slice(struct buffer *buffer, struct slice slice)
{
    write_unsigned(buffer, slice.size);
    write_bytes(buffer, slice.data, slice.size);
}

void input_damaged(const struct input *input)
{
    arena_fail_damaged(input->arena);
}

uint64_t read_unsigned(struct input *input)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && input->at < input->end; shift += 7) {
        uint8_t byte = *input->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    input_damaged(input);
}

int64_t read_signed(struct input *input)
{
    return unzigzag(read_unsigned(input));
}

uint64_t read_below(struct input *input, uint64_t limit)
{
    uint64_t value = read_unsigned(input);
    if (value >= limit)
        input_damaged(input);
    return value;
}

size_t read_count(struct input *input)
{
    uint64_t count = read_unsigned(input);
    if (count > (uint64_t)(input->end - input->at))
        input_damaged(input);
    return count;
}

struct slice read_bytes(struct input *input, uint64_t size)
{
    if (size > (uint64_t)(input->end - input->at))
        input_damaged(input);
    struct slice slice = {input->at, size};
    input->at += size;
    return slice;
}

struct slice read_slice(struct input *input)
{
    return read_bytes(input, read_unsigned(input));
}
