/* Charts in SVG, each with a legend and a tooltip on every mark. They need no script. */
#pragma once

#include "analyze/report/html_writer.h"

enum { MOST_BARS = 12, MOST_SERIES = 4 };

/* The first colours are those of reads, writes and metadata. */
struct bars {
    const char *title; /* HTML, as are the other texts */
    struct words (*in_words)(double);
    const char *unit; /* for tooltips, where the words have none */
    bool is_stacked;
    const char *series[MOST_SERIES]; /* NULL after the last */
    size_t count;
    struct bar {
        const char *label;
        double values[MOST_SERIES];
    } bars[MOST_BARS];
};

void put_bars(struct sheet *sheet, const struct bars *chart);

struct axis {
    const char *title;
    size_t count;
    const char *(*label)(const void *context, size_t index); /* of where a row or a column begins */
};

/* Cells are shaded on a logarithmic scale. */
struct grid {
    const char *title;
    struct axis rows, columns;
    bool is_square;
    struct words (*in_words)(double);
    double (*value)(const void *context, size_t row, size_t column); /* negative for none */
    const char *(*tooltip)(const void *context, size_t row, size_t column);
    const void *context;
};

void put_grid(struct sheet *sheet, const struct grid *grid);
