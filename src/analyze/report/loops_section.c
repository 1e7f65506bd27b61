/* The report's section on the loops of the job: the outline, as a tree that can be folded. */
#include "analyze/report/sections.h"
#include "analyze/source/source_lines.h"

#include <ctype.h>
#include <stdlib.h>

/* The other lines of an outline are remarks. */
static bool has_margin(const char *line)
{
    return (line[0] == ' ' || isdigit((unsigned char)line[0])) && strcspn(line, "\n") > OUTLINE_MARGIN;
}

static size_t indent_of(const char *line)
{
    return has_margin(line) ? strspn(line + OUTLINE_MARGIN, " ") : 0;
}

static void put_row(struct html_writer *page, const char *line)
{
    const char *share = line + strspn(line, " ");
    html_printf(page, "%s", html_escape(page, line + OUTLINE_MARGIN + indent_of(line)));
    if (share < line + OUTLINE_MARGIN)
        html_printf(page, "<span class=\"share\">%s</span>",
                    html_escape(page, arena_string(page->arena, share, strcspn(share, " "))));
}

/* Prints the rows from `text` on, up to the first remark, and returns that. */
static char *put_tree(struct html_writer *page, char *text)
{
    enum { DEEPEST = 64 };
    size_t indents[DEEPEST], depth = 0;
    html_printf(page, "<div class=\"tree\">");
    for (char *end; has_margin(text) && (end = strchr(text, '\n')) != NULL; text = end + 1) {
        size_t indent = indent_of(text);
        bool has_children = indent_of(end + 1) > indent && depth < DEEPEST;
        *end = '\0';
        for (; depth > 0 && indents[depth - 1] >= indent; depth--)
            html_printf(page, "</details>");
        html_printf(page, "%s", has_children ? "<details open><summary class=\"loop\">" : "<p>");
        put_row(page, text);
        html_printf(page, "%s", has_children ? "</summary>\n" : "</p>\n");
        if (has_children)
            indents[depth++] = indent;
    }
    while (depth-- > 0)
        html_printf(page, "</details>");
    html_printf(page, "</div>\n");
    return text;
}

static void put_outline(struct html_writer *page, char *text)
{
    if (*text == '\0')
        html_note(page, "There are no calls to show.");
    for (char *end; (end = strchr(text, '\n')) != NULL;) {
        if (has_margin(text)) {
            text = put_tree(page, text);
            continue;
        }
        *end = '\0';
        if (end > text)
            html_note(page, html_escape(page, text));
        text = end + 1;
    }
}

void put_loops(struct html_writer *page)
{
    struct listing_options options = source_lines_for_listing(page->analysis);
    rondo_error error;
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (out == NULL)
        arena_fail(page->arena, ARENA_NO_MEMORY);
    bool is_printed = print_outline(out, page->analysis->trace, &options, &error), is_kept = fclose(out) == 0;
    analysis_defer(page->analysis, free, text);
    if (!is_kept)
        arena_fail(page->arena, ARENA_NO_MEMORY);
    html_begin_section(page, "loops", "Loops");
    if (is_printed)
        put_outline(page, text);
    else
        html_printf(page, "<p class=\"warn\">The loops cannot be listed: %s.</p>\n", html_escape(page, error.message));
}
