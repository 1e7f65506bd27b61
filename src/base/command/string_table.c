#include "base/command/string_table.h"

static struct word *look_up(const struct string_table *string_table, const char *text, uint64_t *key)
{
    *key = hash_bytes(text, strlen(text), 0);
    for (ref found; (found = (ref)table_get(string_table->arena, &string_table->table, *key)) != 0;
         *key = table_next(*key)) {
        struct word *word = arena_at(string_table->arena, found);
        if (strcmp(word->text, text) == 0)
            return word;
    }
    return NULL;
}

struct word *string_table_find(const struct string_table *string_table, const char *text)
{
    uint64_t key;
    return look_up(string_table, text, &key);
}

struct word *string_table_add(struct string_table *string_table, const char *text)
{
    uint64_t key;
    struct word *word = look_up(string_table, text, &key);
    if (word != NULL)
        return word;
    word = arena_array(string_table->arena, sizeof *word + string_table->item_size, 1);
    word->text = arena_string(string_table->arena, text, strlen(text));
    word->index = string_table->words.count;
    *(struct word **)vector_push(string_table->arena, &string_table->words, sizeof(void *)) = word;
    table_put(string_table->arena, &string_table->table, key, arena_ref(string_table->arena, word));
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
