#include "json_cache.h"

#include "base/hash_table.h"
#include "model/stored_form.h"

#include <stdlib.h>

enum { ENTRIES = 1024, KEY_WORDS = 40, ENTRY_BYTES = 440, COPY_STEP = 32, MOST_MISSES = 32 };

/* A cached text is printed with this number as its offset, to find where the real offset must go. Searching for it
 * spares the printer, which `rondo dump` shares, from tracking positions. */
#define OFFSET_MARK 8765432109876543210
#define AS_TEXT(number) #number
#define TEXT_OF(macro) AS_TEXT(macro)

struct cache_entry {
    uint16_t key_words, args_size, notes_size, offset_at;
    int64_t key[KEY_WORDS];
    uint8_t text[ENTRY_BYTES + COPY_STEP];
};

struct token_history {
    uint16_t entry; /* that its last call used; another call may have replaced it since */
    uint8_t misses; /* calls since its last hit, modulo 256 */
};

/* The parameters that a function's texts depend on. The masks have a bit for each parameter. */
struct key_params {
    uint32_t numbers, lists;
    int offset; /* the index of the offset, which is not part of the key, or -1 */
    bool has_strings;
};

static struct key_params key_params_of(const rondo_function *function)
{
    const struct layout *layout = stored_layout(function);
    struct key_params key_params = {.offset = -1};
    for (int i = 0; i < (int)layout->param_count; i++) {
        const struct param_layout *param = &layout->params[i];
        enum coding coding = param->kind->coding;
        bool is_number = coding == CODING_NUMBER || coding == CODING_OFFSET;
        if (param->is_derived && !may_be_shown(&function->params[i]))
            continue;
        if (coding == CODING_TEXT || coding == CODING_PATH)
            key_params.has_strings = true;
        else if (param->is_array || coding == CODING_STATUS || coding == CODING_COMPLETION)
            key_params.lists |= 1U << i;
        else if (is_number && !param->is_derived && key_params.offset < 0 &&
                 strcmp(function->params[i].name, "offset") == 0)
            key_params.offset = i;
        else
            key_params.numbers |= 1U << i;
    }
    return key_params;
}

void json_cache_open(struct json_cache *cache, struct arena *arena, const rondo_trace *trace)
{
    cache->recent = ARENA_NEW(arena, struct cache_entry, ENTRIES);
    cache->tokens = ARENA_NEW(arena, struct token_history, rondo_index_count(trace));
    cache->key_params = ARENA_NEW(arena, struct key_params, rondo_function_count(trace) + 1);
    for (size_t i = 0; i < rondo_function_count(trace); i++)
        cache->key_params[i] = key_params_of(rondo_function_at(trace, i));
    cache->text.arena = arena;
    printer_start_buffer(&cache->printer, &cache->text, true);
}

