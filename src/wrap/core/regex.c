/* An expression is compiled to the steps of a nondeterministic automaton. Matching follows all its paths at once. */
#include "wrap/core/regex.h"

enum { MOST_STEPS = 1 << 14, MOST_DEPTH = 100, UNBOUNDED = MOST_STEPS, INVALID_BYTES = 0x110000 };
enum operation { STEP_CHARACTER, STEP_ANY, STEP_SET, STEP_ASSERT, STEP_SPLIT, STEP_JUMP };

/* Jumps are relative, so that steps can be moved and copied. A split also goes on to the next step. */
struct step {
    enum operation operation;
    int32_t value;
    struct slice set; /* the text after its opening bracket */
};

struct parser {
    struct arena *arena;
    const uint8_t *at, *end;
    bool is_utf8;
    struct step *steps;
    size_t count;
};

/* Returns the next code point. A byte that is not part of a valid character gets a code that matches only that byte. */
static int32_t take_character(const uint8_t **at, const uint8_t *end, bool is_utf8)
{
    int32_t first = *(*at)++, more = first >= 0xf8 ? 0 : first >= 0xf0 ? 3 : first >= 0xe0 ? 2 : first >= 0xc2;
    if (first < 0x80)
        return first;
    int32_t code = first & (0x3f >> more);
    for (int32_t i = 0; i < more && code >= 0; i++)
        code = *at + i < end && ((*at)[i] & 0xc0) == 0x80 ? code << 6 | ((*at)[i] & 0x3f) : -1;
    if (!is_utf8 || more == 0 || code < 0)
        return INVALID_BYTES + first;
    *at += more;
    return code;
}

/* Returns 1 if the class has the character, 0 if not, or -1 for an unknown class. Non-ASCII counts as letters. */
static int class_has(struct slice name, int32_t code)
{
    static const struct {
        const char *name, *ranges;
        bool has_letters;
    } CLASSES[] = {{"alpha", "azAZ", true},
                   {"digit", "09", false},
                   {"alnum", "azAZ09", true},
                   {"upper", "AZ", false},
                   {"lower", "az", false},
                   {"space", "\t\r  ", false},
                   {"blank", "\t\t  ", false},
                   {"punct", "!/:@[`{~", false},
                   {"print", " ~", true},
                   {"graph", "!~", true},
                   {"cntrl", "\1\37\177\177", false},
                   {"xdigit", "09afAF", false}};
    for (size_t i = 0; i < COUNT_OF(CLASSES); i++) {
        if (!slice_equal(name, slice_of_string(CLASSES[i].name)))
            continue;
        for (const char *range = CLASSES[i].ranges; *range != '\0'; range += 2)
            if (code >= range[0] && code <= range[1])
                return 1;
        return CLASSES[i].has_letters && code >= 0x80 && code < INVALID_BYTES;
    }
    return -1;
}

static void require(const struct parser *parser, bool holds, const char *otherwise)
{
    if (!holds)
        arena_fail(parser->arena, otherwise);
}

static bool takes(struct parser *parser, char character)
{
    bool is_there = parser->at < parser->end && *parser->at == (uint8_t)character;
    parser->at += is_there;
    return is_there;
}

/* If [:alpha:], [.a.] or [=a=] is next, skips it and returns the name inside. */
static struct slice take_bracketed(struct parser *parser, const char *marks)
{
    const uint8_t *at = parser->at;
    if (parser->end - at < 2 || at[0] != '[' || strchr(marks, at[1]) == NULL)
        return (struct slice){NULL, 0};
    const uint8_t *close = memmem(at + 2, (size_t)(parser->end - at - 2), (const uint8_t[]){at[1], ']'}, 2);
    require(parser, close != NULL, "a [ is not closed");
    parser->at = close + 2;
    return (struct slice){at + 2, (size_t)(close - at - 2)};
}

static int32_t take_member(struct parser *parser)
{
    struct slice name = take_bracketed(parser, ".=");
    require(parser, name.data == NULL ? parser->at < parser->end : name.size > 0, "a [ is not closed");
    return name.data == NULL ? take_character(&parser->at, parser->end, parser->is_utf8)
                             : take_character(&name.data, name.data + name.size, parser->is_utf8);
}

