#include "convert/filter/anonymize.h"

#include "format/text_phrases.h"
#include "model/events/function_facts.h"

#include <ctype.h>
#include <inttypes.h>

enum { MOST_NUMBERS = 6, LONGEST_WORD = 48 };

static const char EXTENSIONS[] = ".bin,.csv,.dat,.h5,.hdf5,.json,.log,.nc,.out,.tmp,.txt,.xml";
static const char MODES[] = "native,internal,external32,mpi://WORLD,mpi://SELF";
/* These are known in addition to the hints in format/text_phrases.h. */
static const char HINT_KEYS[] = "access_style,cb_block_size,collective_buffering,no_locks,accumulate_ordering,"
                                "same_size,romio_visibility_immediate";
static const char HINT_WORDS[] = "true,false,enable,disable,enabled,disabled,automatic,none,read_once,write_once,"
                                 "read_mostly,write_mostly,sequential,reverse_sequential,random,rar,raw,war,waw";

struct counts {
    uint64_t by_place[MOST_NUMBERS];
};

struct aliases aliases_open(struct arena *arena)
{
    return (struct aliases){STRING_TABLE_OF(arena, struct counts), {0}, {.arena = arena}, {.arena = arena}};
}

static bool is_listed(struct slice word, const char *list)
{
    char text[LONGEST_WORD] = "";
    if (word.size == 0 || word.size >= sizeof text || memchr(word.data, '\0', word.size) != NULL ||
        memchr(word.data, ',', word.size) != NULL)
        return false;
    return is_among(memcpy(text, word.data, word.size), list);
}

/* Removes and returns the text up to the first of the separators, or all of it. The separator stays in `text`. */
static struct slice take_until(struct slice *text, const char *separators)
{
    struct slice word = {text->data, 0};
    while (word.size < text->size &&
           (text->data[word.size] == '\0' || strchr(separators, text->data[word.size]) == NULL))
        word.size++;
    *text = (struct slice){text->data + word.size, text->size - word.size};
    return word;
}

static struct slice take_separator(struct slice *text)
{
    struct slice separator = {text->data, text->size > 0};
    *text = (struct slice){text->data + separator.size, text->size - separator.size};
    return separator;
}

static void keep(struct aliases *aliases, struct slice text)
{
    write_bytes(&aliases->alias, text.data, text.size);
}

static size_t count_digits(struct slice text)
{
    size_t digits = 0;
    while (digits < text.size && isdigit(text.data[digits]))
        digits++;
    return digits;
}

/* In a form, 'd' is a digit, 'c' is the start of a century, and '?' is anything but a digit. */
static bool starts_with_form(struct slice text, const char *form)
{
    size_t size = strlen(form);
    if (size > text.size || (size < text.size && isdigit(text.data[size])))
        return false;
    for (size_t i = 0; i < size; i++) {
        const uint8_t *at = text.data + i;
        if (form[i] == 'c'   ? memcmp(at, "19", 2) != 0 && memcmp(at, "20", 2) != 0
            : form[i] == 'd' ? !isdigit(*at)
            : form[i] == '?' ? isdigit(*at)
                             : *at != (uint8_t)form[i])
            return false;
    }
    return true;
}

/* Returns the length of the number at the start of the text. A date or a time counts as one number: if days were
 * counted apart, the aliases would show where a month ends, and so reveal the dates. */
static size_t number_length(struct slice text)
{
    static const char *const FORMS[] = {"cddd?dd?dd?dd?dd?dd", "cddd?dd?dd?dddddd", "cddd?dd?dd?dd?dd", "cddd?dd?ddTdd",
                                        "cddd?dd?dd",          "cddddddd?dddddd",   "cdddddddTdddd",    "cdddddddTdd",
                                        "dd?dd?cddd",          "cddd-dd",           "dd:dd:dd",         "dd:dd"};
    size_t digits = count_digits(text);
    for (size_t i = 0; digits > 0 && i < COUNT_OF(FORMS); i++)
        if (starts_with_form(text, FORMS[i]))
            return strlen(FORMS[i]);
    return digits;
}

/* Splits a name into its numbers and its shape, which is the rest, and returns the count of numbers. A name cannot hold
 * a slash, so the shape marks a number with "/d" and a zero byte with "//". */
static size_t take_numbers(struct buffer *shape, struct slice name, struct slice numbers[MOST_NUMBERS])
{
    size_t count = 0;
    shape->size = 0;
    for (size_t at = 0, length; at < name.size; at += larger(length, 1)) {
        length = count < MOST_NUMBERS ? number_length((struct slice){name.data + at, name.size - at}) : 0;
        if (length > 0)
            numbers[count++] = (struct slice){name.data + at, length};
        if (length > 0 || name.data[at] == '\0')
            write_bytes(shape, length > 0 ? "/d" : "//", 2);
        else
            write_bytes(shape, name.data + at, 1);
    }
    write_bytes(shape, "", 1);
    return count;
}

static uint64_t ordinal_of(struct aliases *aliases, struct string_entry *stem, size_t place, struct slice number)
{
    uint64_t key = hash_pair(hash_bytes(number.data, number.size, 0), stem->index * MOST_NUMBERS + place);
    uint64_t ordinal = table_get(aliases->stems.arena, &aliases->ordinals, key);
    if (ordinal == 0) {
        ordinal = ++ITEM_OF(stem, struct counts)->by_place[place];
        table_put(aliases->stems.arena, &aliases->ordinals, key, ordinal);
    }
    return ordinal - 1;
}

