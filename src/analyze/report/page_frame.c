#include "analyze/report/page_frame.h"

#include "base/embed_file.h"
#include "config.h"

#include <time.h>

EMBED_TEXT(REPORT_STYLE, "src/analyze/report/report.css");
EMBED_TEXT(REPORT_SCRIPT, "src/analyze/report/report.js");

struct html_writer page_writer(struct analysis *analysis)
{
    struct arena *arena = &analysis->lasting;
    return (struct html_writer){analysis, arena, .html.arena = arena, .contents.arena = arena};
}

void put_fact(struct html_writer *page, const char *name, const char *text)
{
    if (text != NULL && text[0] != '\0')
        html_printf(page, "<div><dt>%s</dt><dd>%s</dd></div>", name, html_escape(page, text));
}

void put_start(struct html_writer *page, int64_t start_time)
{
    time_t seconds = (time_t)(start_time / 1000000000);
    char date[64] = "";
    struct tm parts;
    if (start_time != 0 && gmtime_r(&seconds, &parts) != NULL)
        strftime(date, sizeof date, "%Y-%m-%d %H:%M:%S UTC", &parts);
    put_fact(page, "Started", date);
}

struct slice page_frame(const char *title, const struct html_writer *header, const struct html_writer *body)
{
    struct html_writer page = page_writer(body->analysis);
    const char *headline = html_escape(&page, title);
    html_printf(&page,
                "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
                "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
                "<link rel=\"icon\" href=\"data:,\"><title>Rondo: %s</title>\n<style>\n%s</style></head><body>\n"
                "<header><h1>%s</h1>",
                headline, REPORT_STYLE, headline);
    write_bytes(&page.html, header->html.data, header->html.size);
    html_printf(&page, "<nav>%.*s</nav></header>\n<main>", (int)body->contents.size, body->contents.data);
    write_bytes(&page.html, body->html.data, body->html.size);
    html_printf(&page,
                "</section></main>\n<footer>Rondo " RONDO_VERSION "</footer>\n<script>\n%s</script></body></html>\n",
                REPORT_SCRIPT);
    return buffer_slice(&page.html);
}
