/* What every page of `rondo report` has around its sections: the style, the header with a link to each section, the
 * footer and the script. */
#pragma once

#include "analyze/report/html_writer.h"

/* Returns an empty writer, which allocates in the analysis's lasting arena. */
struct html_writer page_writer(struct analysis *analysis);
/* Adds a name and its text to an open <dl>, unless the text is NULL or empty. `name` is HTML. */
void put_fact(struct html_writer *page, const char *name, const char *text);
/* Adds the date as such a fact, from nanoseconds since 1970, unless that is 0. */
void put_start(struct html_writer *page, int64_t start_time);
/* Returns the whole page. `title` is plain text, and becomes the headline. `header` holds the HTML below the headline,
 * and `body` holds at least one section. */
struct slice page_frame(const char *title, const struct html_writer *header, const struct html_writer *body);
