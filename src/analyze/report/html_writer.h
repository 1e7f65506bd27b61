/* The page as it is being written, and the HTML that its sections share. */
#pragma once

#include "base/bytes.h"
#include "base/command/units.h"
#include "model/events/analysis.h"

struct sheet {
    struct analysis *analysis;
    struct arena *arena;
    struct buffer html, contents; /* the second has a link for each section */
    size_t section_start;
};

/* What is put in must be HTML. Any name from a trace goes through as_text() first. */
__attribute__((format(printf, 2, 3))) void put(struct sheet *sheet, const char *format, ...);
/* Safe between tags and in quotes. The middle of a very long one is left out. */
const char *as_text(struct sheet *sheet, const char *text);
void begin_section(struct sheet *sheet, const char *id, const char *title);
void put_note(struct sheet *sheet, const char *html);

/* Sections that list what a job has any number of stop at a size, which keeps the page under 2 MB. */
static inline bool has_room(const struct sheet *sheet, size_t kilobytes)
{
    return sheet->html.size - sheet->section_start < kilobytes * 1000;
}

/* The headings are parted by '|'. Those of columns with text start with '<'. */
void begin_table(struct sheet *sheet, const char *headings, bool is_sortable);
/* It starts a row, as does end_table() end the last. */
void put_row(struct sheet *sheet, const char *text);
void put_name(struct sheet *sheet, const char *text);
/* NAN is shown as unknown. */
void put_number(struct sheet *sheet, double value, struct words (*in_words)(double));
void end_table(struct sheet *sheet, size_t shown, size_t count, const char *things);
