/* A hash table of strings. It numbers the strings from 0 in the order in which they are added, and keeps an item of a
 * fixed type with each. Items never move. Make a table with STRING_TABLE_OF(), and reach an entry's item with
 * ITEM_OF(). */
#pragma once

#include "base/bytes.h"
#include "base/hash_table.h"

struct string_entry {
    const char *text;
    size_t index;
    uint64_t item[]; /* zeroed at first */
};

struct string_table {
    struct arena *arena;
    size_t item_size;
    struct table table;
    struct vector words;
    struct string_entry *recent[256]; /* by hint */
};

#define STRING_TABLE_OF(in, type) ((struct string_table){.arena = (in), .item_size = sizeof(type)})
#define ITEM_OF(word, type) ((type *)item_of(word))

static inline void *item_of(const struct string_entry *word)
{
    return (char *)word + offsetof(struct string_entry, item);
}

/* Returns NULL if the string has not been added. */
struct string_entry *string_table_find(const struct string_table *table, const char *text);
/* Returns the string's entry, which it makes if the string is new. */
struct string_entry *string_table_add(struct string_table *table, const char *text);

/* Does the same without hashing if the last call with this hint had the same string. A call's token is a good hint. */
ALWAYS_INLINE struct string_entry *string_table_add_cached(struct string_table *table, const char *text, size_t hint)
{
    struct string_entry **recent = &table->recent[hint % COUNT_OF(table->recent)];
    if (UNLIKELY(*recent == NULL || strcmp((*recent)->text, text) != 0))
        *recent = string_table_add(table, text);
    return *recent;
}

static inline struct string_entry *string_table_at(const struct string_table *table, size_t index)
{
    return VECTOR_ITEMS(table->arena, &table->words, struct string_entry *)[index];
}

/* These two pass a string from one process to another. The string that is read points into the input. */
void write_text(struct buffer *out, const char *text);
const char *read_text(struct input *in);
