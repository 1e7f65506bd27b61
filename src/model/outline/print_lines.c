/* Prints an outline. It shows the lines with the highest priority, and folds each run of the others into one line. */
#include "base/command/units.h"
#include "model/outline/outline.h"

#include <math.h>

enum { MOST_ROWS = 105, LEAST_ROOM = 24 };

struct page {
    struct outline *outline;
    FILE *out; /* NULL to only count the rows */
    double least_priority;
    size_t rows;
    bool has_folds;
};

/* A cheap call in an expensive loop still tells what the loop does, so a line inherits some priority. Of several calls
 * to one function, the first tell the most. */
static void set_priorities(struct outline *outline, struct outline_line *parent)
{
    static const double INHERITED[] = {
        [LINE_CALL] = 0.02,     [LINE_LOOP] = 0.6,   [LINE_BLOCK] = 0.015,  [LINE_GROUP] = 0.05,
        [LINE_CONDITION] = 0.9, [LINE_PHASE] = 0.05, [LINE_HEADING] = 0.005};
    struct table seen = {0};
    double count = 0;
    for (const struct outline_line *line = parent->children; line != NULL; line = line->next)
        count++;
    for (struct outline_line *line = parent->children; line != NULL; line = line->next) {
        uint64_t key = line->name == NULL ? 0 : hash_bytes(line->name, strlen(line->name), 0);
        uint64_t earlier = table_get(&outline->arena, &seen, key);
        (earlier == 0 ? table_put : table_replace)(&outline->arena, &seen, key, earlier + 1);
        double inherited = INHERITED[parent->type] * parent->priority / sqrt(count * (double)(earlier + 1));
        /* Without names of functions, only the calls that move data tell what a block is for. */
        if (outline->has_recurring_sites && parent->type == LINE_BLOCK && line->sizes.total > 0)
            inherited += 2 * sqrt(fmax(line->share, 0) * parent->priority);
        line->priority =
            line->is_pinned ? parent->priority : fmin(parent->priority, fmax(line->share, 0) + inherited + 1e-9);
        set_priorities(outline, line);
    }
}

/* Returns how much of a row to show, so that it does not end inside an argument or a character. */
static size_t cut_length(const char *text, size_t length, size_t room)
{
    if (length <= room)
        return length;
    for (size_t at = room - strlen(" ..."); at > room / 3; at--)
        if (text[at] == ' ' && (text[at - 1] == ',' || text[at - 1] == ';' || strncmp(text + at, " at ", 4) == 0))
            return at;
    return length;
}

static void print_row(struct page *page, double share, size_t indent, const char *text, const char *comment)
{
    struct amount_text percent = format_percent(fmin(share, 1));
    const char *margin = share < 0.0005 ? "" : percent.text;
    for (bool is_last = false; !is_last; margin = "", comment = NULL) {
        size_t length = strcspn(text, "\n"), used = OUTLINE_MARGIN + 2 * indent + (comment ? 4 + strlen(comment) : 0);
        size_t shown =
            cut_length(text, length, larger(OUTLINE_WIDTH - smaller(used, OUTLINE_WIDTH), OUTLINE_WIDTH / 2));
        if (page->out != NULL)
            fprintf(page->out, "%*s  %*s%.*s%s%s%s\n", OUTLINE_MARGIN - 2, margin, 2 * (int)indent, "", (int)shown,
                    text, shown < length ? " ..." : "", comment == NULL ? "" : "  # ", comment == NULL ? "" : comment);
        page->rows++;
        is_last = text[length] == '\0';
        text += length + 1;
    }
}

static size_t room_after(size_t indent, const char *text, const char *comment)
{
    size_t used = OUTLINE_MARGIN + 2 * indent + strcspn(text, "\n") + 2 + (comment == NULL ? 0 : 4 + strlen(comment));
    return larger(OUTLINE_WIDTH - smaller(used, OUTLINE_WIDTH), LEAST_ROOM);
}

