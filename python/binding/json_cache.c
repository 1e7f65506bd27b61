#include "json_cache.h"

#include "base/hash_table.h"
#include "model/stored_form.h"

#include <stdlib.h>

enum { PHRASES = 1024, KEY_WORDS = 40, PHRASE_BYTES = 440, COPY_STEP = 32, PATIENCE = 32 };

/* Stands for a call's offset, which is new in most calls that are otherwise the same. */
#define BLANK 8765432109876543210
#define AS_TEXT(number) #number
#define TEXT_OF(macro) AS_TEXT(macro)

struct phrase {
    uint16_t key_words, args_size, notes_size, blank_at;
    int64_t key[KEY_WORDS];
    uint8_t text[PHRASE_BYTES + COPY_STEP];
};

/* The parameters that a function's texts depend on, a bit for each. */
struct grammar {
    uint32_t numbers, lists;
    int blank; /* or -1 */
    bool has_strings;
};

static struct grammar grammar_of(const rondo_function *function)
{
    const struct layout *layout = stored_layout(function);
    struct grammar grammar = {.blank = -1};
    for (int i = 0; i < (int)layout->param_count; i++) {
        const struct param_layout *param = &layout->params[i];
        enum coding coding = param->kind->coding;
        bool is_number = coding == CODING_NUMBER || coding == CODING_OFFSET;
        if (param->is_derived && !may_be_shown(&function->params[i]))
            continue;
        if (coding == CODING_TEXT || coding == CODING_PATH)
            grammar.has_strings = true;
        else if (param->is_array || coding == CODING_STATUS || coding == CODING_COMPLETION)
            grammar.lists |= 1U << i;
        else if (is_number && !param->is_derived && grammar.blank < 0 &&
                 strcmp(function->params[i].name, "offset") == 0)
            grammar.blank = i;
        else
            grammar.numbers |= 1U << i;
    }
    return grammar;
}

void phrasebook_open(struct phrasebook *book, struct arena *arena, const rondo_trace *trace)
{
    book->recent = ARENA_NEW(arena, struct phrase, PHRASES);
    book->misses = ARENA_NEW(arena, uint8_t, rondo_index_count(trace));
    book->grammars = ARENA_NEW(arena, struct grammar, rondo_function_count(trace) + 1);
    for (size_t i = 0; i < rondo_function_count(trace); i++)
        book->grammars[i] = grammar_of(rondo_function_at(trace, i));
    book->text.arena = arena;
    printer_start_buffer(&book->printer, &book->text, true);
}

/* Returns its length, or 0 if there is too much. */
static size_t key_of(const struct grammar *grammar, const rondo_call *call, int64_t *key)
{
    size_t length = 0;
    key[length++] = (int64_t)call->function->index;
    for (uint32_t left = grammar->numbers | grammar->lists; left != 0; left &= left - 1)
        key[length++] = call->args[__builtin_ctz(left)].value;
    for (uint32_t left = grammar->lists; left != 0; left &= left - 1) {
        const rondo_param *param = &call->function->params[__builtin_ctz(left)];
        const rondo_arg *arg = &call->args[__builtin_ctz(left)];
        uint64_t count = (!param->is_array ? 1 : arg->value < 0 ? 0 : (uint64_t)arg->value) * param->width;
        if (count > KEY_WORDS - length)
            return 0;
        for (size_t item = 0; item < count; item++)
            key[length++] = arg->items[item];
    }
    return length;
}

struct phrasing {
    struct slice args, notes;
};

static struct phrasing phrase_anew(struct phrasebook *book, const rondo_call *call)
{
    struct printer *printer = &book->printer;
    book->text.size = 0;
    printer->at = printer->start;
    put_char(printer, '{');
    put_args(printer, call);
    put_char(printer, '}');
    size_t args_size = book->text.size + (size_t)(printer->at - printer->start);
    put_json_notes(printer, call, "{");
    struct slice all = {(const uint8_t *)printer->start, (size_t)(printer->at - printer->start)};
    if (book->text.size > 0) {
        printer_flush(printer);
        all = buffer_slice(&book->text);
    }
    return (struct phrasing){{all.data, args_size}, {all.data + args_size, all.size - args_size}};
}