/* Parses a bracket expression and returns whether it has the character. This can fail only while compiling. */
static bool set_has(struct parser *parser, int32_t code)
{
    bool is_negated = takes(parser, '^'), has = false;
    do {
        struct slice name = take_bracketed(parser, ":");
        if (name.data != NULL) {
            require(parser, class_has(name, code) >= 0, "there is no such class of characters");
            has |= class_has(name, code);
            continue;
        }
        int32_t low = take_member(parser), high = low;
        if (parser->end - parser->at >= 2 && parser->at[1] != ']' && takes(parser, '-'))
            high = take_member(parser);
        require(parser, low <= high, "a range ends before it begins");
        has |= code >= low && code <= high;
    } while (!takes(parser, ']'));
    return has != is_negated;
}

static void insert(struct parser *parser, size_t at, struct step step)
{
    require(parser, parser->count < MOST_STEPS, "it is too long");
    memmove(&parser->steps[at + 1], &parser->steps[at], (parser->count++ - at) * sizeof step);
    parser->steps[at] = step;
}

static void add(struct parser *parser, enum operation operation, int32_t value)
{
    insert(parser, parser->count, (struct step){operation, value, {NULL, 0}});
}

static void parse_alternatives(struct parser *parser, int depth);

/* Returns whether a repetition such as * may follow. */
static bool parse_escape(struct parser *parser)
{
    static const char *const SETS[] = {"_[:alnum:]]", "^_[:alnum:]]", "[:space:]]", "^[:space:]]"};
    static const char SET_LETTERS[] = "wWsS";
    require(parser, parser->at < parser->end, "it ends in a backslash");
    int32_t code = take_character(&parser->at, parser->end, parser->is_utf8);
    const char *set = code < 0x80 ? strchr(SET_LETTERS, code) : NULL;
    bool asserts = code < 0x80 && strchr("bB<>`'", code) != NULL;
    require(parser, code < '1' || code > '9', "back references are not supported");
    if (set != NULL)
        insert(parser, parser->count, (struct step){STEP_SET, 0, slice_of_string(SETS[set - SET_LETTERS])});
    else
        add(parser, asserts ? STEP_ASSERT : STEP_CHARACTER, code);
    return !asserts;
}

/* Returns whether a repetition such as * may follow. */
static bool parse_atom(struct parser *parser, int depth)
{
    int32_t code = take_character(&parser->at, parser->end, parser->is_utf8);
    require(parser, code >= 0x80 || strchr("*+?{", code) == NULL, "there is nothing to repeat");
    if (code == '\\')
        return parse_escape(parser);
    if (code == '(') {
        require(parser, depth < MOST_DEPTH, "it is nested too deeply");
        parse_alternatives(parser, depth + 1);
        require(parser, takes(parser, ')'), "a ( is not closed");
    } else if (code == '[') {
        insert(parser, parser->count, (struct step){STEP_SET, 0, {parser->at, (size_t)(parser->end - parser->at)}});
        set_has(parser, 0);
    } else {
        add(parser, code == '.' ? STEP_ANY : code == '^' || code == '$' ? STEP_ASSERT : STEP_CHARACTER, code);
    }
    return code != '^' && code != '$';
}

static size_t take_number(struct parser *parser, size_t otherwise)
{
    size_t number = 0;
    const uint8_t *start = parser->at;
    for (; parser->at < parser->end && *parser->at >= '0' && *parser->at <= '9'; parser->at++)
        number = smaller(number * 10 + (size_t)(*parser->at - '0'), UNBOUNDED - 1);
    return parser->at > start ? number : otherwise;
}

/* Replaces the steps from `start` on by copies of them. The copies after the first `least` can be skipped. */
static void repeat(struct parser *parser, size_t start, size_t least, size_t most)
{
    size_t length = parser->count - start;
    const struct step *body = arena_copy(parser->arena, &parser->steps[start], length * sizeof *body);
    parser->count = start;
    for (size_t copy = 0; copy < (most == UNBOUNDED ? least + 1 : most); copy++) {
        bool loops = copy >= least && most == UNBOUNDED;
        if (copy >= least)
            add(parser, STEP_SPLIT, (int32_t)length + 1 + loops);
        for (size_t i = 0; i < length; i++)
            insert(parser, parser->count, body[i]);
        if (loops)
            add(parser, STEP_JUMP, -(int32_t)length - 1);
    }
}

