#include "analyze/lexicon.h"

static struct word *look_up(const struct lexicon *lexicon, const char *text, uint64_t *key)
{
    *key = hash_bytes(text, strlen(text), 0);
    for (ref found; (found = (ref)table_get(lexicon->arena, &lexicon->table, *key)) != 0; *key = table_next(*key)) {
        struct word *word = arena_at(lexicon->arena, found);
        if (strcmp(word->text, text) == 0)
            return word;
    }
    return NULL;
}

struct word *lexicon_find(const struct lexicon *lexicon, const char *text)
{
    uint64_t key;
    return look_up(lexicon, text, &key);
}

struct word *lexicon_add(struct lexicon *lexicon, const char *text)
{
    uint64_t key;
    struct word *word = look_up(lexicon, text, &key);
    if (word != NULL)
        return word;
    word = arena_array(lexicon->arena, sizeof *word + lexicon->item_size, 1);
    word->text = arena_string(lexicon->arena, text, strlen(text));
    word->index = lexicon->words.count;
    *(struct word **)vector_push(lexicon->arena, &lexicon->words, sizeof(void *)) = word;
    table_put(lexicon->arena, &lexicon->table, key, arena_ref(lexicon->arena, word));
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
