/* Makes the pattern and the columns of a name from the rows that its streams still use, and renames those if asked to.
 *
 * Rows keep their numbers, so the tokens' columns stay as they are. A row that is no longer used becomes a copy of the
 * used row before it. Where it can, this takes each column alone: the steps in restart_STEP.rRANK are then renamed once
 * for all ranks, and each rank once for all steps. */
#include "compress/name_patterns.h"
#include "model/rewrite/rewrite_state.h"

struct naming {
    struct rewrite *rewrite;
    struct draft *draft;
    const struct entity *name;
    const struct share **shares;   /* by class */
    struct field_members *columns; /* of the original */
    struct arena *scratch;         /* is reset for each stream that is worked through */
};

static const struct row_set *rows_of(const struct naming *naming, uint32_t stream)
{
    const struct share *share = naming->shares[naming->rewrite->class_of[stream]];
    return share == NULL ? NULL : share->rows;
}

static struct member column_of(const struct naming *naming, size_t column, uint32_t stream)
{
    struct member member = field_member(&naming->columns[column], stream);
    if (member.variant == NULL)
        arena_fail_damaged(naming->scratch);
    return member;
}

static struct series_reader reader_of(const struct naming *naming, struct member member)
{
    return series_reader_of(naming->scratch, member_series(naming->scratch, member));
}

/* A column that is being made. `waiting` counts the rows that have no value yet. */
struct new_column {
    struct column values;
    uint64_t waiting;
    bool has_value;
};

static void put_value(struct arena *arena, struct new_column *column, int64_t value)
{
    if (column->waiting > 0)
        column_append(arena, &column->values, column->has_value ? column->values.last : value, column->waiting);
    column_put(arena, &column->values, value);
    column->waiting = 0;
    column->has_value = true;
}

static struct member finish_column(const struct naming *naming, const struct column *column)
{
    return member_of_series(&naming->rewrite->spare, column_series(naming->scratch, column, naming->scratch), 0);
}

/* One column that is renamed alone. Without a rule it keeps its values. */
struct column_task {
    size_t column;
    const struct number_rule *rule;
    struct spelled_number fixed; /* for a rule without a counter: the only number that may stand here, and its alias */
    int64_t alias;
};

static struct spelled_number spell(int64_t value, int64_t width)
{
    unsigned digits = 1;
    for (uint64_t above = 10; digits <= NAME_DIGITS && (uint64_t)value >= above; above *= 10)
        digits++;
    return (struct spelled_number){(uint64_t)value, (unsigned)larger(digits, smaller((uint64_t)width, NAME_DIGITS))};
}

/* Returns false if the rule does not hold for the value. */
static bool rename_value(const struct naming *naming, const struct column_task *task, int64_t *value, int64_t width)
{
    const struct renaming *renaming = naming->rewrite->renaming;
    if (task->rule == NULL)
        return true;
    struct spelled_number number = spell(*value, width);
    if (task->rule->counter != NULL)
        *value = number.digits > NAME_DIGITS ? -1 : renaming->number(renaming->context, *task->rule, number);
    else
        *value = number.value == task->fixed.value && number.digits == task->fixed.digits ? task->alias : -1;
    return *value >= 0;
}

/* The result has no variant if the rule does not hold for some row. */
static struct member rename_rows(const struct naming *naming, const struct column_task *task,
                                 const struct row_set *rows, struct member values, struct member widths)
{
    arena_reset(naming->scratch);
    struct new_column column = {0};
    if (task->rule == NULL && memchr(rows->is_used, false, rows->count) == NULL) {
        column_append_series(naming->scratch, &column.values, member_series(naming->scratch, values), rows->count);
        return finish_column(naming, &column.values);
    }
    struct series_reader value_reader = reader_of(naming, values), width_reader = reader_of(naming, widths);
    for (size_t row = 0; row < rows->count; row++) {
        int64_t value = series_next(&value_reader), width = series_next(&width_reader);
        if (!rows->is_used[row])
            column.waiting++;
        else if (rename_value(naming, task, &value, width))
            put_value(naming->scratch, &column, value);
        else
            return (struct member){NULL, NULL};
    }
    return finish_column(naming, &column.values);
}

