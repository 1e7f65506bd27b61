#include "base/command/string_table.h"

static struct string_entry *look_up(const struct string_table *table, const char *text, uint64_t *key)
{
    *key = hash_bytes(text, strlen(text), 0);
    for (ref found; (found = (ref)table_get(table->arena, &table->table, *key)) != 0; *key = table_next(*key)) {
        struct string_entry *word = arena_at(table->arena, found);
        if (strcmp(word->text, text) == 0)
            return word;
    }
    return NULL;
}

struct string_entry *string_table_find(const struct string_table *table, const char *text)
{
    uint64_t key;
    return look_up(table, text, &key);
}

struct string_entry *string_table_add(struct string_table *table, const char *text)
{
    uint64_t key;
    struct string_entry *word = look_up(table, text, &key);
    if (word != NULL)
        return word;
    word = arena_array(table->arena, sizeof *word + table->item_size, 1);
    word->text = arena_string(table->arena, text, strlen(text));
    word->index = table->words.count;
    *(struct string_entry **)vector_push(table->arena, &table->words, sizeof(void *)) = word;
    table_put(table->arena, &table->table, key, arena_ref(table->arena, word));
    return word;
}

void write_text(struct buffer *out, const char *text)
{
    write_slice(out, (struct slice){(const uint8_t *)text, strlen(text) + 1});
}

const char *read_text(struct input *in)
{
    return (const char *)read_slice(in).data;
}
