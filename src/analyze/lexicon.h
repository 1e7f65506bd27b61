/* Numbers texts from 0 in the order in which they come, and keeps an item with each. Items do not move. */
#ifndef RONDO_ANALYZE_LEXICON_H
#define RONDO_ANALYZE_LEXICON_H

#include "compress/bytes.h"
#include "compress/table.h"

struct word {
    const char *text;
    size_t index;
    uint64_t item[]; /* zeroed at first */
};

struct lexicon {
    struct arena *arena;
    size_t item_size;
    struct table table;
    struct vector words;
    struct word *recent[256]; /* by hint */
};

#define LEXICON_OF(in, type) ((struct lexicon){.arena = (in), .item_size = sizeof(type)})
#define ITEM_OF(word, type) ((type *)item_of(word))

static inline void *item_of(const struct word *word)
{
    return (char *)word + offsetof(struct word, item);
}

/* NULL if it has not been added. */
struct word *lexicon_find(const struct lexicon *lexicon, const char *text);
struct word *lexicon_add(struct lexicon *lexicon, const char *text);

/* The same, and quicker if the text is the last one that came with this hint, such as a call's token. */
ALWAYS_INLINE struct word *lexicon_recall(struct lexicon *lexicon, const char *text, size_t hint)
{
    struct word **recent = &lexicon->recent[hint % COUNT_OF(lexicon->recent)];
    if (UNLIKELY(*recent == NULL || strcmp((*recent)->text, text) != 0))
        *recent = lexicon_add(lexicon, text);
    return *recent;
}

static inline struct word *lexicon_at(const struct lexicon *lexicon, size_t index)
{
    return VECTOR_ITEMS(lexicon->arena, &lexicon->words, struct word *)[index];
}

/* For a text on its way from one process to another. What is read lies in the input. */
void write_text(struct buffer *out, const char *text);
const char *read_text(struct input *in);

#endif