static bool make_column(const struct naming *naming, const struct column_task *task, struct field *field)
{
    static const int64_t NO_WIDTH = 0;
    struct rewrite *rewrite = naming->rewrite;
    struct arena *spare = &rewrite->spare;
    struct field_builder builder = {.arena = spare};
    struct table known = {0};
    for (size_t s = 0; s < rewrite->streams; s++) {
        uint32_t stream = rewrite->order[s];
        const struct row_set *rows = rows_of(naming, stream);
        if (rows == NULL) {
            field_builder_add(&builder, (struct member){NULL, NULL});
            continue;
        }
        struct member values = column_of(naming, task->column, stream),
                      widths = task->rule != NULL ? column_of(naming, task->column + 1, stream)
                                                  : member_of_constant(&NO_WIDTH);
        if (member_is_constant(values) && member_is_constant(widths)) {
            int64_t value = values.numbers[0];
            if (!rename_value(naming, task, &value, widths.numbers[0]))
                return false;
            field_builder_add(&builder, member_of_constant(&value));
            continue;
        }
        uint64_t key = member_hash(member_hash((uintptr_t)rows, values), widths);
        if (table_get(spare, &known, key) == 0) {
            struct member made = rename_rows(naming, task, rows, values, widths);
            if (made.variant == NULL)
                return false;
            table_put(spare, &known, key, arena_ref(spare, arena_copy(spare, &made, sizeof made)));
        }
        field_builder_add(&builder, *(struct member *)arena_at(spare, (ref)table_get(spare, &known, key)));
    }
    *field = field_builder_finish(&builder, &rewrite->lasting);
    return true;
}

/* Reads the paths of one stream's rows in turn. */
struct path_reader {
    struct series_reader *columns;
    int64_t *values;
    char *path;
};

static struct path_reader open_paths(const struct naming *naming, uint32_t stream)
{
    size_t count = naming->name->field_count;
    arena_reset(naming->scratch);
    struct path_reader reader = {ARENA_NEW(naming->scratch, struct series_reader, count),
                                 ARENA_NEW(naming->scratch, int64_t, count),
                                 ARENA_NEW(naming->scratch, char, name_room(naming->name->bytes))};
    for (size_t c = 0; c < count; c++)
        reader.columns[c] = reader_of(naming, column_of(naming, c, stream));
    return reader;
}

/* Returns the alias of the next row, or no text if the row is not used. */
static struct slice next_alias(const struct naming *naming, struct path_reader *reader, bool is_used)
{
    const struct renaming *renaming = naming->rewrite->renaming;
    for (size_t c = 0; c < naming->name->field_count; c++)
        reader->values[c] = series_next(&reader->columns[c]);
    if (!is_used)
        return (struct slice){NULL, 0};
    name_expand(naming->name->bytes, reader->values, reader->path);
    const char *alias = renaming->path(renaming->context, reader->path);
    return (struct slice){(const uint8_t *)alias, strnlen(alias, NAME_LONGEST)};
}

static void set_pattern(const struct naming *naming, struct slice alias, bool as_text)
{
    struct entity *entity = &naming->draft->entity;
    struct buffer pattern = {.arena = &naming->rewrite->lasting};
    buffer_room(&pattern, 1);
    name_pattern(alias, as_text, &pattern);
    entity->bytes = buffer_slice(&pattern);
    entity->field_count = name_column_count(entity->bytes);
    entity->fields = ARENA_NEW(pattern.arena, struct field, entity->field_count);
}

static void take_value(void *next, int64_t value)
{
    *(*(int64_t **)next)++ = value;
}

/* Returns whether the pattern's columns are all numbers, and each is a whole number of every path. */
static bool has_separate_numbers(struct slice pattern)
{
    for (size_t at = 0; at < pattern.size; at++) {
        if (pattern.data[at] >= '0' && pattern.data[at] <= '9')
            return false;
        if (pattern.data[at] == NAME_MARK &&
            (pattern.data[++at] != NAME_NUMBER || (at + 1 < pattern.size && pattern.data[at + 1] == NAME_MARK)))
            return false;
    }
    return true;
}

/* Sets the pattern from the first row that is used, and renames column by column. Returns false if it cannot. */
static bool rename_columns(const struct naming *naming)
{
    struct rewrite *rewrite = naming->rewrite;
    const struct renaming *renaming = rewrite->renaming;
    uint32_t stream =
        (uint32_t)rewrite->classes[VECTOR_ITEMS(&rewrite->lasting, &naming->draft->shares, struct share)->class].first;
    struct path_reader reader = open_paths(naming, stream);
    struct slice alias = {NULL, 0};
    for (size_t row = 0; alias.data == NULL; row++)
        alias = next_alias(naming, &reader, rows_of(naming, stream)->is_used[row]);
    set_pattern(naming, alias, false);
    size_t count = naming->name->field_count;
    if (naming->draft->entity.field_count != count || !has_separate_numbers(naming->name->bytes))
        return false;
    int64_t *values = arena_copy(&rewrite->spare, reader.values, count * sizeof *values),
            *aliases = ARENA_NEW(&rewrite->spare, int64_t, count), *next = aliases;
    name_values(alias, false, take_value, (void *)&next);
    struct number_rule *rules = ARENA_NEW(&rewrite->spare, struct number_rule, count / 2);
    if (!renaming->rules(renaming->context, reader.path, rules, count / 2))
        return false;
    for (size_t c = 0; c < count; c += 2) {
        struct column_task task = {c, &rules[c / 2], spell(values[c], values[c + 1]), aliases[c]};
        if (!make_column(naming, &task, &naming->draft->entity.fields[c]))
            return false;
    }
    return true;
}