/* Builds a call's cache key. Returns its length in words, or 0 if it would be too long. */
static size_t key_of(const struct key_params *key_params, const rondo_call *call, int64_t *key)
{
    size_t length = 0;
    key[length++] = (int64_t)call->function->index;
    for (uint32_t left = key_params->numbers | key_params->lists; left != 0; left &= left - 1)
        key[length++] = call->args[__builtin_ctz(left)].value;
    for (uint32_t left = key_params->lists; left != 0; left &= left - 1) {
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

struct call_texts {
    struct slice args, notes;
};

static struct call_texts format_call(struct json_cache *cache, const rondo_call *call)
{
    struct printer *printer = &cache->printer;
    (void)printer_take(printer); /* drops what json_cache_value() left */
    put_char(printer, '{');
    put_args(printer, call);
    put_char(printer, '}');
    size_t args_size = cache->text.size + (size_t)(printer->at - printer->start);
    put_json_notes(printer, call, "{");
    struct slice all = printer_take(printer);
    return (struct call_texts){{all.data, args_size}, {all.data + args_size, all.size - args_size}};
}

static bool fill_entry(struct json_cache *cache, struct cache_entry *entry, const rondo_call *call, int offset)
{
    rondo_arg args[DESCRIPTOR_MOST_PARAMS];
    rondo_call model = *call;
    model.args = memcpy(args, call->args, call->function->param_count * sizeof *args);
    if (offset >= 0)
        args[offset].value = OFFSET_MARK;
    struct call_texts texts = format_call(cache, &model);
    if (texts.args.size + texts.notes.size > ENTRY_BYTES)
        return false;
    const uint8_t *key = memmem(texts.args.data, texts.args.size, "\"offset\":" TEXT_OF(OFFSET_MARK),
                                strlen("\"offset\":" TEXT_OF(OFFSET_MARK)));
    entry->offset_at = offset < 0 || key == NULL ? 0 : (uint16_t)(key + strlen("\"offset\":") - texts.args.data);
    entry->args_size = (uint16_t)texts.args.size;
    entry->notes_size = (uint16_t)texts.notes.size;
    memcpy(entry->text, texts.args.data, texts.args.size + texts.notes.size);
    return true;
}

/* Returns the call's entry, or NULL if it cannot be cached. After MOST_MISSES misses in a row, a token bypasses the
 * cache until its 8-bit counter wraps. */
static __attribute__((noinline)) const struct cache_entry *
look_up(struct json_cache *cache, const struct key_params *key_params, const rondo_call *call)
{
    struct token_history *token = &cache->tokens[call->token];
    int64_t key[KEY_WORDS];
    size_t length = !key_params->has_strings && token->misses++ < MOST_MISSES ? key_of(key_params, call, key) : 0;
    uint64_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = (hash << 7 | hash >> 57) + (uint64_t)key[i];
    struct cache_entry *entry = &cache->recent[hash_pair(hash, length) % ENTRIES];
    uint64_t differences = entry->key_words ^ length;
    for (size_t i = 0; i < length; i++)
        differences |= (uint64_t)(entry->key[i] ^ key[i]);
    if (length == 0 || (differences != 0 && !fill_entry(cache, entry, call, key_params->offset)))
        return NULL;
    if (differences == 0) {
        token->misses = 0;
    } else {
        entry->key_words = (uint16_t)length;
        memcpy(entry->key, key, length * sizeof *key);
    }
    token->entry = (uint16_t)(entry - cache->recent);
    return entry;
}

/* Returns whether an entry is that of a call without lists. This needs neither a key nor its hash. */
ALWAYS_INLINE bool is_entry_of(const struct cache_entry *entry, const struct key_params *key_params,
                               const rondo_call *call)
{
    const int64_t *key = entry->key;
    if (key_params->lists != 0 || entry->key_words == 0 || *key != (int64_t)call->function->index)
        return false;
    int64_t differences = 0;
    for (uint32_t left = key_params->numbers; left != 0; left &= left - 1)
        differences |= *++key ^ call->args[__builtin_ctz(left)].value;
    return differences == 0;
}

/* Copies in steps of a fixed size, which is faster. There must be COPY_STEP readable bytes after the text. */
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

void json_cache_call(struct json_cache *cache, const rondo_call *call, struct buffer *args, struct buffer *notes)
{
    const struct key_params *key_params = &cache->key_params[call->function->index];
    struct token_history *token = &cache->tokens[call->token];
    const struct cache_entry *entry = &cache->recent[token->entry];
    if (is_entry_of(entry, key_params, call))
        token->misses = 0;
    else
        entry = look_up(cache, key_params, call);
    if (entry == NULL) {
        struct call_texts texts = format_call(cache, call);
        write_bytes(args, texts.args.data, texts.args.size);
        write_bytes(notes, texts.notes.data, texts.notes.size);
        return;
    }
    size_t rest = entry->offset_at == 0 ? 0 : entry->offset_at + strlen(TEXT_OF(OFFSET_MARK));
    if (entry->offset_at != 0) {
        append(args, entry->text, entry->offset_at);
        append_number(args, call->args[key_params->offset].value);
    }
    append(args, entry->text + rest, entry->args_size - rest);
    if (entry->notes_size > 0)
        append(notes, entry->text + entry->args_size, entry->notes_size);
}

const char *json_cache_value(struct json_cache *cache, const rondo_call *call, int param, int64_t *number)
{
    cache->text.size = 0;
    cache->printer.at = cache->printer.start;
    if (param < 0)
        put_result(&cache->printer, call);
    else
        put_param(&cache->printer, call, param);
    put_char(&cache->printer, '\0');
    printer_flush(&cache->printer);
    char *text = (char *)cache->text.data, *end;
    *number = strtoll(text, &end, 10);
    if (*end == '\0')
        return NULL;
    if (text[0] == '"')
        text[cache->text.size - 2] = '\0';
    return text + (text[0] == '"');
}
