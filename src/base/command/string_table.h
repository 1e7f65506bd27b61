/* Numbers texts from 0 in the order in which they come, and keeps an item with each. Items do not move. */
#pragma once

#include "base/bytes.h"
#include "base/hash_table.h"

struct word {
    const char *text;
    size_t index;
    uint64_t item[]; /* zeroed at first */
};

struct string_table {
    struct arena *arena;
    size_t item_size;
    struct table table;
    struct vector words;
    struct word *recent[256]; /* by hint */
};

#define STRING_TABLE_OF(in, type) ((struct string_table){.arena = (in), .item_size = sizeof(type)})
#define ITEM_OF(word, type) ((type *)item_of(word))

static inline void *item_of(const struct word *word)
{
    return (char *)word + offsetof(struct word, item);
}

/* NULL if it has not been added. */
struct word *string_table_find(const struct string_table *string_table, const char *text);
struct word *string_table_add(struct string_table *string_table, const char *text);

/* The same, and quicker if the text is the last one that came with this hint, such as a call's token. */
ALWAYS_INLINE struct word *string_table_recall(struct string_table *string_table, const char *text, size_t hint)
{
    struct word **recent = &string_table->recent[hint % COUNT_OF(string_table->recent)];
    if (UNLIKELY(*recent == NULL || strcmp((*recent)->text, text) != 0))
        *recent = string_table_add(string_table, text);
    return *recent;
}

static inline struct word *string_table_at(const struct string_table *string_table, size_t index)
{
    return VECTOR_ITEMS(string_table->arena, &string_table->words, struct word *)[index];
}

/* For a text on its way from one process to another. What is read lies in the input. */
void write_text(struct buffer *out, const char *text);
const char *read_text(struct input *in);
