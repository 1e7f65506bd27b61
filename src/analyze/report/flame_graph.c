/* The report's flame graph: the call tree, with the job at the top and each box as wide as its mean time. */
#include "analyze/report/sections.h"

enum { WIDTH = 880, ROW = 17, LETTER_WIDTH = 6, NARROWEST = 2 };

struct flames {
    struct html_writer *page;
    double scale;
    size_t rows;
};

static enum spent main_kind(const double spent[SPENT_KINDS])
{
    enum spent most = SPENT_TRANSFER;
    for (enum spent kind = 0; kind < SPENT_KINDS; kind++)
        most = kind != SPENT_WAITING && spent[kind] > spent[most] ? kind : most;
    return most;
}

/* The inner drawing cuts off a long label. */
static void put_box(struct flames *flames, double x, size_t row, double seconds, const char *colour, const char *name,
                    const char *details)
{
    struct html_writer *page = flames->page;
    double width = seconds * flames->scale;
    flames->rows = larger(flames->rows, row + 1);
    html_printf(page,
                "\n<svg x=\"%.1f\" y=\"%zu\" width=\"%.1f\" height=\"%d\"><rect width=\"%.1f\" height=\"%d\" "
                "class=\"%s\"><title>%s: %s%s</title></rect>",
                x, row * ROW, width - 0.5, ROW - 1, width, ROW - 1, colour, html_escape(page, name),
                format_seconds(seconds).text, details);
    if (width > 4 * LETTER_WIDTH)
        html_printf(page, "<text x=\"3\" y=\"12\">%s</text>", html_escape(page, name));
    html_printf(page, "</svg>");
}

static void put_node(struct flames *flames, const struct profile_node *node, double x, size_t row)
{
    struct html_writer *page = flames->page;
    double own[SPENT_KINDS];
    profile_node_own(node, own);
    const char *where =
        node->kind == NODE_CALL ? arena_printf(page->arena, ", at %s", html_escape(page, node->source.text)) : "";
    put_box(flames, x, row, node->seconds,
            node->kind == NODE_FUNCTION ? "c3" : arena_printf(page->arena, "s%d", main_kind(node->spent)), node->name,
            arena_printf(page->arena, ", from %s to %s on a rank%s", format_seconds(node->least).text,
                         format_seconds(node->most).text, where));
    for (const struct profile_node *child = node->children; child != NULL; child = child->next) {
        if (child->seconds * flames->scale >= NARROWEST && html_has_room(page, 200))
            put_node(flames, child, x, row + 1);
        x += child->seconds * flames->scale;
    }
    if (node->kind != NODE_FUNCTION && own[SPENT_WAITING] * flames->scale >= NARROWEST)
        put_box(flames, x, row + 1, own[SPENT_WAITING], "s2", SPENT_TITLES[SPENT_WAITING], "");
}

void put_flame_graph(struct html_writer *page, const struct profile_tree *tree)
{
    if (tree == NULL || !(tree->root->seconds > 0)) {
        html_empty_section(page, "profile", "Profile",
                           tree == NULL ? "The trace has no times." : "There are no calls to show.");
        return;
    }
    struct html_writer boxes = {page->analysis, page->arena, .html.arena = page->arena};
    struct flames flames = {&boxes, WIDTH / tree->root->seconds, 0};
    put_node(&flames, tree->root, 0, 0);
    html_begin_section(page, "profile", "Profile");
    html_printf(
        page,
        "<figure class=\"flames\"><figcaption>Mean time of a rank, by call stack</figcaption><div class=\"legend\">"
        "<span><i class=\"c3\"></i>function</span>");
    for (enum spent kind = 0; kind < SPENT_UNRECORDED; kind++)
        html_printf(page, "<span><i class=\"s%d\"></i>%s</span>", kind, SPENT_TITLES[kind]);
    html_printf(page, "</div><svg viewBox=\"0 0 %d %zu\" role=\"img\" aria-label=\"Flame graph\">", WIDTH,
                flames.rows * ROW);
    write_bytes(&page->html, boxes.html.data, boxes.html.size);
    html_printf(page, "</svg></figure>\n");
    html_note(
        page,
        "Computation is charged to the calls between which it ran. <code>rondo profile</code> prints the whole tree.");
}
