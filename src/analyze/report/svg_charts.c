#include "analyze/report/svg_charts.h"

#include "model/events/passes.h"
#include "model/events/rank_labels.h"

#include <inttypes.h>
#include <math.h>

enum { WIDTH = 440, LABELS = 104, VALUES = 72, SHADES = 6 };

static size_t series_count(const struct bars *chart)
{
    size_t count = 0;
    while (count < MOST_SERIES && chart->series[count] != NULL)
        count++;
    return count;
}

static int colours_of(const struct bars *chart)
{
    return chart->colours != '\0' ? chart->colours : 'c';
}

static int labels_of(const struct bars *chart)
{
    return chart->is_broad ? 3 * LABELS / 2 : LABELS;
}

static double longest_bar(const struct bars *chart)
{
    double longest = 0;
    for (const struct bar *bar = chart->bars; bar < chart->bars + chart->count; bar++) {
        double length = 0;
        for (size_t s = 0; s < MOST_SERIES; s++)
            length = chart->is_stacked ? length + bar->values[s] : fmax(length, bar->values[s]);
        longest = fmax(longest, length);
    }
    return longest;
}

static void put_value(struct html_writer *page, const struct bars *chart, double x, double y, double value)
{
    html_printf(page, "<text x=\"%.1f\" y=\"%.1f\" class=\"v\">%s</text>", x + 4, y, chart->in_words(value).text);
}

static void put_bar(struct html_writer *page, const struct bars *chart, const struct bar *bar, double top,
                    double thickness, double scale)
{
    double x = labels_of(chart), sum = 0;
    for (size_t s = 0; s < series_count(chart); s++) {
        double y = chart->is_stacked ? top : top + thickness * (double)s;
        double value = bar->values[s], length = value > 0 ? fmax(1, value * scale) : 0;
        if (!(value > 0))
            continue;
        html_printf(page,
                    "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" class=\"%c%zu\"><title>%s, %s: "
                    "%s%s</title></rect>",
                    x, y, length, thickness - 1, colours_of(chart), s, bar->label, chart->series[s],
                    chart->in_words(value).text, chart->unit != NULL ? chart->unit : "");
        if (!chart->is_stacked)
            put_value(page, chart, x + length, y + thickness / 2 + 3, value);
        x += chart->is_stacked ? length : 0;
        sum += value;
    }
    if (chart->is_stacked)
        put_value(page, chart, x, top + thickness / 2 + 3, sum);
}

void put_bars(struct html_writer *page, const struct bars *chart)
{
    size_t series = series_count(chart);
    double thickness = chart->is_stacked ? 20 : 11, height = chart->is_stacked ? thickness : thickness * (double)series;
    int width = chart->is_broad ? 2 * WIDTH : WIDTH;
    double pitch = height + 5, scale = ratio_of(width - labels_of(chart) - VALUES, longest_bar(chart));
    html_printf(page, "<figure><figcaption>%s</figcaption><div class=\"legend\">", chart->title);
    for (size_t s = 0; s < series; s++)
        html_printf(page, "<span><i class=\"%c%zu\"></i>%s</span>", colours_of(chart), s, chart->series[s]);
    html_printf(
        page,
        "</div><svg viewBox=\"0 0 %d %.0f\" role=\"img\" aria-label=\"%s\"><path d=\"M%d 0V%.0f\" class=\"axis\"/>",
        width, pitch * (double)chart->count, chart->title, labels_of(chart), pitch * (double)chart->count);
    for (size_t i = 0; i < chart->count; i++) {
        double top = pitch * (double)i + 3;
        html_printf(page, "\n<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%s</text>", labels_of(chart) - 6,
                    top + height / 2 + 3, chart->bars[i].label);
        put_bar(page, chart, &chart->bars[i], top, thickness, scale);
    }
    html_printf(page, "</svg></figure>\n");
}

/* On the logarithmic scale each shade covers a factor of four, and the palest also covers everything smaller. */
static size_t shade_of(const struct grid *grid, double value, double most)
{
    if (grid->holds_shares)
        return (size_t)fmax(0, ceil(value * SHADES) - 1);
    return !(value > 0) ? 0 : (size_t)fmax(0, SHADES - 1 - floor(log2(most / value) / 2));
}

