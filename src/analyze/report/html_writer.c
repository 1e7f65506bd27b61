#include "analyze/report/html_writer.h"

#include "base/command/plain_text.h"

#include <math.h>
#include <stdarg.h>

void html_printf(struct html_writer *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    vsnprintf((char *)buffer_room(&page->html, size + 1), size + 1, format, arguments);
    va_end(arguments);
    page->html.size += size;
}

static bool is_within_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

const char *html_escape(struct html_writer *page, const char *text)
{
    enum { KEPT_AT_EACH_END = 300 };
    static const char SPECIAL[] = "&<>\"'", *const ENTITIES[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    const char *plain = plain_text(page->arena, text), *end = plain + strlen(plain);
    struct buffer out = {.arena = page->arena};
    for (const char *at = plain; at < end; at++) {
        if (at - plain >= KEPT_AT_EACH_END && end - at > KEPT_AT_EACH_END + 8 && !is_within_character(*at)) {
            write_bytes(&out, "&hellip;", strlen("&hellip;"));
            for (at = end - KEPT_AT_EACH_END; is_within_character(*at);)
                at++;
        }
        const char *special = strchr(SPECIAL, *at), *entity = special == NULL ? NULL : ENTITIES[special - SPECIAL];
        write_bytes(&out, entity != NULL ? entity : at, entity != NULL ? strlen(entity) : 1);
    }
    write_bytes(&out, "", 1);
    return (const char *)out.data;
}

void html_begin_section(struct html_writer *page, const char *id, const char *title)
{
    const char *link = arena_printf(page->arena, "<a href=\"#%s\">%s</a> ", id, title);
    html_printf(page, "%s<section id=\"%s\"><h2>%s</h2>\n", page->html.size > 0 ? "</section>\n" : "", id, title);
    write_bytes(&page->contents, link, strlen(link));
    page->section_start = page->html.size;
}

void html_empty_section(struct html_writer *page, const char *id, const char *title, const char *why)
{
    html_printf(page, "%s<section id=\"%s\" class=\"empty\"><h2>%s</h2> <p>%s</p>\n",
                page->html.size > 0 ? "</section>\n" : "", id, title, why);
}

void html_note(struct html_writer *page, const char *html)
{
    html_printf(page, "<p class=\"note\">%s</p>\n", html);
}

void html_begin_table(struct html_writer *page, const char *headings, bool is_sortable)
{
    html_printf(page, "<div class=\"wide\"><table%s><thead><tr>", is_sortable ? " class=\"sortable\"" : "");
    for (const char *at = headings, *end; *at != '\0'; at = end + (*end == '|')) {
        bool is_text = *at == '<';
        end = strchrnul(at, '|');
        html_printf(page, "<th%s>%.*s</th>", is_text ? " class=\"t\"" : "", (int)(end - at) - is_text, at + is_text);
    }
    html_printf(page, "</thead><tbody>");
}

void html_row(struct html_writer *page, const char *text)
{
    html_printf(page, "\n<tr>");
    html_text_cell(page, text);
}

void html_text_cell(struct html_writer *page, const char *text)
{
    enum { LONGEST_UNBROKEN = 24 };
    html_printf(page, "<td class=\"t%s\">%s</td>", strlen(text) > LONGEST_UNBROKEN ? " long" : "",
                html_escape(page, text));
}

void html_number_cell(struct html_writer *page, double value, struct amount_text (*in_words)(double))
{
    html_printf(page, "<td data-v=\"%.15g\">%s</td>", isnan(value) ? -1 : value,
                isnan(value) ? "&ndash;" : in_words(value).text);
}

void html_end_table(struct html_writer *page, size_t shown, size_t count, const char *things)
{
    html_printf(page, "\n</tbody></table></div>\n");
    if (shown < count)
        html_printf(page, "<p class=\"note\">These are the first %s of %s %s.</p>\n", format_count((double)shown).text,
                    format_count((double)count).text, things);
}
