#include "format/process_table.h"

#include "base/hash_table.h"
#include "compress/name_patterns.h"
#include "format/reader_limits.h"

void process_row_write(struct buffer *out, const struct process_row *row)
{
    for (size_t c = 0; c < ROW_COLUMNS; c++)
        write_unsigned(out, row->values[c]);
    write_slice(out, row->text);
}

struct process_row process_row_read(struct input *input)
{
    struct process_row row;
    for (size_t c = 0; c < ROW_COLUMNS; c++)
        row.values[c] = read_unsigned(input);
    row.text = read_slice(input);
    return row;
}

struct slice process_text(char text[LONGEST_PROGRAM + 1 + LONGEST_COMMAND], const char *path, const char *command)
{
    const char *slash = strrchr(path, '/'), *program = slash != NULL ? slash + 1 : path;
    char *end = mempcpy(text, program, strnlen(program, LONGEST_PROGRAM));
    *end++ = '/';
    end = mempcpy(end, command, strnlen(command, LONGEST_COMMAND));
    return (struct slice){(const uint8_t *)text, (size_t)(end - text)};
}

/* The texts that differ only in their numbers. */
struct text_pattern {
    struct slice bytes;
    size_t column_count, next;
    int64_t *latest;
    struct buffer steps; /* when folding: each number's difference from the last in its column */
    struct input input;  /* when unfolding: the same */
};

static struct text_pattern pattern_of(struct arena *arena, struct slice bytes)
{
    size_t count = name_column_count(bytes);
    if (count == SIZE_MAX)
        arena_fail_damaged(arena);
    return (struct text_pattern){bytes, count, .latest = ARENA_NEW(arena, int64_t, count), .steps.arena = arena};
}

static void add_number(void *context, int64_t value)
{
    struct text_pattern *pattern = context;
    write_signed(&pattern->steps, wrapping_sub(value, pattern->latest[pattern->next]));
    pattern->latest[pattern->next++] = value;
}

struct folding {
    struct arena *arena;
    struct vector patterns;
    struct table known; /* 1 + the number of each pattern */
    struct buffer pattern;
};

/* Returns 0 for a new pattern, and else how many patterns back this text's is. */
static uint64_t add_text(struct folding *folding, struct slice text)
{
    struct arena *arena = folding->arena;
    folding->pattern.size = 0;
    name_pattern(text, false, &folding->pattern);
    struct slice bytes = buffer_slice(&folding->pattern);
    uint64_t key = hash_bytes(bytes.data, bytes.size, 0), found;
    while ((found = table_get(arena, &folding->known, key)) != 0 &&
           !slice_equal(VECTOR_ITEMS(arena, &folding->patterns, struct text_pattern)[found - 1].bytes, bytes))
        key = table_next(key);
    uint64_t code = found == 0 ? 0 : folding->patterns.count + 1 - found;
    if (found == 0) {
        struct text_pattern added = pattern_of(arena, slice_copy(arena, bytes));
        *VECTOR_PUSH(arena, &folding->patterns, struct text_pattern) = added;
        table_put(arena, &folding->known, key, found = folding->patterns.count);
    }
    struct text_pattern *pattern = &VECTOR_ITEMS(arena, &folding->patterns, struct text_pattern)[found - 1];
    pattern->next = 0;
    name_values(text, false, add_number, pattern);
    return code;
}

/* A length says nothing about the next, so it is stored as it is. */
static uint64_t base_of(size_t column, uint64_t previous)
{
    return column == ROW_LENGTH ? 0 : previous;
}

struct slice process_table_fold(struct arena *arena, struct slice plain, struct slice text_of_job)
{
    struct folding folding = {arena, .pattern.arena = arena};
    struct buffer columns[ROW_COLUMNS], codes = {.arena = arena}, out = {.arena = arena};
    struct process_row previous = {0};
    uint64_t count = 0;
    for (size_t c = 0; c < ROW_COLUMNS; c++)
        columns[c] = (struct buffer){.arena = arena};
    for (struct input input = input_of(arena, plain); input.at < input.end; count++) {
        struct process_row row = process_row_read(&input);
        for (size_t c = 0; c < ROW_COLUMNS; c++)
            write_signed(&columns[c], (int64_t)(row.values[c] - base_of(c, previous.values[c])));
        write_unsigned(&codes, add_text(&folding, slice_equal(row.text, text_of_job) ? slice_of_string("") : row.text));
        previous = row;
    }
    write_unsigned(&out, count);
    for (size_t c = 0; c < ROW_COLUMNS; c++)
        write_bytes(&out, columns[c].data, columns[c].size);
    write_bytes(&out, codes.data, codes.size);
    for (size_t p = 0; p < folding.patterns.count; p++) {
        const struct text_pattern *pattern = &VECTOR_ITEMS(arena, &folding.patterns, struct text_pattern)[p];
        write_slice(&out, pattern->bytes);
        write_slice(&out, buffer_slice(&pattern->steps));
    }
    return buffer_slice(&out);
}

struct unfolded_pattern {
    struct text_pattern pattern;
    struct slice text; /* of its latest row, which the next shares if their numbers are equal */
};

static struct slice next_text(struct arena *arena, struct unfolded_pattern *unfolded, char *room)
{
    struct text_pattern *pattern = &unfolded->pattern;
    bool is_same = unfolded->text.data != NULL;
    for (size_t c = 0; c < pattern->column_count; c++) {
        int64_t step = read_signed(&pattern->input);
        is_same &= step == 0;
        pattern->latest[c] = wrapping_add(pattern->latest[c], step);
    }
    if (!is_same) {
        name_expand(pattern->bytes, pattern->latest, room);
        unfolded->text = slice_of_string(arena_string(arena, room, strlen(room)));
    }
    return unfolded->text;
}

void process_table_unfold(struct arena *arena, struct slice folded, struct vector *rows)
{
    struct input input = input_of(arena, folded);
    size_t count = read_count(&input), patterns = 0, longest = 0;
    struct process_row *added =
        (struct process_row *)vector_reserve(arena, rows, rows->count + count, sizeof *added) + rows->count;
    for (size_t c = 0; c < ROW_COLUMNS; c++)
        for (size_t r = 0; r < count; r++)
            added[r].values[c] = base_of(c, r == 0 ? 0 : added[r - 1].values[c]) + (uint64_t)read_signed(&input);
    size_t *chosen = ARENA_NEW(arena, size_t, count);
    for (size_t r = 0; r < count; r++) {
        uint64_t back = read_below(&input, patterns + 1);
        chosen[r] = back == 0 ? patterns++ : patterns - back;
    }
    struct unfolded_pattern *unfolded = ARENA_NEW(arena, struct unfolded_pattern, patterns);
    for (size_t p = 0; p < patterns; p++) {
        struct slice bytes = read_slice(&input);
        limit_check(arena, bytes.size, LONGEST_TEXT, "bytes in a command line");
        unfolded[p].pattern = pattern_of(arena, bytes);
        unfolded[p].pattern.input = input_of(arena, read_slice(&input));
        longest = larger(longest, name_room(bytes));
    }
    char *room = arena_array(arena, longest, 1);
    for (size_t r = 0; r < count; r++)
        added[r].text = next_text(arena, &unfolded[chosen[r]], room);
    rows->count += count;
}
