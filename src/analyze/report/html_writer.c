#include "analyze/report/html_writer.h"

#include "base/command/plain_text.h"

#include <math.h>
#include <stdarg.h>

void put(struct sheet *sheet, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    vsnprintf((char *)buffer_room(&sheet->html, size + 1), size + 1, format, arguments);
    va_end(arguments);
    sheet->html.size += size;
}

static bool is_within_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

const char *as_text(struct sheet *sheet, const char *text)
{
    enum { KEPT_AT_EACH_END = 300 };
    static const char SPECIAL[] = "&<>\"'", *const ENTITIES[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    const char *plain = plain_text(sheet->arena, text), *end = plain + strlen(plain);
    struct buffer out = {.arena = sheet->arena};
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

void begin_section(struct sheet *sheet, const char *id, const char *title)
{
    const char *link = analysis_print(sheet->arena, "<a href=\"#%s\">%s</a> ", id, title);
    put(sheet, "%s<section id=\"%s\"><h2>%s</h2>\n", sheet->contents.size > 0 ? "</section>\n" : "", id, title);
    write_bytes(&sheet->contents, link, strlen(link));
    sheet->section_start = sheet->html.size;
}

void put_note(struct sheet *sheet, const char *html)
{
    put(sheet, "<p class=\"note\">%s</p>\n", html);
}

void begin_table(struct sheet *sheet, const char *headings, bool is_sortable)
{
    put(sheet, "<div class=\"wide\"><table%s><thead><tr>", is_sortable ? " class=\"sortable\"" : "");
    for (const char *at = headings, *end; *at != '\0'; at = end + (*end == '|')) {
        bool is_text = *at == '<';
        end = strchrnul(at, '|');
        put(sheet, "<th%s>%.*s</th>", is_text ? " class=\"t\"" : "", (int)(end - at) - is_text, at + is_text);
    }
    put(sheet, "</thead><tbody>");
}

void put_row(struct sheet *sheet, const char *text)
{
    put(sheet, "\n<tr>");
    put_name(sheet, text);
}

void put_name(struct sheet *sheet, const char *text)
{
    enum { LONGEST_UNBROKEN = 24 };
    put(sheet, "<td class=\"t%s\">%s</td>", strlen(text) > LONGEST_UNBROKEN ? " long" : "", as_text(sheet, text));
}

void put_number(struct sheet *sheet, double value, struct words (*in_words)(double))
{
    put(sheet, "<td data-v=\"%.15g\">%s</td>", isnan(value) ? -1 : value,
        isnan(value) ? "&ndash;" : in_words(value).text);
}

void end_table(struct sheet *sheet, size_t shown, size_t count, const char *things)
{
    put(sheet, "\n</tbody></table></div>\n");
    if (shown < count)
        put(sheet, "<p class=\"note\">These are the first %s of %s %s.</p>\n", in_full((double)shown).text,
            in_full((double)count).text, things);
}
