/* Builds an HTML page in memory, with helpers for sections, notes and tables. */
#pragma once

#include "base/bytes.h"
#include "base/command/units.h"
#include "model/events/analysis_context.h"

struct html_writer {
    struct analysis *analysis;
    struct arena *arena;
    struct buffer html, contents; /* `contents` has a link to each section */
    size_t section_start;
};

/* Appends HTML. Any name from a trace must go through html_escape() first. */
__attribute__((format(printf, 2, 3))) void html_printf(struct html_writer *page, const char *format, ...);
/* Returns the text made safe for use between tags and in quotes. The middle of a very long text is left out. */
const char *html_escape(struct html_writer *page, const char *text);
void html_begin_section(struct html_writer *page, const char *id, const char *title);
/* Adds a section that has nothing to show, as one line. */
void html_empty_section(struct html_writer *page, const char *id, const char *title, const char *why);
void html_note(struct html_writer *page, const char *html);

/* Whether the current section is below a size. Long lists stop there, which keeps the page under 2 MB. */
static inline bool html_has_room(const struct html_writer *page, size_t kilobytes)
{
    return page->html.size - page->section_start < kilobytes * 1000;
}

/* `headings` is a list such as "<File|Calls". A leading '<' aligns a column to the left, for text. */
void html_begin_table(struct html_writer *page, const char *headings, bool is_sortable);
/* Starts a row with a text cell. The next row, or html_end_table(), ends it. */
void html_row(struct html_writer *page, const char *text);
void html_text_cell(struct html_writer *page, const char *text);
/* NAN is shown as unknown. */
void html_number_cell(struct html_writer *page, double value, struct amount_text (*in_words)(double));
void html_end_table(struct html_writer *page, size_t shown, size_t count, const char *things);
