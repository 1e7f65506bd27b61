/* The report's section on the loops of the job. */
#include "analyze/report/sections.h"

/* The target of a FILE that keeps only the start of its output. */
struct excerpt {
    char text[120000];
    size_t size;
    bool is_cut;
};

static ssize_t keep_start(void *data, const char *text, size_t size)
{
    struct excerpt *excerpt = data;
    size_t kept = smaller(size, sizeof excerpt->text - 1 - excerpt->size);
    memcpy(excerpt->text + excerpt->size, text, kept);
    excerpt->size += kept;
    excerpt->is_cut |= kept < size;
    return (ssize_t)size;
}

/* Prints an indented listing as a tree that can be folded. Loops near the top start open, and the calls beneath a call
 * start closed. Returns whether all the text fitted. */
static bool put_tree(struct html_writer *page, char *text)
{
    enum { DEEPEST = 64, OPEN_LEVELS = 3, OPEN_LINES = 60 };
    size_t indents[DEEPEST], depth = 0, lines = 0;
    for (char *end; html_has_room(page, 220) && (end = strchr(text, '\n')) != NULL; text = end + 1, lines++) {
        size_t indent = strspn(text, " |");
        *end = '\0';
        for (; depth > 0 && indents[depth - 1] >= indent; depth--)
            html_printf(page, "</details>");
        const char *line = html_escape(page, text + indent);
        bool is_loop = end > text && end[-1] == ':', is_open = is_loop && depth < OPEN_LEVELS && lines < OPEN_LINES;
        if (strspn(end + 1, " |") <= indent || depth == DEEPEST) {
            html_printf(page, "<p>%s</p>\n", line);
            continue;
        }
        html_printf(page, "<details%s><summary%s>%s</summary>\n", is_open ? " open" : "",
                    is_loop ? " class=\"loop\"" : "", line);
        indents[depth++] = indent;
    }
    while (depth-- > 0)
        html_printf(page, "</details>");
    return *text == '\0';
}

void put_loops(struct html_writer *page)
{
    struct excerpt *excerpt = ARENA_NEW(page->arena, struct excerpt, 1);
    rondo_loop_filter filter = filter_for_loops(page->analysis->filter);
    rondo_error error;
    FILE *out = fopencookie(excerpt, "w", (cookie_io_functions_t){.write = keep_start});
    if (out == NULL)
        arena_fail(page->arena, ARENA_NO_MEMORY);
    bool is_listed = rondo_print_loops(out, page->analysis->trace, &filter, &error);
    fclose(out);
    html_begin_section(page, "loops", "Loops");
    if (!is_listed) {
        html_printf(page, "<p class=\"warn\">The loops cannot be listed: %s.</p>\n", html_escape(page, error.message));
        return;
    }
    html_printf(page, "<div class=\"tree\">");
    bool is_whole = put_tree(page, excerpt->text) && !excerpt->is_cut;
    html_printf(page, "</div>\n");
    if (!is_whole)
        html_note(page, "This is only the start. <code>rondo dump --loops</code> lists all.");
}