static bool parse_repetition(struct parser *parser, size_t start)
{
    if (takes(parser, '*') || takes(parser, '+') || takes(parser, '?')) {
        repeat(parser, start, parser->at[-1] == '+', parser->at[-1] == '?' ? 1 : UNBOUNDED);
        return true;
    }
    if (!takes(parser, '{'))
        return false;
    size_t least = take_number(parser, 0), most = takes(parser, ',') ? take_number(parser, UNBOUNDED) : least;
    require(parser, parser->at[-1] != '{' && takes(parser, '}') && least <= most, "a { has no valid bounds");
    repeat(parser, start, least, most);
    return true;
}

static void parse_alternatives(struct parser *parser, int depth)
{
    size_t first = parser->count, jump = SIZE_MAX;
    for (;;) {
        while (parser->at < parser->end && *parser->at != '|' && (*parser->at != ')' || depth == 0)) {
            size_t start = parser->count;
            for (bool may_repeat = parse_atom(parser, depth); may_repeat;)
                may_repeat = parse_repetition(parser, start);
        }
        if (jump != SIZE_MAX)
            parser->steps[jump].value = (int32_t)(parser->count - jump);
        if (!takes(parser, '|'))
            return;
        insert(parser, first, (struct step){STEP_SPLIT, (int32_t)(parser->count - first) + 2, {NULL, 0}});
        jump = parser->count;
        add(parser, STEP_JUMP, 0);
    }
}

struct regex regex_compile(struct arena *arena, struct slice text, bool is_utf8)
{
    struct parser parser = {arena, text.data, text.data + text.size, is_utf8, ARENA_NEW(arena, struct step, MOST_STEPS),
                            0};
    parse_alternatives(&parser, 0);
    return (struct regex){parser.steps, parser.count, is_utf8};
}

/* A place between two characters of the text. A character is -1 at either end. */
struct place {
    int32_t before, after;
};

static bool is_in_word(int32_t code)
{
    return code == '_' || class_has(slice_of_string("alnum"), code) == 1;
}

static bool holds(int32_t assertion, struct place place)
{
    if (assertion == '^' || assertion == '`')
        return place.before < 0;
    if (assertion == '$' || assertion == '\'')
        return place.after < 0;
    bool before = is_in_word(place.before), after = is_in_word(place.after);
    return assertion == '<'   ? !before && after
           : assertion == '>' ? before && !after
                              : (before != after) == (assertion == 'b');
}

static bool accepts(const struct regex *expression, const struct step *step, int32_t code)
{
    if (step->operation != STEP_SET)
        return step->operation == STEP_ANY || (step->operation == STEP_CHARACTER && step->value == code);
    struct parser parser = {
        .at = step->set.data, .end = step->set.data + step->set.size, .is_utf8 = expression->is_utf8};
    return set_has(&parser, code);
}

/* The steps that some path has reached. */
struct paths {
    uint16_t *list;
    bool *is_reached;
    size_t count;
};

static void reach(struct paths *paths, int32_t step)
{
    if (!paths->is_reached[step])
        paths->list[paths->count++] = (uint16_t)step;
    paths->is_reached[step] = true;
}

static void follow_empty_steps(const struct regex *expression, struct paths *paths, struct place place)
{
    for (size_t i = 0; i < paths->count; i++) {
        int32_t at = paths->list[i];
        if ((size_t)at == expression->count)
            continue;
        const struct step *step = &expression->steps[at];
        if (step->operation == STEP_SPLIT || step->operation == STEP_JUMP)
            reach(paths, at + step->value);
        if (step->operation == STEP_SPLIT || (step->operation == STEP_ASSERT && holds(step->value, place)))
            reach(paths, at + 1);
    }
}

bool regex_matches(const struct regex *expression, const char *text, bool is_whole)
{
    uint16_t list[expression->count + 1];
    bool is_reached[expression->count + 1];
    struct paths paths = {list, memset(is_reached, 0, sizeof is_reached), 0};
    const uint8_t *at = (const uint8_t *)text, *end = at + strlen(text);
    for (struct place place = {-1, -1};; place.before = place.after) {
        place.after = at < end ? take_character(&at, end, expression->is_utf8) : -1;
        if (!is_whole || place.before < 0)
            reach(&paths, 0);
        follow_empty_steps(expression, &paths, place);
        if (place.after < 0 || (!is_whole && is_reached[expression->count]))
            return is_reached[expression->count];
        size_t count = paths.count;
        for (size_t i = 0; i < count; i++)
            is_reached[list[i]] = false;
        paths.count = 0;
        for (size_t i = 0; i < count; i++)
            if (list[i] < expression->count && accepts(expression, &expression->steps[list[i]], place.after))
                reach(&paths, list[i] + 1);
    }
}
