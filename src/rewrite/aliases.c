#include "rewrite/aliases.h"

#include "analyze/facts.h"
#include "format/phrases.h"

#include <ctype.h>
#include <inttypes.h>

enum { MOST_NUMBERS = 6, MOST_DIGITS = 18, LONGEST_WORD = 48 };

static const char EXTENSIONS[] = ".bin,.csv,.dat,.h5,.hdf5,.json,.log,.nc,.out,.tmp,.txt,.xml";
static const char MODES[] = "native,internal,external32,mpi://WORLD,mpi://SELF";
static const char HINTS[] = "true,enable,none,access_style,cb_block_size,collective_buffering,striping_factor,"
                            "striping_unit,no_locks,accumulate_ordering,same_size";

struct numbers {
    bool is_set;
    size_t count;
    int64_t values[MOST_NUMBERS];
};

struct aliases aliases_open(struct arena *arena)
{
    return (struct aliases){LEXICON_OF(arena, struct numbers), {.arena = arena}, {.arena = arena}};
}

static bool is_listed(struct slice word, const char *list)
{
    char text[LONGEST_WORD] = "";
    if (word.size == 0 || word.size >= sizeof text || memchr(word.data, '\0', word.size) != NULL)
        return false;
    return is_among(memcpy(text, word.data, word.size), list);
}

/* A slash cannot be in a name, so in its shape one marks a number, or a zero byte. */
static struct numbers take_numbers(struct buffer *shape, struct slice name)
{
    struct numbers numbers = {.is_set = true};
    shape->size = 0;
    for (size_t at = 0, digits; at < name.size; at += larger(digits, 1)) {
        int64_t value = 0;
        for (digits = 0; at + digits < name.size && isdigit(name.data[at + digits]); digits++)
            value = wrapping_add(wrapping_mul(value, 10), name.data[at + digits] - '0');
        if (digits > 0 && digits <= MOST_DIGITS && numbers.count < MOST_NUMBERS) {
            numbers.values[numbers.count++] = value;
            write_bytes(shape, (char[]){'/', (char)('a' + (digits > 1 && name.data[at] == '0' ? digits : 0))}, 2);
        } else if (name.data[at] == '\0') {
            write_bytes(shape, "//", 2);
        } else {
            write_bytes(shape, name.data + at, larger(digits, 1));
        }
    }
    write_bytes(shape, "", 1);
    return numbers;
}

static void write_alias(struct aliases *aliases, struct slice name)
{
    const uint8_t *dot = name.size == 0 ? NULL : memrchr(name.data, '.', name.size);
    struct slice extension = {dot, dot == NULL ? 0 : name.size - (size_t)(dot - name.data)};
    if (name.size == 0 || is_listed(name, ".,..")) {
        write_bytes(&aliases->alias, name.data, name.size);
        return;
    }
    extension.size = is_listed(extension, EXTENSIONS) ? extension.size : 0;
    struct numbers numbers = take_numbers(&aliases->shape, (struct slice){name.data, name.size - extension.size});
    struct word *stem = lexicon_add(&aliases->stems, (const char *)aliases->shape.data);
    struct numbers *first = ITEM_OF(stem, struct numbers);
    if (!first->is_set)
        *first = numbers;
    for (size_t left = stem->index + 1; left > 0; left = (left - 1) / 26)
        write_bytes(&aliases->alias, &(char){(char)('a' + (left - 1) % 26)}, 1);
    for (size_t i = 0; i < numbers.count; i++) {
        char text[32];
        int size = snprintf(text, sizeof text, "_%" PRId64, numbers.values[i] - first->values[i]);
        write_bytes(&aliases->alias, text, (size_t)size);
    }
    write_bytes(&aliases->alias, extension.data, extension.size);
}

static bool is_in_phrase(struct slice word)
{
    for (int64_t item = FIRST_PHRASE; phrase_of(item).size > 0; item++)
        for (const char *at = (const char *)phrase_of(item).data; *at != '\0'; at += strspn(at, "=;")) {
            struct slice known = {(const uint8_t *)at, strcspn(at, "=;")};
            if (slice_equal(known, word))
                return true;
            at += known.size;
        }
    return false;
}

static bool is_setting(struct slice word)
{
    size_t plain = 0;
    while (plain < word.size && (isdigit(word.data[plain]) || word.data[plain] == '*' || word.data[plain] == ':'))
        plain++;
    return plain == word.size || is_listed(word, HINTS) || is_in_phrase(word);
}

static struct slice alias_of_words(struct aliases *aliases, struct slice text, bool has_hints)
{
    const char *separators = has_hints ? "/=;,\n " : "/";
    aliases->alias.size = 0;
    for (size_t start = 0, end; start < text.size; start = end + 1) {
        for (end = start; end < text.size && (text.data[end] == '\0' || strchr(separators, text.data[end]) == NULL);)
            end++;
        struct slice word = {text.data + start, end - start};
        if (has_hints && is_setting(word))
            write_bytes(&aliases->alias, word.data, word.size);
        else
            write_alias(aliases, word);
        write_bytes(&aliases->alias, text.data + end, end < text.size);
    }
    *buffer_room(&aliases->alias, 1) = '\0';
    return buffer_slice(&aliases->alias);
}

const char *alias_of_path(struct aliases *aliases, const char *path)
{
    return (const char *)alias_of_words(aliases, slice_of_string(path), false).data;
}

struct slice alias_of_text(struct aliases *aliases, const rondo_param *param, struct slice text)
{
    if (strcmp(param->name, "mode") == 0 || is_listed(text, MODES))
        return text;
    return alias_of_words(aliases, text, is_among(param->name, "hints,key,value"));
}