static void put_shades(struct html_writer *page, const struct grid *grid, double most)
{
    html_printf(page, "<div class=\"legend\"><span><i class=\"h\"></i>none</span>");
    for (int shade = 0; shade < SHADES; shade++)
        html_printf(
            page, "<span><i class=\"h%d\"></i>up to %s</span>", shade,
            grid->in_words(grid->holds_shares ? (shade + 1.0) / SHADES : ldexp(most, -2 * (SHADES - 1 - shade))).text);
    html_printf(page, "</div>");
}

static void put_axes(struct html_writer *page, const struct grid *grid, double left, double width, double height)
{
    enum { MOST_LABELS = 8 };
    const struct axis *rows = &grid->rows, *columns = &grid->columns;
    for (size_t i = 0; i < rows->count; i += (rows->count + MOST_LABELS - 1) / MOST_LABELS)
        html_printf(page, "<text x=\"%.0f\" y=\"%.1f\" text-anchor=\"end\">%s</text>", left - 5,
                    height * ((double)i + 0.5) / (double)rows->count + 4, rows->label(grid->context, i));
    for (size_t i = 0; i < columns->count; i += (columns->count + MOST_LABELS - 1) / MOST_LABELS) {
        double x = left + width * ((double)i + (grid->is_square ? 0.5 : 0)) / (double)columns->count;
        html_printf(
            page,
            "<path d=\"M%.1f %.1fv4\" class=\"axis\"/><text x=\"%.1f\" y=\"%.1f\" text-anchor=\"middle\">%s</text>", x,
            height, x, height + 15, columns->label(grid->context, i));
    }
    html_printf(page, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"middle\">%s</text>", left + width / 2, height + 31,
                columns->title);
    html_printf(page, "<text transform=\"translate(11 %.1f) rotate(-90)\" text-anchor=\"middle\">%s</text>", height / 2,
                rows->title);
}

void put_grid(struct html_writer *page, const struct grid *grid)
{
    const double left = 76, width = grid->is_square ? WIDTH - left - 4 : 2 * WIDTH - left - 4;
    double height = grid->is_square ? width : fmax(64, fmin(320, 22 * (double)grid->rows.count)), most = 0;
    for (size_t row = 0; row < grid->rows.count; row++)
        for (size_t column = 0; column < grid->columns.count; column++)
            most = fmax(most, grid->value(grid->context, row, column));
    html_printf(page, "<figure class=\"%s\"><figcaption>%s</figcaption>", grid->is_square ? "square" : "broad",
                grid->title);
    put_shades(page, grid, most);
    html_printf(
        page,
        "<svg viewBox=\"0 -4 %.0f %.0f\" role=\"img\" aria-label=\"%s\"><g transform=\"translate(%.0f) scale(%.4f "
        "%.4f)\" "
        "shape-rendering=\"crispEdges\"><path d=\"M0 0H%zuV%zuH0z\" class=\"h\"/>",
        left + width + 4, height + 40, grid->title, left, width / (double)grid->columns.count,
        height / (double)grid->rows.count, grid->columns.count, grid->rows.count);
    for (size_t row = 0; row < grid->rows.count; row++) {
        for (size_t column = 0; column < grid->columns.count; column++) {
            double value = grid->value(grid->context, row, column);
            if (value >= 0)
                html_printf(page, "<path d=\"M%zu %zuh1v1h-1z\" class=\"h%zu\"><title>%s</title></path>", column, row,
                            shade_of(grid, value, most), grid->tooltip(grid->context, row, column));
        }
        html_printf(page, "\n");
    }
    html_printf(page, "</g>");
    put_axes(page, grid, left, width, height);
    html_printf(page, "</svg></figure>\n");
}

const char *first_rank_in_group(const void *axis, size_t group)
{
    const struct rank_axis *own = axis;
    return arena_printf(own->arena, "%" PRId64, first_rank_of(group, own->ranks, own->groups));
}

const char *ranks_in_group(const struct rank_axis *axis, size_t group)
{
    int64_t first = first_rank_of(group, axis->ranks, axis->groups),
            last = first_rank_of(group + 1, axis->ranks, axis->groups) - 1;
    return arena_printf(axis->arena, first == last ? "%" PRId64 : "%" PRId64 "-%" PRId64, first, last);
}

const char *ranks_with_programs(struct html_writer *page, const struct rank_axis *axis, size_t group)
{
    const char *programs =
        programs_of_ranks(page->arena, page->analysis->trace, first_rank_of(group, axis->ranks, axis->groups),
                          first_rank_of(group + 1, axis->ranks, axis->groups) - 1);
    return arena_printf(page->arena, "%s%s", ranks_in_group(axis, group), html_escape(page, programs));
}
