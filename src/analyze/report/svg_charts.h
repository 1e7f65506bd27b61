/* Draws bar charts and heat maps in SVG, each with a legend and a tooltip on every mark. They need no script. */
#pragma once

#include "analyze/report/html_writer.h"

enum { MOST_BARS = 18, MOST_SERIES = 6 };

/* A bar chart. The first three series have the colours of reads, writes and metadata. */
struct bars {
    const char *title; /* HTML, as are the other texts */
    struct amount_text (*in_words)(double);
    const char *unit; /* appended in tooltips, if `in_words` gives no unit */
    bool is_stacked;
    const char *series[MOST_SERIES]; /* NULL after the last */
    size_t count;
    struct bar {
        const char *label;
        double values[MOST_SERIES];
    } bars[MOST_BARS];
    char colours; /* the letter of the series' classes in report.css, if it is not 'c' */
    bool is_broad;
};

void put_bars(struct html_writer *page, const struct bars *chart);

struct axis {
    const char *title;
    size_t count;
    const char *(*label)(const void *context, size_t index); /* names the start of a row or column */
};

/* A heat map. Its cells are shaded on a logarithmic scale, unless they are shares from 0 to 1. */
struct grid {
    const char *title;
    struct axis rows, columns;
    bool is_square;
    struct amount_text (*in_words)(double);
    double (*value)(const void *context, size_t row, size_t column); /* negative for none */
    const char *(*tooltip)(const void *context, size_t row, size_t column);
    const void *context;
    bool holds_shares;
};

void put_grid(struct html_writer *page, const struct grid *grid);

/* Ranks, split as group_of_rank() does. */
struct rank_axis {
    struct arena *arena;
    int64_t ranks;
    size_t groups;
};

/* Labels an axis of a grid whose context starts with a struct rank_axis. */
const char *first_rank_in_group(const void *axis, size_t group);
/* "8", or "8-15". */
const char *ranks_in_group(const struct rank_axis *axis, size_t group);
/* The same as HTML, with the programs of a process tree. */
const char *ranks_with_programs(struct html_writer *page, const struct rank_axis *axis, size_t group);