static bool learn(struct phrasebook *book, struct phrase *phrase, const rondo_call *call, int blank)
{
    rondo_arg args[SCHEMA_MOST_PARAMS];
    rondo_call model = *call;
    model.args = memcpy(args, call->args, call->function->param_count * sizeof *args);
    if (blank >= 0)
        args[blank].value = BLANK;
    struct phrasing texts = phrase_anew(book, &model);
    if (texts.args.size + texts.notes.size > PHRASE_BYTES)
        return false;
    const uint8_t *key =
        memmem(texts.args.data, texts.args.size, "\"offset\":" TEXT_OF(BLANK), strlen("\"offset\":" TEXT_OF(BLANK)));
    phrase->blank_at = blank < 0 || key == NULL ? 0 : (uint16_t)(key + strlen("\"offset\":") - texts.args.data);
    phrase->args_size = (uint16_t)texts.args.size;
    phrase->notes_size = (uint16_t)texts.notes.size;
    memcpy(phrase->text, texts.args.data, texts.args.size + texts.notes.size);
    return true;
}

/* A token whose calls all differ is looked up only now and then. */
static const struct phrase *recall(struct phrasebook *book, const struct grammar *grammar, const rondo_call *call)
{
    uint8_t *misses = &book->misses[call->token];
    int64_t key[KEY_WORDS];
    size_t length = !grammar->has_strings && (*misses)++ < PATIENCE ? key_of(grammar, call, key) : 0;
    uint64_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = (hash << 7 | hash >> 57) + (uint64_t)key[i];
    struct phrase *phrase = &book->recent[hash_pair(hash, length) % PHRASES];
    uint64_t differences = phrase->key_words ^ length;
    for (size_t i = 0; i < length; i++)
        differences |= (uint64_t)(phrase->key[i] ^ key[i]);
    if (length == 0 || (differences != 0 && !learn(book, phrase, call, grammar->blank)))
        return NULL;
    if (differences == 0) {
        *misses = 0;
    } else {
        phrase->key_words = (uint16_t)length;
        memcpy(phrase->key, key, length * sizeof *key);
    }
    return phrase;
}

/* Copies of a fixed size are quicker. The text must have a step's room after it. */
ALWAYS_INLINE void append(struct buffer *out, const uint8_t *text, size_t size)
{
    uint8_t *at = LIKELY(out->capacity - out->size >= size + COPY_STEP) ? out->data + out->size
                                                                        : buffer_room(out, size + COPY_STEP);
    for (size_t done = 0; done < size; done += COPY_STEP)
        memcpy(at + done, text + done, COPY_STEP);
    out->size += size;
}

static void append_number(struct buffer *out, int64_t number)
{
    if (UNLIKELY(out->capacity - out->size < LONGEST_NUMBER))
        buffer_room(out, LONGEST_NUMBER);
    out->size = (size_t)(store_decimal((char *)out->data + out->size, number) - (char *)out->data);
}

void phrase_call(struct phrasebook *book, const rondo_call *call, struct buffer *args, struct buffer *notes)
{
    const struct grammar *grammar = &book->grammars[call->function->index];
    const struct phrase *phrase = recall(book, grammar, call);
    if (phrase == NULL) {
        struct phrasing texts = phrase_anew(book, call);
        write_bytes(args, texts.args.data, texts.args.size);
        write_bytes(notes, texts.notes.data, texts.notes.size);
        return;
    }
    size_t rest = phrase->blank_at == 0 ? 0 : phrase->blank_at + strlen(TEXT_OF(BLANK));
    if (phrase->blank_at != 0) {
        append(args, phrase->text, phrase->blank_at);
        append_number(args, call->args[grammar->blank].value);
    }
    append(args, phrase->text + rest, phrase->args_size - rest);
    append(notes, phrase->text + phrase->args_size, phrase->notes_size);
}

const char *phrase_value(struct phrasebook *book, const rondo_call *call, int param, int64_t *number)
{
    book->text.size = 0;
    book->printer.at = book->printer.start;
    if (param < 0)
        put_result(&book->printer, call);
    else
        put_param(&book->printer, call, param);
    put_char(&book->printer, '\0');
    printer_flush(&book->printer);
    char *text = (char *)book->text.data, *end;
    *number = strtoll(text, &end, 10);
    if (*end == '\0')
        return NULL;
    if (text[0] == '"')
        text[book->text.size - 2] = '\0';
    return text + (text[0] == '"');
}