static void write_alias(struct aliases *aliases, struct slice name)
{
    if (name.size == 0 || is_listed(name, ".,..")) {
        keep(aliases, name);
        return;
    }
    const uint8_t *dot = memrchr(name.data, '.', name.size);
    struct slice extension = {dot, dot == NULL ? 0 : name.size - (size_t)(dot - name.data)};
    extension.size = is_listed(extension, EXTENSIONS) ? extension.size : 0;
    name.size -= extension.size;
    struct slice numbers[MOST_NUMBERS];
    size_t count = take_numbers(&aliases->shape, name, numbers);
    struct string_entry *stem = string_table_add(&aliases->stems, (const char *)aliases->shape.data);
    for (size_t left = stem->index + 1; left > 0; left = (left - 1) / 26)
        write_bytes(&aliases->alias, &(char){(char)('a' + (left - 1) % 26)}, 1);
    for (size_t place = 0; place < count; place++) {
        char text[32];
        int size = snprintf(text, sizeof text, "_%" PRIu64, ordinal_of(aliases, stem, place, numbers[place]));
        write_bytes(&aliases->alias, text, (size_t)size);
    }
    keep(aliases, extension);
}

static void write_path(struct aliases *aliases, struct slice path)
{
    while (path.size > 0) {
        write_alias(aliases, take_until(&path, "/"));
        keep(aliases, take_separator(&path));
    }
}

/* Returns whether a known phrase has this key and, unless `value` is NULL, this value. */
static bool is_in_phrase(struct slice key, const struct slice *value)
{
    for (int64_t item = FIRST_PHRASE; phrase_of(item).size > 0; item++) {
        struct slice phrase = phrase_of(item);
        if (slice_equal(take_until(&phrase, "="), key) && take_separator(&phrase).size > 0 &&
            (value == NULL || slice_equal(take_until(&phrase, ";"), *value)))
            return true;
    }
    return false;
}

static bool is_known_key(struct slice key)
{
    return is_listed(key, HINT_KEYS) || is_in_phrase(key, NULL);
}

static bool is_number(struct slice word)
{
    return count_digits(word) == word.size;
}

static bool is_setting(struct slice value)
{
    for (; value.size > 0; take_separator(&value)) {
        struct slice word = take_until(&value, ", ");
        if (!is_number(word) && !is_listed(word, HINT_WORDS))
            return false;
    }
    return true;
}

static bool is_for_any_host(struct slice list)
{
    if (!slice_equal(take_until(&list, ":"), slice_of_string("*")))
        return false;
    take_separator(&list);
    return is_number(list) || slice_equal(list, slice_of_string("*"));
}

static void write_key(struct aliases *aliases, struct slice key)
{
    (is_known_key(key) ? keep : write_path)(aliases, key);
}

/* A number is kept only under a known key. Under the program's own key it could be private, such as a patient's number.
 * MPI refuses a cb_config_list of hosts that do not exist, so a list that names hosts becomes the default. */
static void write_value(struct aliases *aliases, struct slice key, struct slice value)
{
    if (is_listed(key, "cb_config_list"))
        keep(aliases, is_for_any_host(value) ? value : slice_of_string("*:1"));
    else if (is_listed(value, HINT_WORDS) || is_in_phrase(key, &value) || (is_known_key(key) && is_setting(value)))
        keep(aliases, value);
    else
        write_path(aliases, value);
}

/* Hints are stored as "key=value;key=value;". */
static void write_hints(struct aliases *aliases, struct slice hints)
{
    while (hints.size > 0) {
        struct slice key = take_until(&hints, "=;");
        write_key(aliases, key);
        struct slice separator = take_separator(&hints);
        keep(aliases, separator);
        if (separator.size > 0 && separator.data[0] == '=') {
            write_value(aliases, key, take_until(&hints, ";"));
            keep(aliases, take_separator(&hints));
        }
    }
}

static const char *take_alias(struct aliases *aliases)
{
    *buffer_room(&aliases->alias, 1) = '\0';
    aliases->alias.size = 0;
    return (const char *)aliases->alias.data;
}

const char *alias_of_path(struct aliases *aliases, const char *path)
{
    write_path(aliases, slice_of_string(path));
    return take_alias(aliases);
}

static struct slice text_at(const rondo_call *call, int param)
{
    const char *text = text_of(call, param);
    return slice_of_string(text == NULL ? "" : text);
}

const char *alias_of_text(struct aliases *aliases, const rondo_call *call, size_t param)
{
    const char *name = call->function->params[param].name;
    struct slice text = {(const uint8_t *)call->args[param].text, (size_t)call->args[param].value};
    if (strcmp(name, "mode") == 0 || is_listed(text, MODES))
        keep(aliases, text);
    else if (strcmp(name, "hints") == 0)
        write_hints(aliases, text);
    else if (strcmp(name, "key") == 0)
        write_key(aliases, text);
    else if (strcmp(name, "value") == 0)
        write_value(aliases, text_at(call, param_named(call->function, "key")), text);
    else
        write_path(aliases, text);
    return take_alias(aliases);
}
