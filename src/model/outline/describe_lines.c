/* Says in a few words what some lines of an outline hold. */
#include "base/command/units.h"
#include "base/sort.h"
#include "model/outline/outline.h"

#include <math.h>

enum { MOST_ITEMS_SHOWN = 8, DATA_WEIGHT = 10 };

/* Lines with one name or file, added up. */
struct tally_list {
    struct outline *outline;
    struct table places;
    struct vector items;
};

/* Returns what follows the name of `count` calls. A mean of sizes that differ widely would describe none of them. */
static const char *size_text(struct outline *outline, const struct outline_line *calls, double count, bool is_total)
{
    enum { WIDELY = 3 };
    struct sizes sizes = calls->sizes;
    double mean = ratio_of(sizes.total, calls->count);
    if (sizes.total <= 0)
        return "";
    if (sizes.most <= WIDELY * sizes.least)
        return outline_format(outline, is_total ? " (%s each)" : " of %s", format_bytes(mean).text);
    if (count > 1.5)
        return outline_format(outline, " (%s together)", format_bytes(mean * count).text);
    return outline_format(outline, " of %s to %s", format_bytes(sizes.least).text, format_bytes(sizes.most).text);
}

const char *outline_describe_calls(struct outline *outline, const struct outline_line *calls, double runs,
                                   bool names_file)
{
    double each = runs > 0 ? calls->count / runs : 1;
    bool is_total = calls->count > 0 && (each < 0.5 || fabs(each - round(each)) > 1e-9);
    double count = is_total ? calls->count : each;
    const char *text = calls->name;
    if (is_total || count > 1.5)
        text = outline_format(outline, "%s %s%s", format_count(count).text, text, is_total ? " in all" : "");
    text = outline_format(outline, "%s%s", text, size_text(outline, calls, count, is_total));
    if (calls->file != NULL && names_file)
        text = outline_format(outline, calls->file == SEVERAL_FILES ? "%s on %s" : "%s on \"%s\"", text, calls->file);
    return text;
}

static void add_to(struct tally_list *list, const char *name, const struct outline_line *line)
{
    struct arena *arena = &list->outline->arena;
    uint64_t key = hash_bytes(name, strlen(name), 0), place = table_get(arena, &list->places, key);
    if (place == 0) {
        *VECTOR_PUSH(arena, &list->items, struct outline_line) = (struct outline_line){.name = name};
        table_put(arena, &list->places, key, place = list->items.count);
    }
    struct outline_line *sum = VECTOR_ITEMS(arena, &list->items, struct outline_line) + place - 1;
    /* Calls that move data tell more than those that only prepare for it. */
    sum->share += fmax(line->share, 0) * (line->sizes.total > 0 ? DATA_WEIGHT : 1);
    add_sizes(&sum->sizes, sum->count == 0, line->sizes, 1);
    sum->count += line->type == LINE_CALL ? line->count : 0;
}

struct held {
    struct tally_list names, files;
    bool names_blocks; /* a function is named in place of its calls */
    double computation;
};

static void gather(struct held *held, const struct outline_line *line, const struct outline_line *end, bool is_named)
{
    for (; line != end; line = line->next) {
        bool names = !is_named && line->name != NULL && (line->type == LINE_CALL || held->names_blocks);
        if (names)
            add_to(&held->names, line->name, line);
        if (line->file != NULL && line->file != SEVERAL_FILES)
            add_to(&held->files, line->file, line);
        if (line->type == LINE_COMPUTATION)
            held->computation += line->share;
        gather(held, line->children, NULL, is_named || names);
    }
}

static int dearest_first(const void *left, const void *right)
{
    double a = ((const struct outline_line *)left)->share, b = ((const struct outline_line *)right)->share;
    return compare_descending(a, b);
}

static const char *item_text(struct outline *outline, const struct outline_line *item, double runs, bool is_file)
{
    return is_file    ? outline_format(outline, "\"%s\"", item->name)
           : runs > 0 ? outline_describe_calls(outline, item, runs, false)
                      : item->name;
}

/* Lists all items in their order if they fit, and else those with the most time. There is always at least one. */
static const char *list_items(struct tally_list *list, double runs, bool is_file, size_t room)
{
    static const char MORE[] = ", ...";
    struct outline *outline = list->outline;
    struct outline_line *items = VECTOR_ITEMS(&outline->arena, &list->items, struct outline_line);
    size_t count = list->items.count, length = 0;
    for (size_t i = 0; i < count && i <= MOST_ITEMS_SHOWN; i++)
        length += strlen(item_text(outline, &items[i], runs, is_file)) + (i > 0 ? 2 : 0);
    bool fits = count <= MOST_ITEMS_SHOWN && length <= room;
    if (!fits)
        sort_items(&outline->arena, items, count, sizeof *items, dearest_first);
    const char *text = "";
    for (size_t i = 0; i < count; i++) {
        const char *longer =
            outline_format(outline, "%s%s%s", text, i > 0 ? ", " : "", item_text(outline, &items[i], runs, is_file));
        if (!fits && i > 0 && (strlen(longer) + strlen(MORE) > room || i == MOST_ITEMS_SHOWN))
            return outline_format(outline, "%s%s", text, MORE);
        text = longer;
    }
    return text;
}

const char *outline_describe_files(struct outline *outline, const struct outline_line *line, size_t room)
{
    struct held held = {.names.outline = outline, .files.outline = outline};
    gather(&held, line->children, NULL, true);
    return held.files.items.count == 0 ? NULL : list_items(&held.files, 0, true, room);
}

const char *outline_describe(struct outline *outline, const struct outline_line *first, const struct outline_line *end,
                             double runs, bool names_functions, size_t room)
{
    static const double LEAST_COMPUTATION = 0.005;
    struct held held = {.names.outline = outline, .files.outline = outline, .names_blocks = names_functions};
    gather(&held, first, end, false);
    const char *before = held.computation < LEAST_COMPUTATION
                             ? ""
                             : outline_format(outline, "computation (%s)%s", format_percent(held.computation).text,
                                              held.names.items.count > 0 ? ", " : "");
    const char *after = held.files.items.count == 0 || (first->parent->file != NULL && held.files.items.count == 1)
                            ? ""
                            : outline_format(outline, "; on %s", list_items(&held.files, 0, true, room / 3));
    room -= smaller(room, strlen(before) + strlen(after));
    return outline_format(outline, "%s%s%s", before, list_items(&held.names, runs, false, room), after);
}
