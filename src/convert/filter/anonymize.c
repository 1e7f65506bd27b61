#include "convert/filter/anonymize.h"

#include "compress/name_patterns.h"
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

/* Counts the different numbers at one place of a stem. Most begin with a stride, which needs no table. */
struct counter {
    uint64_t count;
    uint64_t strided, first, stride; /* the first `strided` numbers are first, first + stride and so on */
    unsigned digits;                 /* of the first; zeros pad the others to as many */
};

struct counts {
    struct counter by_place[MOST_NUMBERS];
};

/* For a number that, with those after it, may be a date or a time if it has these many digits. */
enum { RISK_OF_TWO = 1, RISK_OF_FOUR = 2, RISK_OF_EIGHT = 4 };

struct aliases aliases_open(struct arena *arena)
{
    return (struct aliases){STRING_TABLE_OF(arena, struct counts), {0}, {.arena = arena}, .alias = {.arena = arena}};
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

static uint64_t ordinal_of_key(struct aliases *aliases, struct counter *counter, uint64_t key)
{
    key = hash_pair(key, (uintptr_t)counter);
    uint64_t ordinal = table_get(aliases->stems.arena, &aliases->ordinals, key);
    if (ordinal == 0) {
        ordinal = ++counter->count;
        table_put(aliases->stems.arena, &aliases->ordinals, key, ordinal);
    }
    return ordinal - 1;
}

static uint64_t power_of_ten(unsigned exponent)
{
    static const uint64_t POWERS[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000};
    return POWERS[exponent / 2] * POWERS[exponent - exponent / 2];
}

static uint64_t ordinal_of_number(struct aliases *aliases, struct counter *counter, struct spelled_number number)
{
    if (counter->count == 0) {
        *counter = (struct counter){1, 1, number.value, 0, number.digits};
        return 0;
    }
    uint64_t distance = number.value - counter->first;
    bool is_padded_alike = number.digits == counter->digits ||
                           (number.digits > counter->digits && number.value >= power_of_ten(number.digits - 1));
    if (counter->strided > 0 && is_padded_alike && number.value >= counter->first) {
        counter->stride = counter->count == 1 ? distance : counter->stride;
        if (distance == 0)
            return 0;
        if (counter->count == counter->strided && distance == counter->strided * counter->stride) {
            counter->strided++;
            return counter->count++;
        }
        if (counter->strided > 1 && distance % counter->stride == 0 && distance / counter->stride < counter->strided)
            return distance / counter->stride;
    }
    return ordinal_of_key(aliases, counter, hash_pair(number.value, number.digits));
}

static uint64_t ordinal_of(struct aliases *aliases, struct counter *counter, struct slice number)
{
    if (number.size > NAME_DIGITS || count_digits(number) < number.size)
        return ordinal_of_key(aliases, counter, hash_bytes(number.data, number.size, 0));
    uint64_t value = 0;
    for (size_t i = 0; i < number.size; i++)
        value = value * 10 + (number.data[i] - '0');
    return ordinal_of_number(aliases, counter, (struct spelled_number){value, (unsigned)number.size});
}

static bool is_number(struct slice word)
{
    return count_digits(word) == word.size;
}

/* Returns whether a number of a name comes after a dot and at the name's end, as in the extension ".h5". */
static bool may_be_extension(struct slice name, struct slice number)
{
    const uint8_t *dot = memrchr(name.data, '.', (size_t)(number.data - name.data));
    char start[LONGEST_WORD];
    if (dot == NULL || dot + 1 == number.data || number.data + number.size != name.data + name.size ||
        snprintf(start, sizeof start, "%.*s5", (int)(number.data - dot), dot) >= (int)sizeof start)
        return false;
    return is_among(start, EXTENSIONS);
}

/* The forms of number_length() all have one character between their numbers. */
static struct number_rule rule_of(struct counter *counter, struct slice name, const struct slice *number, size_t later)
{
    const uint8_t *end = number->data + number->size;
    bool has_second = later > 0 && number[1].data == end + 1,
         has_third = has_second && later > 1 && number[2].data == number[1].data + number[1].size + 1;
    unsigned risks = !has_second ? 0
                                 : RISK_OF_EIGHT | (has_third || *end == ':' ? RISK_OF_TWO : 0) |
                                       (has_third || *end == '-' ? RISK_OF_FOUR : 0);
    return (struct number_rule){may_be_extension(name, *number) ? NULL : counter, risks};
}

static void add_rule(struct aliases *aliases, struct number_rule rule)
{
    if (aliases->rule_count < aliases->most_rules)
        aliases->rules[aliases->rule_count] = rule;
    aliases->rule_count++;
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
        struct counter *counter = &ITEM_OF(stem, struct counts)->by_place[place];
        if (aliases->skips_numbers) {
            add_rule(aliases, rule_of(counter, (struct slice){name.data, name.size + extension.size}, &numbers[place],
                                      count - place - 1));
            continue;
        }
        char text[32];
        int size = snprintf(text, sizeof text, "_%" PRIu64, ordinal_of(aliases, counter, numbers[place]));
        write_bytes(&aliases->alias, text, (size_t)size);
    }
    if (aliases->skips_numbers && extension.size > 0 && isdigit(extension.data[extension.size - 1]))
        add_rule(aliases, (struct number_rule){0});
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

static const char *rename_path(void *aliases, const char *path)
{
    return alias_of_path(aliases, path);
}

static const char *rename_text(void *aliases, const rondo_call *call, size_t param)
{
    return alias_of_text(aliases, call, param);
}

static bool find_rules(void *context, const char *path, struct number_rule *rules, size_t count)
{
    struct aliases *aliases = context;
    aliases->skips_numbers = true;
    aliases->rules = rules;
    aliases->rule_count = 0;
    aliases->most_rules = count;
    alias_of_path(aliases, path);
    aliases->skips_numbers = false;
    return aliases->rule_count == count;
}

static void announce_path(void *aliases, const char *path)
{
    find_rules(aliases, path, NULL, 0);
}

static int64_t rename_number(void *aliases, struct number_rule rule, struct spelled_number number)
{
    unsigned risk = number.digits == 2   ? RISK_OF_TWO
                    : number.digits == 4 ? RISK_OF_FOUR
                    : number.digits == 8 ? RISK_OF_EIGHT
                                         : 0;
    if (rule.risks & risk) {
        uint64_t century = number.value / power_of_ten(number.digits - 2);
        if (risk == RISK_OF_TWO || century == 19 || century == 20)
            return -1;
    }
    return (int64_t)ordinal_of_number(aliases, rule.counter, number);
}

struct renaming aliases_renaming(struct aliases *aliases)
{
    return (struct renaming){aliases, rename_path, rename_text, announce_path, find_rules, rename_number};
}