static bool is_shown(const struct page *page, const struct outline_line *line)
{
    return line->priority >= page->least_priority;
}

/* Whether a summary's line holds only a few cheap calls, of which the folded line says enough. */
static bool stays_folded(const struct page *page, const struct outline_line *line)
{
    static const double LARGE_SHARE = 0.05;
    enum { FEW = 4 };
    size_t count = 0;
    for (const struct outline_line *child = line->children; child != NULL; child = child->next) {
        if (child->children != NULL && is_shown(page, child) &&
            (child->type != LINE_GROUP || (line->type != LINE_GROUP && line->children != line->last_child)))
            return false;
        count += child->type == LINE_CALL ? 1 : FEW + 1;
    }
    if (line->type == LINE_GROUP || (line->type == LINE_BLOCK && line->children != NULL &&
                                     line->children->next == NULL && line->children->type == LINE_GROUP))
        return true;
    return page->outline->is_summary && line->type != LINE_CALL && count <= FEW && line->share < LARGE_SHARE;
}

static bool is_open(const struct page *page, const struct outline_line *line)
{
    bool any = false;
    for (const struct outline_line *child = line->children; child != NULL; child = child->next)
        any |= is_shown(page, child);
    return (any && (line->is_pinned || !stays_folded(page, line))) || line->type == LINE_HEADING;
}

static void print_children(struct page *page, const struct outline_line *parent, size_t indent);

/* Adds to the first row of a text. */
static const char *extend(struct outline *outline, const char *text, const char *separator, const char *more)
{
    int length = (int)strcspn(text, "\n");
    return outline_format(outline, "%.*s%s%s%s", length, text, separator, more, text + length);
}

/* Returns what comes between a line's indentation and its text: a bar for each call that it is beneath. From the first
 * bar on, this also holds the indentation. */
static const char *bars_of(struct outline *outline, const struct outline_line *line)
{
    if (line->bars == 0)
        return "";
    const char *bars = bars_of(outline, line->parent);
    if (line->parent->bars > 0 && line->parent->type != LINE_CALL)
        bars = outline_format(outline, "%s  ", bars);
    for (size_t i = line->parent->bars; i < line->bars; i++)
        bars = outline_format(outline, "%s| ", bars);
    return bars;
}

static const char *text_of(struct page *page, const struct outline_line *line, size_t indent, bool opens)
{
    struct outline *outline = page->outline;
    const char *text = opens && line->open_text != NULL ? line->open_text : line->text;
    text = outline_format(outline, "%s%s", bars_of(outline, line), text);
    size_t room = room_after(indent, text, line->comment);
    if (line->children == NULL || (opens && line->type == LINE_CALL))
        return text;
    if (!opens)
        return extend(
            outline, text, line->type == LINE_CALL ? " | " : ": ",
            outline_describe(outline, line->children, NULL, line->type == LINE_CALL ? 0 : line->count, false, room));
    const char *files = line->type == LINE_PHASE ? outline_describe_files(outline, line, room - 6) : NULL;
    return extend(outline, files == NULL ? text : extend(outline, text, ", on ", files), ":", "");
}

static void print_line(struct page *page, const struct outline_line *line, size_t indent)
{
    bool opens = is_shown(page, line) && is_open(page, line);
    page->has_folds |= !opens && line->children != NULL;
    print_row(page, line->share, indent, page->out == NULL ? line->text : text_of(page, line, indent, opens),
              line->comment);
    if (opens)
        print_children(page, line, indent + (line->type != LINE_CALL && line->bars == 0));
}

static const char *describe_run(struct outline *outline, const struct outline_line *first,
                                const struct outline_line *end, size_t indent)
{
    const char *start = outline_format(outline, "%s...", bars_of(outline, first));
    double runs = first->parent->rounds > 0 ? first->parent->rounds : first->parent->count;
    return outline_format(outline, "%s %s", start,
                          outline_describe(outline, first, end, runs, true, room_after(indent, start, NULL)));
}