/* Renames row by row. It stops making columns at an alias that the pattern does not fit, and then only measures. */
struct path_task {
    bool as_text, fits;
    size_t longest;
};

static bool fits_pattern(const struct naming *naming, const struct path_task *task, struct slice alias,
                         struct buffer *pattern)
{
    pattern->size = 0;
    if (!task->as_text)
        name_pattern(alias, false, pattern);
    return task->as_text || slice_equal(buffer_slice(pattern), naming->draft->entity.bytes);
}

static struct member *rename_paths(const struct naming *naming, struct path_task *task, uint32_t stream)
{
    const struct row_set *rows = rows_of(naming, stream);
    size_t count = naming->draft->entity.field_count;
    struct path_reader reader = open_paths(naming, stream);
    struct new_column *columns = ARENA_NEW(naming->scratch, struct new_column, count);
    int64_t *values = ARENA_NEW(naming->scratch, int64_t, count);
    struct buffer pattern = {.arena = naming->scratch};
    buffer_room(&pattern, 1);
    for (size_t row = 0; row < rows->count; row++) {
        struct slice alias = next_alias(naming, &reader, rows->is_used[row]);
        task->longest = larger(task->longest, alias.size);
        task->fits = task->fits && (alias.data == NULL || fits_pattern(naming, task, alias, &pattern));
        int64_t *next = memset(values, 0, count * sizeof *values);
        if (task->fits)
            name_values(alias, task->as_text, take_value, (void *)&next);
        for (size_t c = 0; c < count && task->fits; c++) {
            if (alias.data == NULL)
                columns[c].waiting++;
            else
                put_value(naming->scratch, &columns[c], values[c]);
        }
    }
    struct member *members = ARENA_NEW(&naming->rewrite->spare, struct member, count + 1);
    for (size_t c = 0; c < count; c++)
        members[c] = finish_column(naming, &columns[c].values);
    return members;
}

static bool rename_all_paths(const struct naming *naming, struct path_task *task)
{
    struct rewrite *rewrite = naming->rewrite;
    struct arena *spare = &rewrite->spare;
    struct entity *entity = &naming->draft->entity;
    struct field_builder *builders = ARENA_NEW(spare, struct field_builder, entity->field_count);
    for (size_t c = 0; c < entity->field_count; c++)
        builders[c].arena = spare;
    struct table known = {0};
    for (size_t s = 0; s < rewrite->streams; s++) {
        uint32_t stream = rewrite->order[s];
        const struct member *members = NULL;
        uint64_t key = (uintptr_t)rows_of(naming, stream);
        if (key != 0) {
            for (size_t c = 0; c < naming->name->field_count; c++)
                key = member_hash(key, column_of(naming, c, stream));
            if (table_get(spare, &known, key) == 0)
                table_put(spare, &known, key, arena_ref(spare, rename_paths(naming, task, stream)));
            members = arena_at(spare, (ref)table_get(spare, &known, key));
        }
        for (size_t c = 0; c < entity->field_count; c++)
            field_builder_add(&builders[c], members == NULL ? (struct member){NULL, NULL} : members[c]);
    }
    for (size_t c = 0; c < entity->field_count; c++)
        entity->fields[c] = field_builder_finish(&builders[c], &rewrite->lasting);
    return task->fits;
}

static void rename_name(const struct naming *naming)
{
    struct path_task task = {.fits = true};
    if (rename_columns(naming) || rename_all_paths(naming, &task))
        return;
    /* Columns of text hold any path up to their length. */
    set_pattern(naming, (struct slice){ARENA_NEW(&naming->rewrite->spare, uint8_t, task.longest), task.longest}, true);
    rename_all_paths(naming, &(struct path_task){.as_text = true, .fits = true});
}

void draft_finish_name(struct rewrite *rewrite, struct draft *draft)
{
    const struct entity *name = original_entity(rewrite, draft->original);
    if (draft->shares.count == 0) {
        draft->entity.bytes.size = draft->entity.field_count = 0;
        return;
    }
    arena_reset(&rewrite->spare);
    struct naming naming = {rewrite,
                            draft,
                            name,
                            draft_shares_by_class(rewrite, draft),
                            ARENA_NEW(&rewrite->spare, struct field_members, name->field_count),
                            &rewrite->view.arena};
    for (size_t c = 0; c < name->field_count; c++)
        naming.columns[c] = field_members_of(&rewrite->spare, &name->fields[c], rewrite->streams);
    if (rewrite->renaming != NULL)
        rename_name(&naming);
    for (size_t c = 0; rewrite->renaming == NULL && c < name->field_count; c++)
        make_column(&naming, &(struct column_task){.column = c}, &draft->entity.fields[c]);
}