static void print_children(struct page *page, const struct outline_line *parent, size_t indent)
{
    for (const struct outline_line *line = parent->children, *end; line != NULL; line = end) {
        double share = 0;
        for (end = line; end != NULL && !is_shown(page, end); end = end->next)
            share += end->bars == line->bars ? fmax(end->share, 0) : 0;
        if (end == line || end == line->next) {
            print_line(page, line, indent);
            end = line->next;
            continue;
        }
        const char *text = page->out == NULL ? "" : describe_run(page->outline, line, end, indent);
        page->has_folds = true;
        print_row(page, share, indent, text, NULL);
    }
}

static size_t count_rows(struct outline *outline, double least_priority)
{
    struct page page = {outline, .least_priority = least_priority};
    print_children(&page, &outline->top, 0);
    return page.rows;
}

/* A summary has no need to fill the page with what takes no time. A listing is best when it is complete. */
static double choose_least_priority(struct outline *outline)
{
    enum { STEPS = 24 };
    double low = outline->is_summary ? 0.002 * outline->top.priority : 1e-12, high = outline->top.priority;
    if (count_rows(outline, low) <= MOST_ROWS)
        return low;
    for (int step = 0; step < STEPS; step++) {
        double middle = sqrt(low * high);
        *(count_rows(outline, middle) <= MOST_ROWS ? &high : &low) = middle;
    }
    return high;
}

static bool holds(const struct outline_line *line, enum line_type type)
{
    for (const struct outline_line *child = line->children; child != NULL; child = child->next)
        if (holds(child, type))
            return true;
    return line->type == type;
}

static void print_footnotes(const struct page *page)
{
    static const double NEARLY_ALL = 0.9;
    const struct outline *outline = page->outline;
    const rondo_trace *trace = outline->trace;
    bool computes = holds(&outline->top, LINE_COMPUTATION);
    if (trace->timing.group_count > 0)
        fprintf(page->out, "\nPercentages are shares of the run, which took %s.\n",
                format_seconds(trace->info.seconds).text);
    else
        fputs("\nPercentages are shares of the calls, since the trace has no times.\n", page->out);
    if (computes && outline->top.priority < NEARLY_ALL && trace->info.is_partial)
        fputs("The trace is partial. A call that had not returned, and the time after the last call, have no share.\n",
              page->out);
    else if (computes && outline->top.priority < NEARLY_ALL)
        fputs("The rest is the tracer's own time, and the time before a process starts or after its last call.\n",
              page->out);
    if (computes && trace->info.is_process_tree && trace->calls.streams > 1)
        fputs("Computation is the time between calls, and includes waiting for other threads and processes.\n",
              page->out);
    if (outline->is_summary)
        fputs("A count is for one pass through the line around it, or with \"in all\" for the whole run. Sizes are "
              "means.\n",
              page->out);
    if (outline->has_recurring_sites)
        fputs("The stacks do not show the loops. A round here runs from a recurring call site to its next call.\n",
              page->out);
    if (outline->footnotes.size > 0)
        fwrite(outline->footnotes.data, 1, outline->footnotes.size, page->out);
    if (page->has_folds || outline->is_summary)
        fputs("This is an outline. 'rondo dump --loops --all' lists every call.\n", page->out);
}

void outline_print_lines(struct outline *outline, FILE *out)
{
    struct outline_line *top = &outline->top;
    if (outline->options->is_empty != NULL)
        *outline->options->is_empty = top->children == NULL;
    if (top->children == NULL)
        return;
    top->priority = 1e-6;
    for (struct outline_line *heading = top->children; heading != NULL; heading = heading->next)
        top->priority = fmax(top->priority, heading->share);
    for (struct outline_line *heading = top->children; heading != NULL; heading = heading->next) {
        heading->priority = top->priority;
        set_priorities(outline, heading);
    }
    struct page page = {outline, out, choose_least_priority(outline), 0, false};
    if (outline->preamble != NULL)
        fprintf(out, "%s\n\n", outline->preamble);
    print_children(&page, top, 0);
    print_footnotes(&page);
}
